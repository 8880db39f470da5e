import { EXPOSURE, isParent, PARENT_TYPES } from '../../api/resources.ts';
import { CHILD_KINDS } from '../../kinds/all.ts';
import { keyOf, keyOfObject } from '../../object/keys.ts';
import { controllerOf, groupOf, isOfType, type KubeObject, type ResourceType } from '../../object/types.ts';
import { Dependencies } from '../../runtime/dependencies.ts';
import { Priority, type Schedule } from '../jobs.ts';
import type { CacheView } from '../reconcile/pass.ts';
import { ANY_NAME, RecordingView } from './cache-view.ts';
import type { Caches } from './caches.ts';

/** Turns a change to any object into passes over the parents that it concerns: those that have read it. */
export class Triggers {
  readonly #caches: Caches;
  readonly #schedule: Schedule;
  readonly #reads = new Dependencies();

  constructor(caches: Caches, schedule: Schedule) {
    this.#caches = caches;
    this.#schedule = schedule;
  }

  /** The caches as one pass sees them. Whatever it looks for, found or not, wakes the parent when it changes. */
  viewFor(key: string, namespace: string): CacheView {
    this.forget(key);
    return new RecordingView(this.#caches, namespace, (thing) => this.#reads.add(key, thing));
  }

  forget(key: string): void {
    this.#reads.clear(key);
  }

  changed(type: ResourceType, object: KubeObject): void {
    // Classes are few, change seldom and concern nearly everyone.
    if (type.isClusterScoped) {
      this.wakeAll();
      return;
    }
    const { namespace, name } = object.metadata;
    const readers = [name, ANY_NAME].flatMap((each) => [
      ...this.#reads.readersOf(keyOf(type, namespace, each)),
    ]);
    const owner = parentKeyOf(object);
    for (const key of owner ? [...readers, owner] : readers) this.#schedule('sync', key, Priority.edit);
    if (isParent(object)) this.#wake(object, Priority.edit);
  }

  /** The oldest first, so that of two parents that ask for one host, the older gets it. */
  wakeAll(namespace?: string): void {
    const age = ({ metadata }: KubeObject): string =>
      `${metadata.creationTimestamp ?? ''}${metadata.resourceVersion?.padStart(20) ?? ''}`;
    const aged = this.parents(namespace).map((parent) => ({ parent, age: age(parent) }));
    for (const { parent } of aged.sort((one, other) => (one.age < other.age ? -1 : 1))) {
      this.#wake(parent, Priority.backlog);
    }
  }

  parents(namespace?: string): KubeObject[] {
    return PARENT_TYPES.flatMap((type) =>
      namespace === undefined
        ? this.#caches.allOf(type).flatMap(({ store }) => store.values())
        : (this.#caches.of(type, namespace)?.store.inNamespace(namespace) ?? []),
    );
  }

  #wake(parent: KubeObject, priority: number): void {
    // An exposure may have children of any kind from an earlier spec. A standby starts these watches too.
    if (isOfType(parent, EXPOSURE)) {
      for (const { type } of CHILD_KINDS) this.#caches.need(type, parent.metadata.namespace);
    }
    this.#schedule('sync', keyOfObject(parent), priority);
  }
}

/** The key of the ArgoCD or the exposure that controls an object, if one does. */
export function parentKeyOf(object: KubeObject): string | undefined {
  const owner = controllerOf(object);
  if (!owner || !isParent(owner)) return undefined;
  return keyOf({ kind: owner.kind, group: groupOf(owner.apiVersion) }, object.metadata.namespace, owner.name);
}
