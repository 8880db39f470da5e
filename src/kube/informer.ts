import { messageOf } from '../object/text.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../object/types.ts';
import { delayAfter } from '../runtime/backoff.ts';
import { nap } from '../runtime/nap.ts';
import type { KubeClient, Request } from './client.ts';
import type { Discovery } from './discovery.ts';
import { ApiError, hasCode } from './errors.ts';
import { list, watch, type WatchEvent } from './list-watch.ts';
import { resourcePath } from './paths.ts';
import { Store } from './store.ts';

const ABSENT_POLL_MS = 3000;
const RECONNECT = { firstMs: 200, maxMs: 5000 };
/** Missing rights are seldom a passing fault, and each refusal is a line in the audit log. */
const FORBIDDEN = { firstMs: 500, maxMs: 30_000 };
const HEALTHY_WATCH_MS = 1000;
const REFUSALS_TOLERATED = 3;

export type Availability =
  | { is: 'pending' }
  | { is: 'absent' }
  | { is: 'unavailable'; cause: string }
  | { is: 'synced'; apiVersion: string };

export interface Subscription {
  type: ResourceType;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Its API can fail while the rest of the server works. If it does, the store is no longer trusted. */
  isAddOn?: boolean;
  /** Cuts an object down to what is worth keeping in memory. */
  slim?: (object: KubeObject) => KubeObject;
}

export interface Listener {
  /** One object changed. What `record` has already taken in is not told again. */
  changed(type: Exclude<WatchEvent['type'], 'BOOKMARK'>, object: KubeObject): void;
  /** Anything may have changed: the store was listed anew, or its availability is different. */
  reset(): void;
  /** The watch broke, or with no cause, works again. */
  connection(cause: string | undefined): void;
}

/** Keeps a store of one kind up to date, through outages and while the kind's API comes and goes. */
export class Informer {
  readonly subscription: Subscription;
  availability: Availability = { is: 'pending' };
  store = new Store();
  /** Why the store may be out of date right now. */
  failure: string | undefined;
  /** When the loop last did anything, failing included. */
  lastActive = performance.now();

  readonly #client: KubeClient;
  readonly #discovery: Discovery;
  /** How far the store has got. Without it, the next step is a list. */
  #resourceVersion: string | undefined;
  #refusals = 0;

  constructor(subscription: Subscription, client: KubeClient, discovery: Discovery) {
    this.subscription = subscription;
    this.#client = client;
    this.#discovery = discovery;
  }

  /** Takes in the answer to a request of our own, so that the next pass need not wait for the watch. */
  record(object: KubeObject): void {
    if (isNewer(object, this.#resourceVersion) && this.#isNews(object)) this.store.put(this.#slim(object));
  }

  /** Takes in a deletion of our own. */
  recordDeletion(object: KubeObject): void {
    if (this.#stored(object)?.metadata.resourceVersion === object.metadata.resourceVersion) {
      this.store.remove(object);
    }
  }

  async run(listener: Listener, signal: AbortSignal): Promise<void> {
    let failures = 0;
    let pauseMs = 0;
    while (pauseMs === 0 ? !signal.aborted : await nap(pauseMs, signal)) {
      const began = (this.lastActive = performance.now());
      let backoff = RECONNECT;
      try {
        await this.#follow(listener, signal);
      } catch (error) {
        if (!signal.aborted) this.#fail(error, listener);
        if (hasCode(error, 403)) backoff = FORBIDDEN;
      }
      failures = performance.now() - began > HEALTHY_WATCH_MS ? 0 : failures + 1;
      pauseMs = failures > 0 ? delayAfter(failures, backoff) : 0;
      if (this.availability.is === 'absent' && !this.failure) pauseMs = ABSENT_POLL_MS;
    }
  }

  /** One round: finds the version to use, lists if need be, and follows one watch to its end. */
  async #follow(listener: Listener, signal: AbortSignal): Promise<void> {
    const apiVersion = await this.#servedVersion();
    if (!apiVersion) {
      this.#resourceVersion = undefined;
      this.#setFailure(undefined, listener);
      if (this.availability.is !== 'absent') this.#reset(new Store(), { is: 'absent' }, listener);
      return;
    }

    const { type, namespace, labelSelector, fieldSelector } = this.subscription;
    const path = resourcePath({ apiVersion, plural: type.plural, namespace });
    const collection: Request = { path, query: { labelSelector, fieldSelector }, signal };
    if (!this.#resourceVersion || apiVersion !== this.#listedVersion()) {
      // Filled aside and swapped in, so that no pass ever sees half a list.
      const store = new Store();
      this.#resourceVersion = await list(this.#client, collection, (item) => {
        store.put(this.#slim(Object.assign(item, { apiVersion, kind: type.kind })));
        this.lastActive = performance.now();
      });
      this.#reset(store, { is: 'synced', apiVersion }, listener);
    }
    const events = await watch(this.#client, collection, this.#resourceVersion);
    this.#setFailure(undefined, listener);
    for await (const event of events) this.#apply(event, listener);
  }

