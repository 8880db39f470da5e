import { groupOf, type KubeObject } from './types.ts';

interface GroupKind {
  group: string;
  kind: string;
}

/** As in `Ingress.networking.k8s.io`. Two API groups may each have a kind of one name. */
export function kindName({ kind, group }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

/** As in `Ingress.networking.k8s.io/argocd/argocd-server`. */
export function keyOf(type: GroupKind, namespace: string | undefined, name: string): string {
  return [kindName(type), namespace, name].join('/');
}

export function keyOfObject({ apiVersion, kind, metadata }: KubeObject): string {
  return keyOf({ kind, group: groupOf(apiVersion) }, metadata.namespace, metadata.name);
}

/** As in `ArgoCD/argocd/main`, for logs. */
export function labelOf({ kind, metadata }: KubeObject): string {
  return [kind, metadata.namespace, metadata.name].join('/');
}

/** As in `ingresses.networking.k8s.io`, which is how kubectl and RBAC name a resource. */
export function resourceName({ plural, group }: { plural: string; group: string }): string {
  return group ? `${plural}.${group}` : plural;
}
