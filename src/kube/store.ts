import { controllerOf, type KubeObject } from '../object/types.ts';

/** Objects of one kind, by name and by the UID of their controller. */
export class Store {
  readonly #objects = new Map<string, KubeObject>();
  readonly #byController = new Map<string, KubeObject[]>();

  get(namespace: string | undefined, name: string): KubeObject | undefined {
    return this.#objects.get(keyOf(namespace, name));
  }

  values(): Iterable<KubeObject> {
    return this.#objects.values();
  }

  controlledBy(uid: string): readonly KubeObject[] {
    return this.#byController.get(uid) ?? [];
  }

  put(object: KubeObject): void {
    this.#unindex(object);
    this.#objects.set(keyOf(object.metadata.namespace, object.metadata.name), object);
    const uid = controllerOf(object)?.uid;
    if (uid) this.#byController.set(uid, this.controlledBy(uid).concat(object));
  }

  remove(object: KubeObject): void {
    this.#unindex(object);
    this.#objects.delete(keyOf(object.metadata.namespace, object.metadata.name));
  }

  #unindex({ metadata }: KubeObject): void {
    const stored = this.get(metadata.namespace, metadata.name);
    const uid = stored && controllerOf(stored)?.uid;
    if (!uid) return;
    const siblings = this.controlledBy(uid).filter((sibling) => sibling !== stored);
    if (siblings.length > 0) this.#byController.set(uid, siblings);
    else this.#byController.delete(uid);
  }
}

function keyOf(namespace: string | undefined, name: string): string {
  return `${namespace ?? ''}/${name}`;
}
