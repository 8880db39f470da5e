import { controllerOf, type KubeObject } from '../object/types.ts';

/** Objects of one kind, by namespace and name, and by the UID of their controller. */
export class Store {
  readonly #byNamespace = new Map<string | undefined, Map<string, KubeObject>>();
  readonly #byController = new Map<string, KubeObject[]>();

  get(namespace: string | undefined, name: string): KubeObject | undefined {
    return this.#byNamespace.get(namespace)?.get(name);
  }

  values(): KubeObject[] {
    return [...this.#byNamespace.keys()].flatMap((namespace) => this.inNamespace(namespace));
  }

  inNamespace(namespace: string | undefined): KubeObject[] {
    return [...(this.#byNamespace.get(namespace)?.values() ?? [])];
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
    const stored = this.get(metadata.namespace, metadata.name);
    const uid = stored && controllerOf(stored)?.uid;
    if (!uid) return;
    const siblings = this.controlledBy(uid).filter((sibling) => sibling !== stored);
    if (siblings.length > 0) this.#byController.set(uid, siblings);
    else this.#byController.delete(uid);
  }
}
