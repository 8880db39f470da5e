import { isRecord, listAt, textAt, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

interface Node {
  $ref?: string;
  allOf?: Node[];
  type?: string;
  default?: unknown;
  nullable?: boolean;
  properties?: Record<string, Node>;
  additionalProperties?: Node | boolean;
  items?: Node;
  'x-kubernetes-list-type'?: 'atomic' | 'set' | 'map';
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
  'x-kubernetes-int-or-string'?: boolean;
}

const OBJECT_FIELDS = ['apiVersion', 'kind', 'metadata'];

/** The OpenAPI v3 schema of one value. References are followed only as far as a caller descends. */
export class Schema {
  readonly #node: Node;
  readonly #definitions: unknown;
  /** As in `io.k8s.api.core.v1.PodSpec`. */
  readonly #typeName: string | undefined;

  private constructor(node: Node, definitions: unknown) {
    this.#typeName = (node.$ref ?? node.allOf?.[0]?.$ref)?.split('/').at(-1);
    this.#node = this.#typeName ? { ...(valueAt(definitions, [this.#typeName]) as Node), ...node } : node;
    this.#definitions = definitions;
  }

  /** From the OpenAPI document of the kind's API. */
  static ofKind(document: unknown, kind: string): Schema | undefined {
    const definitions = valueAt(document, ['components', 'schemas']) ?? {};
    const node = Object.values(definitions as Record<string, Node>).find((candidate) =>
      listAt(candidate, ['x-kubernetes-group-version-kind']).some((it) => textAt(it, ['kind']) === kind),
    );
    return node && new Schema(node, definitions);
  }

  static ofCrd(crd: KubeObject, version: string): Schema | undefined {
    const served = listAt(crd, ['spec', 'versions']).find((it) => textAt(it, ['name']) === version);
    const node = valueAt(served, ['schema', 'openAPIV3Schema']);
    return isRecord(node) ? new Schema({ ...node, 'x-kubernetes-embedded-resource': true }, {}) : undefined;
  }

  /** As in `PodSpec`. Only a value of a built-in type has one. */
  get goType(): string | undefined {
    return this.#typeName?.split('.').at(-1);
  }

  get fields(): string[] {
    return Object.keys(this.#node.properties ?? {});
  }

  field(name: string): Schema | undefined {
    if (this.#node['x-kubernetes-embedded-resource'] && name === 'metadata') return undefined;
    const node = valueAt(this.#node.properties, [name]) ?? this.#node.additionalProperties;
    return isRecord(node) ? new Schema(node, this.#definitions) : undefined;
  }

  /** Whether the server drops a field of this name. */
  discards(name: string): boolean {
    const node = this.#node;
    if (node.type !== 'object' || node.additionalProperties) return false;
    if (node['x-kubernetes-preserve-unknown-fields']) return false;
    if (node['x-kubernetes-embedded-resource'] && OBJECT_FIELDS.includes(name)) return false;
    // A Go type that lists no fields, such as RawExtension, holds any JSON.
    return node.properties ? !Object.hasOwn(node.properties, name) : !this.#typeName;
  }

  get items(): Schema | undefined {
    return this.#node.items && new Schema(this.#node.items, this.#definitions);
  }

  /** The fields that identify this list's items. */
  get keys(): string[] | undefined {
    return this.#node['x-kubernetes-list-map-keys'];
  }

  get listType(): Node['x-kubernetes-list-type'] {
    return this.#node['x-kubernetes-list-type'];
  }

  get default(): unknown {
    return this.#node.default;
  }

  get isNullable(): boolean {
    return this.#node.nullable === true;
  }

  get mayBeQuantity(): boolean {
    return this.#typeName?.endsWith('.Quantity') ?? this.#node['x-kubernetes-int-or-string'] === true;
  }
}
