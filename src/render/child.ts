import type { Exposure } from '../exposure/model.ts';
import type { Path } from '../object/path.ts';
import { shortHash } from '../object/text.ts';
import type { KubeObject, ResourceType } from '../object/types.ts';

/** What the plan needs to know about a kind of child. */
export interface ChildKind {
  type: ResourceType;
  /** Where an object of this kind sends traffic: names of Services in its namespace, or anything else spelled out. */
  targets: (object: KubeObject) => string[];
  /** Left unset, these are filled in at admission. */
  admitted?: Path[];
  /** Other controllers write these. */
  injected?: Path[];
  immutable?: Path[];
}

/**
 * One object that an exposure needs. A field of `spec` that the renderer can set is always there as a key,
 * `undefined` when it is not asked for: that is how a leftover is told from a default that a newer CRD adds.
 */
export interface Child {
  kind: ChildKind;
  name: string;
  spec: object;
}

export type Renderer<Through extends Exposure['carrier']['kind']> = (exposure: Exposure<Through>) => Child[];

/** `<name>-<suffix>`, made fit for the strictest kind, a Service, and still unique to `name`. */
export function derivedName(name: string, suffix: string): string {
  if (/^[a-z][-a-z0-9]*$/.test(name) && name.length + suffix.length < 63) return `${name}-${suffix}`;
  const stem = name.replaceAll('.', '-').replace(/^(?=\d)/, 'x');
  return `${stem.slice(0, 54 - suffix.length)}-${shortHash(name, 7)}-${suffix}`;
}

/** A typed reference as a target: the bare name only if it means a Service in the object's own namespace. */
export function targetOf(reference: unknown, object: KubeObject): string {
  const { group = '', kind = 'Service', namespace, name } = reference as Record<string, string | undefined>;
  const isLocal =
    group === '' &&
    kind === 'Service' &&
    (namespace ?? object.metadata.namespace) === object.metadata.namespace;
  return isLocal ? (name ?? '') : `${kind} ${[namespace, name].filter(Boolean).join('/')}`;
}
