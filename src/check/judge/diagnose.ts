// From an answer that is not Argo CD's to the likeliest reason for it.
import { isFailure, type Observations, type Reply, type Response, responseOf } from '../observations.ts';
import { rootOf, type Target } from '../target.ts';
import type { Reason } from './advice.ts';
import { grpcVersionOf, isDispatcher, isHealthHandler, restVersionOf } from './signatures.ts';

export function diagnose(reply: Reply, target: Target, seen: Observations): Reason {
  if (isFailure(reply)) return 'NoAnswer';
  if (reply.location) return ofRedirect(reply, new URL(reply.location));
  const { status } = reply;
  if (status === 401 || status === 403) return 'AccessDenied';
  if (status === 415) return 'GRPCRouteTakesHost';
  if (status >= 500) return ofServerError(status, target);
  return ofPath(target, seen) ?? (status === 404 ? 'NoRoute' : 'NotArgoCD');
}

export function diagnoseGrpc(reply: Reply, target: Target, seen: Observations): Reason {
  const { status, grpcStatus } = responseOf(reply) ?? {};
  // A gateway that knows gRPC answers "unimplemented" in place of 404.
  const isUnrouted = status === 404 || grpcStatus === '12';
  // Native gRPC is sent to the host's root, which a route for a path does not match.
  if (isUnrouted && rootOf(target)) return 'GRPCUnderPath';
  if (status === 401 || status === 403) return 'AccessDenied';
  // Where the API does not get through either, the fault is not one of gRPC.
  if (seen.api) return restVersionOf(seen.api) ? 'GRPCNotCarried' : diagnose(seen.api, target, seen);
  if (isUnrouted) return 'NoRoute';
  return status === 503 ? 'BackendDown' : 'GRPCNotCarried';
}

function ofRedirect({ url, status, loops }: Response, location: URL): Reason {
  const from = new URL(url);
  if (location.hostname !== from.hostname) return 'ForeignRedirect';
  // A server with TLS on answers any plain request with a 307 to the same URL under https.
  const isSameUrl = location.protocol === 'https:' && location.host === from.host;
  if (status === 307 && isSameUrl && (loops === true || from.protocol === 'http:')) return 'RedirectLoop';
  return loops ? 'EdgeRedirectLoop' : 'UnexpectedRedirect';
}

function ofServerError(status: number, { hints }: Target): Reason {
  if (status === 504) return 'NoAnswer';
  // Traefik and nginx answer 500 or 502 to a certificate that they do not accept, and Envoy 503.
  if (hints.backendTlsHostname) return 'BackendTLS';
  return status === 503 ? 'BackendDown' : 'BadGateway';
}

/** Argo CD's 404 reads like a proxy's, so other answers must show that the server was reached on a wrong path. */
function ofPath(target: Target, seen: Observations): Reason | undefined {
  if (restVersionOf(seen.api) ?? grpcVersionOf(seen.grpcWeb)) return undefined;
  if (isDispatcher(seen.grpcWeb)) return 'RootPathUnset';
  // `/healthz` is the one path that a server with --rootpath also serves outside it.
  if (isHealthHandler(seen.health)) return rootOf(target) ? 'RootPathStripped' : 'OutsideRootPath';
  return undefined;
}
