import { isDeepStrictEqual } from 'node:util';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../object/text.ts';
import type { KubeObject, ResourceType } from '../object/types.ts';
import { delayAfter } from '../runtime/backoff.ts';
import { nap } from '../runtime/nap.ts';
import { isUnexpected } from '../runtime/stack.ts';
import { ApiError, hasCode, SilenceError } from './errors.ts';
import type { Collection, ListWatch, Watch, WatchEvent } from './list-watch.ts';
import { Store } from './store.ts';

/** A CRD is often installed together with the operator. One that is still absent after a minute seldom comes. */
const ABSENT_POLL = { eagerMs: 3000, eagerForMs: 60_000, laterMs: 6000 };
const RECONNECT = { firstMs: 200, maxMs: 5000 };
/** Missing rights are seldom a passing fault, and each refusal is a line in the audit log. */
const FORBIDDEN = { firstMs: 500, maxMs: 30_000 };
const HEALTHY_WATCH_MS = 1000;
/** No restore of etcd fits in a gap this short between two watches. */
const TRUSTED_GAP_MS = 1000;
const REFUSALS_TOLERATED = 3;
/** How many namespaces of one kind list at once. The limit is for each kind, so a kind that hangs blocks no other. */
const STARTS_AT_ONCE = 4;
const turns = new WeakMap<ResourceType, LimitFunction>();

export type Availability =
  | { is: 'pending' }
  | { is: 'absent' }
  | { is: 'unavailable'; cause: string }
  | { is: 'synced'; apiVersion: string };

export interface Subscription extends Collection {
  /** Its API can fail while the rest of the server works. If it does, the store is no longer trusted. */
  isAddOn?: boolean;
  /** Cuts an object down to what is worth keeping in memory. A change to the rest is not reported. */
  slim?: (object: KubeObject) => KubeObject;
}

export interface Listener {
  /** One object changed. What `record` has already taken in is not reported again. */
  changed(type: Exclude<WatchEvent['type'], 'BOOKMARK'>, object: KubeObject): void;
  /** Anything may have changed: the store was listed anew, or its availability is different. */
  reset(): void;
  /** The watch broke, or with no cause, works again. */
  connection(cause: string | undefined, error?: unknown): void;
}

/** How far the store has got. Without a position, the next step is a list. */
interface Position {
  apiVersion: string;
  resourceVersion: string;
  /** A watch that resumes later than this first checks that the server has reached our version. */
  trustedUntil: number;
}

/** Keeps a store of one collection up to date, through outages, restores, and while its API comes and goes. */
export class Reflector {
  readonly subscription: Subscription;
  availability: Availability = { is: 'pending' };
  store = new Store();
  /** Why the store may be out of date right now. */
  failure: string | undefined;

  readonly #source: ListWatch;
  readonly #inTurn: LimitFunction;
  #position: Position | undefined;
  #refusals = 0;
  /** Rounds in a row that ended too soon. */
  #shortRounds = 0;
  #resetAt = 0;
  /** Nothing while it waits for its turn. */
  #activeAt: number | undefined = performance.now();

