// What passes every schema, and still could never work.
import { CLASS_ANNOTATION } from '../api/names.ts';
import { Refusal } from '../api/problem.ts';
import { quote } from '../object/text.ts';
import type { Exposure } from './model.ts';

export const MAKE_INSECURE = 'run the server with --insecure (spec.server.insecure: true in an ArgoCD)';

export function refuseIfUnworkable(exposure: Exposure): void {
  const { carrier } = exposure;
  if (carrier.kind === 'ingress') checkIngress({ ...exposure, carrier });
  else if (carrier.kind === 'gateway') checkGateway({ ...exposure, carrier });
  else checkRoute({ ...exposure, carrier });
}

function checkIngress({ carrier, annotations, fields }: Exposure<'ingress'>): void {
  const legacy = annotations[CLASS_ANNOTATION];
  if (legacy !== undefined && carrier.className !== undefined && legacy !== carrier.className) {
    const cause = `${quote(carrier.className)} contradicts the annotation ${CLASS_ANNOTATION}: ${quote(legacy)}`;
    throw new Refusal(fields.className, 'InvalidSpec', `${cause}; remove one of them`);
  }
}

function checkGateway({ carrier, backend, endpoint }: Exposure<'gateway'>): void {
  const at = ['spec', 'gateway'];
  if (carrier.passthrough && !backend.tls) {
    const cause = 'the server is insecure, so it cannot end TLS; remove passthrough, or turn its TLS on';
    throw new Refusal([...at, 'passthrough'], 'ProtocolMismatch', cause);
  }
  if (backend.tls && !carrier.passthrough && !carrier.backendTLS) {
    const ways = `${MAKE_INSECURE}, or set spec.gateway.backendTLS, or set spec.gateway.passthrough`;
    throw new Refusal(at, 'RedirectLoop', `the server has TLS on and redirects plain HTTP for ever; ${ways}`);
  }
  if (endpoint === 'grpc' && !backend.tls && !backend.pods) {
    const cause = `gRPC needs an h2c copy of Service ${backend.service}, with its selector and port ${backend.port}`;
    throw new Refusal(
      ['spec', 'service'],
      'ServiceNotFound',
      `${cause}; create that Service, or correct the name`,
    );
  }
  // A route that names no listener attaches to all of them, so the redirect would answer HTTPS too.
  const overlap = carrier.httpRedirect?.parentRefs.findIndex((ref) => !ref.sectionName && !ref.port) ?? -1;
  if (overlap >= 0) {
    const cause =
      'the redirect would answer HTTPS requests too; name the HTTP listener with sectionName or port';
    throw new Refusal([...at, 'httpRedirect', 'parentRefs', overlap], 'RedirectLoop', cause);
  }
}

function checkRoute({ carrier, backend, hosts }: Exposure<'route'>): void {
  const at = ['spec', 'route', 'termination'];
  if (carrier.termination === 'edge' && backend.tls) {
    const ways = `remove termination to get reencrypt, or ${MAKE_INSECURE}`;
    throw new Refusal(at, 'RedirectLoop', `the server has TLS on and redirects plain HTTP for ever; ${ways}`);
  }
  if (carrier.termination && carrier.termination !== 'edge' && !backend.tls) {
    throw new Refusal(at, 'ProtocolMismatch', 'the backend speaks no TLS; remove termination to get edge');
  }
  if (hosts.some((host) => host.startsWith('*'))) {
    const cure = 'name one host in the domain, and set spec.route.wildcardPolicy: Subdomain';
    throw new Refusal(['spec', 'hosts'], 'InvalidSpec', `a Route's host cannot have a "*"; ${cure}`);
  }
}
