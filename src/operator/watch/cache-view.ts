import type { Problem } from '../../api/problem.ts';
import type { Informer } from '../../kube/informer.ts';
import { keyOf } from '../../object/keys.ts';
import type { KubeObject, ResourceType } from '../../object/types.ts';
import type { CacheView } from '../reconcile/pass.ts';
import type { Caches } from './caches.ts';

/** In a key, stands for every object of a kind in a namespace. */
export const ANY_NAME = '*';

/** Reads the caches for one pass, starts those that are not running, and tells `onRead` of each key that it reads. */
export class RecordingView implements CacheView {
  isPending = false;
  readonly #caches: Caches;
  readonly #namespace: string | undefined;
  readonly #onRead: (key: string) => void;

  constructor(caches: Caches, namespace: string | undefined, onRead: (key: string) => void) {
    this.#caches = caches;
    this.#namespace = namespace;
    this.#onRead = onRead;
  }

  find(type: ResourceType, name: string, namespace = this.#namespace): KubeObject | undefined {
    this.#read(type, name, namespace);
    return this.#caches.find(type, name, namespace);
  }

  list(type: ResourceType): readonly KubeObject[] {
    const store = this.#read(type, ANY_NAME, this.#namespace)?.store;
    return store?.inNamespace(type.isClusterScoped ? undefined : this.#namespace) ?? [];
  }

  knows(type: ResourceType, namespace = this.#namespace): boolean {
    return this.#need(type, namespace)?.availability.is === 'synced';
  }

  problemWith(type: ResourceType): Problem | undefined {
    this.#need(type, this.#namespace);
    return this.#caches.problemWith(type, this.#namespace);
  }

  #read(type: ResourceType, name: string, namespace: string | undefined): Informer | undefined {
    // A change to a class wakes every parent, so reading one needs no record.
    if (!type.isClusterScoped) this.#onRead(keyOf(type, namespace, name));
    return this.#need(type, namespace);
  }

  #need(type: ResourceType, namespace: string | undefined): Informer | undefined {
    const informer = this.#caches.need(type, namespace);
    this.isPending ||= informer?.availability.is === 'pending';
    return informer;
  }
}