  #listedVersion(): string | undefined {
    return this.availability.is === 'synced' ? this.availability.apiVersion : undefined;
  }

  async #servedVersion(): Promise<string | undefined> {
    const { group, versions, kind } = this.subscription.type;
    for (const apiVersion of versions.map((version) => apiVersionOf(group, version))) {
      // A CRD's watches end when it changes, so a better version is noticed here as soon as it is served.
      if (this.#resourceVersion && apiVersion === this.#listedVersion()) return apiVersion;
      if (await this.#discovery.find(apiVersion, kind)) return apiVersion;
    }
    return undefined;
  }

  #apply({ type, object }: WatchEvent, listener: Listener): void {
    this.#resourceVersion = object.metadata.resourceVersion;
    this.lastActive = performance.now();
    if (type === 'BOOKMARK') return;
    const stored = this.#stored(object);
    if (type === 'DELETED') {
      // Even a deletion of our own is told: another parent may be waiting for the name.
      if (stored && isNewer(stored, object.metadata.resourceVersion)) return;
      this.store.remove(object);
    } else if (this.#isNews(object)) {
      this.store.put(this.#slim(object));
    } else {
      return;
    }
    listener.changed(type, object);
  }

  #fail(error: unknown, listener: Listener): void {
    // The version is too old for the server, or after a restore of etcd too new; or the API has gone.
    const isTooNew =
      hasCode(error, 504) && error.causes.some(({ reason }) => reason === 'ResourceVersionTooLarge');
    if (hasCode(error, 404, 410) || isTooNew) this.#resourceVersion = undefined;
    if (hasCode(error, 404, 410) && this.availability.is === 'synced') return;
    const cause = messageOf(error);
    this.#setFailure(cause, listener);
    // A server that cannot be reached says nothing about this one API, and neither does a single bad answer.
    if (error instanceof ApiError) this.#refusals += error.code === 403 ? REFUSALS_TOLERATED + 1 : 1;
    const { is } = this.availability;
    const staysUsable = is === 'synced' && !this.subscription.isAddOn;
    if (this.#refusals > REFUSALS_TOLERATED && is !== 'unavailable' && !staysUsable) {
      this.#reset(this.store, { is: 'unavailable', cause }, listener);
    }
  }

  #setFailure(cause: string | undefined, listener: Listener): void {
    const hasChanged = Boolean(cause) !== Boolean(this.failure);
    this.failure = cause;
    if (!cause) this.#refusals = 0;
    if (hasChanged) listener.connection(cause);
  }

  #reset(store: Store, availability: Availability, listener: Listener): void {
    this.store = store;
    this.availability = availability;
    listener.reset();
  }

  #stored({ metadata }: KubeObject): KubeObject | undefined {
    return this.store.get(metadata.namespace, metadata.name);
  }

  #isNews(object: KubeObject): boolean {
    return isNewer(object, this.#stored(object)?.metadata.resourceVersion ?? '0');
  }

  #slim(object: KubeObject): KubeObject {
    return this.subscription.slim?.(object) ?? object;
  }
}

/** Within one kind, resource versions are decimal numbers that only grow. */
function isNewer(object: KubeObject, than: string | undefined): boolean {
  const version = object.metadata.resourceVersion ?? '';
  return (
    than !== undefined && (version.length === than.length ? version > than : version.length > than.length)
  );
}
