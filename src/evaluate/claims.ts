// When two children would compete for the same requests.
import type { Problem } from '../api/problem.ts';
import { ARGOCD } from '../api/resources.ts';
import { mayShareListener } from '../exposure/listeners.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { kindOf } from '../kinds/all.ts';
import type { Attachment, ServedPath } from '../kinds/child-kind.ts';
import { isOfType, type KubeObject } from '../object/types.ts';

/** A host and path at one class or listener. An Ingress and a route never compete: that is how a migration looks. */
export type Claim = Attachment & Pick<ServedPath, 'host' | 'path' | 'protocol'>;

export function claimsOf(child: KubeObject, parent: KubeObject, view: ClusterView): Claim[] {
  const { traffic } = kindOf(child);
  // An ArgoCD's host without a dot is upstream's placeholder, which every instance of that name has.
  const paths =
    traffic?.paths(child).filter(({ host }) => host.includes('.') || !isOfType(parent, ARGOCD)) ?? [];
  if (!traffic || paths.length === 0) return [];
  return traffic
    .attachments(child, view)
    .flatMap((attachment) =>
      paths.map(({ host, path, protocol }) => ({ ...attachment, host, path, protocol })),
    );
}

export function compete(one: Claim, other: Claim): boolean {
  if (one.host !== other.host || one.to !== other.to || !mayShareListener(one, other)) return false;
  // A GRPCRoute takes every request on its host, whatever an HTTPRoute's path is. A TLSRoute has listeners of its own.
  return one.protocol === other.protocol
    ? one.path === other.path
    : one.protocol !== 'tls' && other.protocol !== 'tls';
}

/** `rival` names the other parent. A newcomer is one that does not serve the address yet. */
export function conflictProblem(claim: Claim, other: Claim, rival: string, isNewcomer: boolean): Problem {
  const address = claim.host + (claim.path || '/');
  const effect = isNewcomer
    ? `is served by ${rival}, which this would cut off`
    : `is also claimed by ${rival}, and only one gets the traffic`;
  const cure =
    claim.protocol === other.protocol
      ? 'change the host or the path of one'
      : 'for the UI and the CLI on one host, set grpc: true on the server exposure and delete the grpc one, or else give gRPC a host of its own';
  return { reason: 'HostConflict', message: `${address} ${effect}; ${cure}` };
}
