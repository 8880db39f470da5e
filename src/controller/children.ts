import { FIELD_MANAGER } from '../api/names.ts';
import { type KubeClient, MERGE_PATCH } from '../kube/client.ts';
import { keyOf, keyOfObject } from '../object/keys.ts';
import type { KubeObject, ResourceType } from '../object/types.ts';
import { isControlledBy } from '../plan/custody.ts';
import type { Write } from '../plan/describe.ts';
import { type ChildId, isPaused } from '../plan/plan.ts';
import { CHILD_KINDS } from '../render/desired.ts';
import type { Caches } from './caches.ts';
import { typeOfParent } from './keys.ts';
import { isWatchedAsChild } from './subscriptions.ts';
import { StaleParentError } from './write-failures.ts';

const AS_OPERATOR = { fieldManager: FIELD_MANAGER };

/** Reads and writes children, and keeps the caches abreast of each answer. */
export class Children {
  readonly #client: KubeClient;
  readonly #caches: Caches;
  readonly #writing = new Map<string, Promise<KubeObject | undefined>>();

  constructor(client: KubeClient, caches: Caches) {
    this.#client = client;
    this.#caches = caches;
  }

  cached({ type, name }: ChildId, parent: KubeObject): KubeObject | undefined {
    const object = this.#caches.find(type, parent.metadata.namespace, name);
    return object && isWatchedAsChild(type, object) ? object : undefined;
  }

  /** The cached children of a parent, of the kinds that can be read. */
  controlledBy({ metadata: { namespace, uid = '' } }: KubeObject): KubeObject[] {
    return CHILD_KINDS.flatMap(({ type }) => {
      const informer = this.#caches.of(type, namespace);
      return informer?.availability.is === 'synced' ? informer.store.controlledBy(uid) : [];
    });
  }

  async fetch({ type, name }: ChildId, parent: KubeObject): Promise<KubeObject | undefined> {
    const live = await this.#client.find<KubeObject>({
      path: this.#caches.path(type, parent.metadata.namespace, name),
    });
    // Recording another parent's child would swallow the event that wakes that parent.
    return live && isControlledBy(live, parent) ? this.#record(type, live) : live;
  }

  /** Throws unless the server still has the parent as it was read. Two watches can be seen in either order. */
  async confirmParent(parent: KubeObject): Promise<void> {
    const { namespace, name, uid, generation } = parent.metadata;
    const fresh = await this.#client.find<KubeObject>({
      path: this.#caches.path(typeOfParent(parent.kind), namespace, name),
    });
    const isSame = fresh && fresh.metadata.uid === uid && fresh.metadata.generation === generation;
    if (!isSame || fresh.metadata.deletionTimestamp || isPaused(fresh)) throw new StaleParentError();
  }

  /** Resolves with the child as the server stored it, or with nothing after a deletion. */
  write(step: Write, { metadata: { namespace } }: KubeObject): Promise<KubeObject | undefined> {
    const key = keyOf(step.child.type.kind, namespace, step.child.name);
    const written = this.#send(step, namespace).finally(() => this.#writing.delete(key));
    this.#writing.set(key, written);
    return written;
  }

  /** Whether a watch event is only the echo of a write whose answer has not been read yet. */
  async isEcho(object: KubeObject): Promise<boolean> {
    const written = await this.#writing.get(keyOfObject(object))?.catch(() => undefined);
    return written?.metadata.resourceVersion === object.metadata.resourceVersion;
  }

  async #send(step: Write, namespace: string | undefined): Promise<KubeObject | undefined> {
    const { type, name } = step.child;
    const path = this.#caches.path(type, namespace, step.action === 'create' ? undefined : name);
    switch (step.action) {
      case 'create': {
        // Not an apply, which would overwrite an object of this name that the cache has not seen.
        const body = { ...step.desired.object, apiVersion: this.#caches.apiVersion(type, namespace) };
        return this.#record(
          type,
          await this.#client.send({ method: 'POST', path, query: AS_OPERATOR, body }),
        );
      }
      case 'patch': {
        const request = { path, query: AS_OPERATOR, body: step.patch, contentType: MERGE_PATCH };
        return this.#record(type, await this.#client.send({ method: 'PATCH', ...request }));
      }
      case 'delete': {
        const { uid, resourceVersion } = step.live.metadata;
        await this.#client.find({
          method: 'DELETE',
          path,
          body: { preconditions: { uid, resourceVersion } },
        });
        this.#caches.of(type, namespace)?.recordDeletion(step.live);
        return undefined;
      }
    }
  }

  #record(type: ResourceType, live: KubeObject): KubeObject {
    // No watch event would ever take an object without the label out of the cache again.
    if (isWatchedAsChild(type, live)) this.#caches.of(type, live.metadata.namespace)?.record(live);
    return live;
  }
}
