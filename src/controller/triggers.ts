import { INGRESS_CLASS, isParent, PARENT_TYPES } from '../api/resources.ts';
import type { Surroundings } from '../exposure/model.ts';
import { keyOf, keyOfObject } from '../object/keys.ts';
import { controllerOf, type KubeObject, type ResourceType } from '../object/types.ts';
import { Dependencies } from '../runtime/dependencies.ts';
import type { Caches } from './caches.ts';
import { Priority, type Schedule } from './keys.ts';
import { DEFAULT_CLASS_ANNOTATION } from './subscriptions.ts';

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
  surroundings(key: string, namespace: string): Surroundings {
    this.forget(key);
    return {
      find: (type, name) => this.find(key, type, namespace, name),
      knows: (type) => this.#caches.availability(type, namespace).is === 'synced',
      defaultIngressClasses: () =>
        [...(this.#caches.of(INGRESS_CLASS, undefined)?.store.values() ?? [])]
          .filter(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === 'true')
          .map(({ metadata }) => metadata.name),
    };
  }

  find(key: string, type: ResourceType, namespace: string, name: string): KubeObject | undefined {
    if (type !== INGRESS_CLASS) this.#reads.add(key, keyOf(type.kind, namespace, name));
    return this.#caches.find(type, namespace, name);
  }

  forget(key: string): void {
    this.#reads.clear(key);
  }

  changed(object: KubeObject): void {
    // Classes are few, change seldom and concern nearly everyone.
    if (object.kind === INGRESS_CLASS.kind) {
      this.wakeAll();
      return;
    }
    const keys = [...this.#reads.readersOf(keyOfObject(object))];
    if (isParent(object)) keys.push(keyOfObject(object));
    const owner = controllerOf(object);
    if (owner && isParent(owner)) {
      keys.push(keyOf(owner.kind, object.metadata.namespace, owner.name));
    }
    for (const key of keys) this.#schedule('sync', key, Priority.edit);
  }

  wakeAll(): void {
    for (const informer of PARENT_TYPES.flatMap((type) => this.#caches.allOf(type))) {
      for (const parent of informer.store.values()) {
        this.#schedule('sync', keyOfObject(parent), Priority.backlog);
      }
    }
  }
}
