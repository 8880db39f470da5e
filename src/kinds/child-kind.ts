import type { ParentRef } from '../api/argocd-exposure.ts';
import type { ConditionValue } from '../api/conditions.ts';
import type { Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { Path } from '../object/path.ts';
import type { KubeObject, ResourceType, StringMap } from '../object/types.ts';

/**
 * One object that an exposure needs. Each field of `spec` that the renderer can set is there as a key,
 * `undefined` when it is not asked for. That is how a leftover is told from a default that a newer CRD adds.
 */
export interface Child {
  name: string;
  spec: object;
  /** Given only by a child that does not carry traffic, and so gets none of the provider's annotations. */
  annotations?: StringMap;
}

/** One host and path that an object answers at. */
export interface ServedPath {
  /** Empty where the object names none. */
  host: string;
  /** As `literalPrefix` gives it. */
  path: string;
  isExact: boolean;
  /** A GRPCRoute and a TLSRoute each take a whole host. */
  protocol: 'http' | 'grpc' | 'tls';
  /** The Service behind it. A redirect has none. */
  service: string | undefined;
}

/** Where an object is attached. Two objects compete for a host only if they share one. */
export interface Attachment extends Pick<ParentRef, 'sectionName' | 'port'> {
  to: string;
}

/** What is known of a kind that carries traffic. */
export interface Traffic {
  paths(object: KubeObject): ServedPath[];
  /** The part of `spec` that changes when only these paths stay. */
  narrow?(object: KubeObject, kept: ServedPath[]): object;
  /** For a kind with one path to an object. In any other, the first path is the main one. */
  isForExtraPath?(object: KubeObject): boolean;
  attachments(object: KubeObject, view: ClusterView): Attachment[];
  /** The scheme and the port at which users reach a host. */
  origin(object: KubeObject, host: string, view: ClusterView): { scheme: 'http' | 'https'; port?: number };
  /** The address that DNS should point at. */
  address(object: KubeObject, view: ClusterView): string | undefined;
}

/** How single fields are treated. Each is named without list positions, as in `spec.rules.host`. */
export interface FieldRules {
  /** Left unset, these are filled in at admission. */
  admitted?: string[];
  /** The server or another controller writes these. */
  injected?: string[];
  immutable?: string[];
  /** The server ignores a request to clear these, so the object is deleted and created again. */
  unclearable?: string[];
  /** These follow from the backend, so what a person put there is never held. */
  derived?: string[];
  /** Values that let fewer requests through than the operator's default, and so are held if a person set them. */
  restrictive?: Record<string, string>;
  /** Copied from the parent as they are. Anything more in them is a leftover, unless it is in `defaults`. */
  verbatim?: string[];
  /** What the server fills in for fields that the renderer leaves out. */
  defaults?: Record<string, unknown>;
}

/** A field of a child that has a counterpart in the parent. */
export interface Setting {
  field: string;
  parentField: Path;
  /** If not, the child has a default there, or nothing. */
  isStated: boolean;
}

/** Everything that the operator knows about one kind of child. */
export interface ChildKind {
  type: ResourceType;
  /** What the operator needs besides reading and writing the kind itself: verbs, by subresource. */
  extraVerbs?: Record<string, string[]>;
  /** The objects of this kind that an exposure needs. */
  render(exposure: Exposure, view: ClusterView): Child[];
  /** Where an object sends traffic: names of Services in its namespace, or anything else spelled out. */
  targets(object: KubeObject): string[];
  /** What its controller has said about an object. */
  readiness(object: KubeObject): ConditionValue[];
  traffic?: Traffic;
  fields?: FieldRules;
  settings?(exposure: Exposure, child: KubeObject): Setting[];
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

/** A path without its list positions, as `FieldRules` names it. */
export function fieldName(path: Path): string {
  return path.filter((step) => typeof step === 'string').join('.');
}

export function isUnder(path: Path, fields: string[] = []): boolean {
  return fields.some((field) => `${fieldName(path)}.`.startsWith(`${field}.`));
}
