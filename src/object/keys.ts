import type { KubeObject } from './types.ts';

/** As in `Ingress/argocd/argocd-server`. */
export function keyOf(kind: string, namespace: string | undefined, name: string): string {
  return [kind, namespace, name].join('/');
}

export function keyOfObject({ kind, metadata }: KubeObject): string {
  return keyOf(kind, metadata.namespace, metadata.name);
}

/** As in `ingresses.networking.k8s.io`, which is how kubectl and RBAC name a resource. */
export function resourceName({ plural, group }: { plural: string; group: string }): string {
  return group ? `${plural}.${group}` : plural;
}
