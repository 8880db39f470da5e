// Whether the edge speaks to Argo CD in the way that Argo CD listens.
import { type Problem, problemAt } from '../api/problem.ts';
import type { Exposure } from '../exposure/model.ts';
import type { Path } from '../object/path.ts';

export const MAKE_INSECURE =
  'run the server with --insecure (spec.server.insecure: true in an ArgoCD, or else server.insecure: "true" in argocd-cmd-params-cm)';

/** argocd-server lists http/1.1 ahead of h2 in ALPN, and serves native gRPC over HTTP/2 alone. */
export const PREFERS_HTTP1 =
  'over TLS the server picks HTTP/1.1 when a proxy offers it, and native gRPC needs HTTP/2';

/** How the edge connects to Argo CD. */
export interface Hop {
  tls: boolean;
  http2: boolean;
}

/** Argo CD takes HTTP/2 for native gRPC and for nothing else. */
export function neededHop({ backend, endpoint }: Exposure): Hop {
  return { tls: backend.tls, http2: endpoint === 'grpc' };
}

export function protocolProblem(
  exposure: Exposure,
  hop: Hop,
  field: Path,
  cure: string,
): Problem | undefined {
  if (!isTlsModeKnown(exposure)) return undefined;
  const needed = neededHop(exposure);
  const problem = (reason: Problem['reason'], cause: string): Problem =>
    problemAt(field, reason, `${cause}; ${cure}`);
  if (hop.tls && !needed.tls) {
    return problem('ProtocolMismatch', 'the controller speaks TLS to a backend that has none');
  }
  if (needed.tls && !hop.tls) {
    return needed.http2
      ? problem('ProtocolMismatch', 'the server has TLS on, and the controller speaks none to it')
      : problem(
          'RedirectLoop',
          'the server has TLS on and redirects plain HTTP for ever, which is what the controller sends',
        );
  }
  if (hop.http2 === needed.http2) return undefined;
  return needed.http2
    ? problem(
        'ProtocolMismatch',
        'the controller speaks HTTP/1.1 to the server, and native gRPC needs HTTP/2',
      )
    : problem(
        'ProtocolMismatch',
        'the controller speaks HTTP/2, which the server takes only for native gRPC',
      );
}

/** An exposure is refused where the mode is unknown, but an ArgoCD's own Ingress is written anyway. */
export function isTlsModeKnown({ isUpstreams, backend }: Exposure): boolean {
  return !isUpstreams || backend.server.insecure !== undefined;
}

/** Turns a problem into advice where something that cannot be seen, such as the Service, may cure it. */
export function adviceUnless(isCertain: boolean, problem: Problem | undefined): Problem | undefined {
  return problem && !isCertain ? { ...problem, isAdvisory: true } : problem;
}