  constructor(subscription: Subscription, source: ListWatch) {
    this.subscription = subscription;
    this.#source = source;
    this.#inTurn = turns.get(subscription.type) ?? pLimit(STARTS_AT_ONCE);
    turns.set(subscription.type, this.#inTurn);
  }

  /** When the loop last did anything, failing included. */
  get lastActive(): number {
    return this.#activeAt ?? performance.now();
  }

  /** Takes in the answer to a request of our own, so that the next pass need not wait for the watch. */
  record(object: KubeObject): void {
    const isAhead = this.#position && isNewer(versionOf(object), this.#position.resourceVersion);
    if (isAhead && this.#isNews(object)) this.store.put(this.#slim(object));
  }

  /** Takes in a deletion of our own. */
  recordDeletion(object: KubeObject): void {
    if (versionOf(this.#stored(object)) === versionOf(object)) this.store.remove(object);
  }

  async run(listener: Listener, signal: AbortSignal): Promise<void> {
    let pauseMs = 0;
    while (pauseMs === 0 ? !signal.aborted : await nap(pauseMs, signal)) {
      pauseMs = await this.#round(listener, signal);
    }
  }

  /** Opens one watch and follows it to its end. Resolves with how long to pause before the next. */
  async #round(listener: Listener, signal: AbortSignal): Promise<number> {
    let openedAt: number | undefined;
    let backoff = RECONNECT;
    try {
      this.#activeAt = undefined;
      const watch = await this.#inTurn(() => this.#open(listener, signal));
      this.#setFailure(undefined, listener);
      if (!watch) return this.#untilNextPoll();
      openedAt = performance.now();
      await watch((event) => this.#apply(event, listener));
    } catch (error) {
      if (signal.aborted) return 0;
      if (openedAt === undefined) this.#failToOpen(error, listener);
      else this.#failWhileWatching(error, listener);
      if (hasCode(error, 403)) backoff = FORBIDDEN;
    }
    const wasHealthy = openedAt !== undefined && performance.now() - openedAt > HEALTHY_WATCH_MS;
    this.#shortRounds = wasHealthy ? 0 : this.#shortRounds + 1;
    return wasHealthy ? 0 : delayAfter(this.#shortRounds, backoff);
  }

  /** Finds the version to use, lists if need be, and opens a watch. Resolves with nothing if the API is absent. */
  async #open(listener: Listener, signal: AbortSignal): Promise<Watch | undefined> {
    this.#activeAt = performance.now();
    // A CRD's watches end when it changes, so a better version is noticed here as soon as it is served.
    const apiVersion = await this.#source.servedVersion(this.#position?.apiVersion);
    if (apiVersion !== this.#position?.apiVersion || (await this.#isAheadOfServer(signal))) {
      this.#position = undefined;
    }
    if (!apiVersion) {
      if (this.availability.is !== 'absent') this.#reset(new Store(), { is: 'absent' }, listener);
      return undefined;
    }
    const position = this.#position ?? (await this.#list(apiVersion, listener, signal));
    const watch = await this.#source.watch(apiVersion, position.resourceVersion, signal);
    return async (take) => {
      const before = position.resourceVersion;
      await watch(take).finally(() => (position.trustedUntil = performance.now() + TRUSTED_GAP_MS));
      // A watch from a future version also runs its course and brings nothing.
      if (position.resourceVersion === before) position.trustedUntil = 0;
    };
  }

  /** After etcd is restored to an earlier revision, the server accepts a watch from our version and sends nothing. */
  async #isAheadOfServer(signal: AbortSignal): Promise<boolean> {
    if (!this.#position || performance.now() < this.#position.trustedUntil) return false;
    const { apiVersion, resourceVersion } = this.#position;
    return isNewer(resourceVersion, await this.#source.latestVersion(apiVersion, signal));
  }

  async #list(apiVersion: string, listener: Listener, signal: AbortSignal): Promise<Position> {
    // Filled aside and swapped in, so that no pass ever sees half a list.
    const store = new Store();
    const take = (object: KubeObject): void => {
      store.put(this.#slim(object));
      this.#activeAt = performance.now();
    };
    const resourceVersion = await this.#source.list(apiVersion, take, signal);
    this.#position = { apiVersion, resourceVersion, trustedUntil: 0 };
    this.#reset(store, { is: 'synced', apiVersion }, listener);
    return this.#position;
  }

  #apply({ type, object }: WatchEvent, listener: Listener): void {
    if (this.#position) this.#position.resourceVersion = versionOf(object);
    this.#activeAt = performance.now();
    if (type === 'BOOKMARK') return;
    const stored = this.#stored(object);
    if (type === 'DELETED') {
      if (isNewer(versionOf(stored), versionOf(object))) return;
      // Even a deletion of our own is reported: another parent may be waiting for the name.
      this.store.remove(object);
    } else {
      if (!this.#isNews(object)) return;
      const kept = this.#slim(object);
      this.store.put(kept);
      if (this.subscription.slim && stored && differsOnlyInVersion(stored, kept)) return;
    }
    listener.changed(type, object);
  }

  #failToOpen(error: unknown, listener: Listener): void {
    // etcd may be restored during an outage, and pass our version again before we are back. Only a list is safe then.
    if (!hasCode(error, 429)) this.#position = undefined;
    if (!isExpired(error) || this.availability.is !== 'synced') this.#report(error, listener);
  }

  #failWhileWatching(error: unknown, listener: Listener): void {
    if (isExpired(error)) {
      this.#position = undefined;
      return;
    }
    // Load balancers cut long connections as a matter of course. That is a fault only if it keeps happening.
    const isCut = !(error instanceof ApiError || error instanceof SilenceError || isUnexpected(error));
    if (!isCut || this.#shortRounds > 0) this.#report(error, listener);
  }

  #report(error: unknown, listener: Listener): void {
    const cause = messageOf(error);
    this.#setFailure(cause, listener, error);
    // A server that cannot be reached says nothing about this one API, and neither does a single bad answer.
    if (error instanceof ApiError) this.#refusals += error.code === 403 ? REFUSALS_TOLERATED + 1 : 1;
    const { is } = this.availability;
    const staysUsable = is === 'synced' && !this.subscription.isAddOn;
    if (this.#refusals > REFUSALS_TOLERATED && is !== 'unavailable' && !staysUsable) {
      this.#position = undefined;
      this.#reset(this.store, { is: 'unavailable', cause }, listener);
    }
  }

  /** Polls fall on the same ticks for every namespace, so that they share one discovery request. */
  #untilNextPoll(): number {
    const { eagerMs, eagerForMs, laterMs } = ABSENT_POLL;
    const now = performance.now();
    const periodMs = now - this.#resetAt < eagerForMs ? eagerMs : laterMs;
    // Rounded, since a timer may fire a moment early.
    return (Math.round(now / periodMs) + 1) * periodMs - now;
  }

  #setFailure(cause: string | undefined, listener: Listener, error?: unknown): void {
    const hasChanged = Boolean(cause) !== Boolean(this.failure);
    this.failure = cause;
    if (!cause) this.#refusals = 0;
    if (hasChanged) listener.connection(cause, error);
  }

  #reset(store: Store, availability: Availability, listener: Listener): void {
    this.store = store;
    this.availability = availability;
    this.#resetAt = performance.now();
    listener.reset();
  }

  #stored({ metadata }: KubeObject): KubeObject | undefined {
    return this.store.get(metadata.namespace, metadata.name);
  }

  #isNews(object: KubeObject): boolean {
    return isNewer(versionOf(object), versionOf(this.#stored(object)));
  }

  #slim(object: KubeObject): KubeObject {
    return this.subscription.slim?.(object) ?? object;
  }
}

/** The server no longer has our resource version, does not have it yet, or no longer has the API. */
function isExpired(error: unknown): boolean {
  if (hasCode(error, 504)) return error.causes.some(({ reason }) => reason === 'ResourceVersionTooLarge');
  return hasCode(error, 404, 410);
}

function versionOf(object: KubeObject | undefined): string {
  return object?.metadata.resourceVersion ?? '';
}

/** Within one kind, resource versions are decimal numbers that only grow. */
function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}

function differsOnlyInVersion(before: KubeObject, after: KubeObject): boolean {
  const metadata = { ...before.metadata, resourceVersion: after.metadata.resourceVersion };
  return isDeepStrictEqual({ ...before, metadata }, after);
}
