import { isOfType, type KubeObject } from '../object/types.ts';
import { backendTlsPolicyKind } from './backend-tls-policy.ts';
import type { ChildKind, ServedPath } from './child-kind.ts';
import { grpcRouteKind } from './grpc-route.ts';
import { httpRouteKind } from './http-route.ts';
import { ingressKind } from './ingress.ts';
import { routeKind } from './route.ts';
import { serviceKind } from './service.ts';
import { tlsRouteKind } from './tls-route.ts';

/** A kind that is listed here is rendered, watched, repaired and withdrawn. */
export const CHILD_KINDS = [
  ingressKind,
  routeKind,
  httpRouteKind,
  grpcRouteKind,
  tlsRouteKind,
  backendTlsPolicyKind,
  serviceKind,
];

export function kindOf(child: KubeObject): ChildKind {
  const kind = CHILD_KINDS.find(({ type }) => isOfType(child, type));
  if (!kind) throw new TypeError(`${child.kind} is not a kind of child`);
  return kind;
}

/** The hosts and paths at which a child leads to Argo CD. A redirect, a Service and a policy have none. */
export function servedBy(child: KubeObject): ServedPath[] {
  return (
    kindOf(child)
      .traffic?.paths(child)
      .filter(({ service }) => service !== undefined) ?? []
  );
}

export function isAccepted(child: KubeObject): boolean {
  return kindOf(child)
    .readiness(child)
    .every(({ status }) => status === 'True');
}
