import { FIELD_MANAGER } from '../../api/names.ts';
import { parentTypeOf } from '../../api/resources.ts';
import { CHILD_KINDS } from '../../kinds/all.ts';
import { MERGE_PATCH } from '../../kube/client.ts';
import { keyOf, keyOfObject } from '../../object/keys.ts';
import { isControlledBy, type KubeObject, type ResourceType } from '../../object/types.ts';
import { type ChildId, isPaused, type Patch, type Write } from '../../plan/steps.ts';
import type { ApiClient } from '../dry-run.ts';
import type { Caches } from '../watch/caches.ts';
import { isWatchedAsChild } from '../watch/subscriptions.ts';
import type { ChildClient } from './pass.ts';
import { StaleParentError } from './write-failures.ts';

const AS_OPERATOR = { fieldManager: FIELD_MANAGER };

/** Reads and writes children, and keeps the caches abreast of each answer. */
export class Children implements ChildClient {
  readonly #client: ApiClient;
  readonly #caches: Caches;
  readonly #writing = new Map<string, Promise<KubeObject | undefined>>();

  constructor(client: ApiClient, caches: Caches) {
    this.#client = client;
    this.#caches = caches;
  }

  cached({ type, name }: ChildId, parent: KubeObject): KubeObject | undefined {
    const object = this.#caches.find(type, name, parent.metadata.namespace);
    return object && isWatchedAsChild(type, object) ? object : undefined;
  }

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

  async confirmParent(parent: KubeObject): Promise<void> {
    const { namespace, name, uid, generation } = parent.metadata;
    const fresh = await this.#client.find<KubeObject>({
      path: this.#caches.path(parentTypeOf(parent), namespace, name),
    });
    const isSame = fresh && fresh.metadata.uid === uid && fresh.metadata.generation === generation;
    if (!isSame || fresh.metadata.deletionTimestamp || isPaused(fresh)) throw new StaleParentError();
  }

  write(step: Write, { metadata: { namespace } }: KubeObject): Promise<KubeObject | undefined> {
    const key = keyOf(step.child.type, namespace, step.child.name);
    const written = this.#send(step, namespace).finally(() => this.#writing.delete(key));
    this.#writing.set(key, written);
    return written;
  }

  tryOut(step: Patch, { metadata: { namespace } }: KubeObject): Promise<unknown> {
    return this.#patch(step, this.#caches.path(step.child.type, namespace, step.child.name), {
      dryRun: 'All',
    });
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
      case 'patch':
      case 'narrow':
        return this.#record(type, await this.#patch(step, path));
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

  #patch({ patch, manager }: Patch, path: string, options?: { dryRun: 'All' }): Promise<KubeObject> {
    const query = { fieldManager: manager, ...options };
    return this.#client.send({ method: 'PATCH', path, query, body: patch, contentType: MERGE_PATCH });
  }

  #record(type: ResourceType, live: KubeObject): KubeObject {
    // No watch event would ever take an object without the label out of the cache again.
    if (isWatchedAsChild(type, live)) this.#caches.of(type, live.metadata.namespace)?.record(live);
    return live;
  }
}
