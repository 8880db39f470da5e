import { controllerOf, type KubeObject } from '../object/types.ts';

/** Objects of one kind, by namespace and name, and by the UID of their controller. */
export class Store {
  readonly #byNamespace = new Map<string | undefined, Map<string, KubeObject>>();
  readonly #lists = new Map<string | undefined, readonly KubeObject[]>();
  readonly #byController = new Map<string, KubeObject[]>();

  get(namespace: string | undefined, name: string): KubeObject | undefined {
    return this.#byNamespace.get(namespace)?.get(name);
  }

  values(): KubeObject[] {
    return [...this.#byNamespace.values()].flatMap((objects) => [...objects.values()]);
  }

  /** The same array until one of its objects changes, so that a reader may keep an index of it. */
  inNamespace(namespace: string | undefined): readonly KubeObject[] {
    const objects = this.#byNamespace.get(namespace);
    if (!objects) return [];
    const list = this.#lists.get(namespace) ?? [...objects.values()];
    this.#lists.set(namespace, list);
    return list;
  }

  controlledBy(uid: string): readonly KubeObject[] {
    return this.#byController.get(uid) ?? [];
  }

  put(object: KubeObject): void {
    this.#unindex(object);
    const { namespace, name } = object.metadata;
    this.#byNamespace.set(
      namespace,
      (this.#byNamespace.get(namespace) ?? new Map<string, KubeObject>()).set(name, object),
    );
    const uid = controllerOf(object)?.uid;
    if (uid) this.#byController.set(uid, this.controlledBy(uid).concat(object));
  }

  remove(object: KubeObject): void {
    this.#unindex(object);
    const { namespace, name } = object.metadata;
    const neighbours = this.#byNamespace.get(namespace);
    neighbours?.delete(name);
    if (neighbours?.size === 0) this.#byNamespace.delete(namespace);
  }

  #unindex({ metadata }: KubeObject): void {
    this.#lists.delete(metadata.namespace);
    const stored = this.get(metadata.namespace, metadata.name);
    const uid = stored && controllerOf(stored)?.uid;
    if (!uid) return;
    const siblings = this.controlledBy(uid).filter((sibling) => sibling !== stored);
    if (siblings.length > 0) this.#byController.set(uid, siblings);
    else this.#byController.delete(uid);
  }
}
