// What passes every schema, and still must not be built, whichever controller would get it.
import { CLASS_ANNOTATION } from '../api/names.ts';
import { Refusal } from '../api/problem.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { carrierAnnotations, type Exposure, isThrough, terminationOf } from '../exposure/model.ts';
import { isPrefixOf, literalPrefix } from '../exposure/urls.ts';
import { quote } from '../object/text.ts';
import { MAKE_INSECURE, PREFERS_HTTP1 } from '../providers/protocol.ts';
import { readIngress } from '../providers/registry.ts';

const GATEWAY = ['spec', 'gateway'];
const LOOP = 'the server has TLS on and redirects plain HTTP for ever';

export function refuseIfUnworkable(exposure: Exposure): void {
  if (isThrough(exposure, 'ingress')) checkIngress(exposure);
  if (isThrough(exposure, 'route')) checkRoute(exposure);
  if (isThrough(exposure, 'gateway')) {
    checkGateway(exposure);
    checkRewrite(exposure);
  }
  checkOwnServices(exposure);
  if (exposure.grpc && literalPrefix(exposure.path) !== '') {
    const cause = `native gRPC cannot go under the path ${quote(exposure.path)}; remove this and use "argocd --grpc-web-root-path", or give gRPC a host of its own with endpoint: grpc`;
    throw new Refusal(['spec', 'grpc'], 'NotSupported', cause);
  }
}

function checkIngress(exposure: Exposure<'ingress'>): void {
  const { carrier, annotations, endpoint, fields, grpc, ownServices } = exposure;
  const { passthrough } = readIngress(carrierAnnotations(exposure));
  const legacy = annotations[CLASS_ANNOTATION];
  if (legacy !== undefined && carrier.className !== undefined && legacy !== carrier.className) {
    const cause = `${quote(carrier.className)} contradicts the annotation ${CLASS_ANNOTATION}: ${quote(legacy)}`;
    throw new Refusal(fields.className, 'InvalidSpec', `${cause}; remove one of them`);
  }
  if (grpc && !passthrough && !ownServices.grpc) {
    throw new Refusal(
      ['spec', 'grpc'],
      'NotSupported',
      'this Ingress cannot route by content type; use spec.gateway, or a host of its own with endpoint: grpc, or "argocd --grpc-web"',
    );
  }
  if (endpoint === 'webhook' && passthrough) {
    throw new Refusal(
      fields.annotations,
      'WebhookTooWide',
      'TLS passthrough ignores paths, so it would publish the whole server; remove that annotation',
    );
  }
  const { rootPath } = exposure.backend.server;
  const isNarrower = rootPath !== undefined && !isPrefixOf(literalPrefix(exposure.path), rootPath);
  if (passthrough && isNarrower && endpoint === 'server' && !exposure.isUpstreams) {
    const cause =
      'TLS passthrough ignores paths, so it would publish the whole server; remove one of the two';
    throw new Refusal(fields.path, 'NotSupported', cause);
  }
}

function checkGateway({ carrier, backend, grpc }: Exposure<'gateway'>): void {
  if (carrier.passthrough && !backend.tls) {
    const cause = 'the server is insecure, so it cannot end TLS; remove passthrough, or turn its TLS on';
    throw new Refusal([...GATEWAY, 'passthrough'], 'ProtocolMismatch', cause);
  }
  if (!backend.tls || carrier.passthrough) return;
  if (!carrier.backendTLS) {
    throw new Refusal(
      GATEWAY,
      'RedirectLoop',
      `${LOOP}; ${MAKE_INSECURE}, or set spec.gateway.backendTLS, or set spec.gateway.passthrough`,
    );
  }
  if (grpc) {
    throw new Refusal(
      ['spec', 'grpc'],
      'NotSupported',
      `${PREFERS_HTTP1}; ${MAKE_INSECURE}, or set spec.gateway.passthrough, or use "argocd --grpc-web"`,
    );
  }
}

function checkRewrite({ carrier: { filters = [] }, endpoint, extraPaths }: Exposure<'gateway'>): void {
  filters.forEach(({ type, urlRewrite }, index) => {
    const refuse = (cause: string): never => {
      throw new Refusal([...GATEWAY, 'filters', index], 'InvalidSpec', cause);
    };
    if (endpoint === 'grpc' && (type === 'URLRewrite' || type === 'CORS')) {
      refuse(`a GRPCRoute has no ${type} filter; remove it`);
    }
    if (!urlRewrite?.path) return;
    if (extraPaths.length > 0) {
      refuse('every one of extraPaths would be rewritten to the same path; give each an exposure of its own');
    }
    if (ENDPOINTS[endpoint].isWebhook && urlRewrite.path.type === 'ReplacePrefixMatch') {
      refuse("a webhook's path is matched exactly, so it has no prefix to replace; use ReplaceFullPath");
    }
  });
}

function checkRoute(exposure: Exposure<'route'>): void {
  const { backend, hosts, extraPaths } = exposure;
  const at = ['spec', 'route', 'termination'];
  const isEdge = terminationOf(exposure) === 'edge';
  if (isEdge && backend.tls) {
    throw new Refusal(
      at,
      'RedirectLoop',
      `${LOOP}; remove termination to get reencrypt, or ${MAKE_INSECURE}`,
    );
  }
  if (!isEdge && !backend.tls) {
    throw new Refusal(at, 'ProtocolMismatch', 'the backend speaks no TLS; remove termination to get edge');
  }
  if (exposure.grpc && terminationOf(exposure) !== 'passthrough') {
    const cure = `set spec.route.termination: passthrough${backend.tls ? '' : " and turn the server's TLS on"}, or use "argocd --grpc-web"`;
    throw new Refusal(['spec', 'grpc'], 'NotSupported', `a Route cannot route by content type; ${cure}`);
  }
  if (hosts.some((host) => host.startsWith('*'))) {
    const cure = 'name one host in the domain, and set spec.route.wildcardPolicy: Subdomain';
    throw new Refusal(['spec', 'hosts'], 'InvalidSpec', `a Route's host cannot have a "*"; ${cure}`);
  }
  if (hosts.length === 0 && extraPaths.length > 0) {
    throw new Refusal(
      ['spec', 'hosts'],
      'InvalidSpec',
      'each of extraPaths gets a Route, and the cluster would give each another host; name one',
    );
  }
}

function checkOwnServices({ ownServices, backend, endpoint, fields }: Exposure): void {
  if ((ownServices.backend ?? ownServices.grpc) && !backend.pods) {
    const cause = `the exposure needs a copy of Service ${backend.service}, with its selector and port ${backend.port}`;
    throw new Refusal(
      fields.backend,
      'ServiceNotFound',
      `${cause}; create that Service, or correct the name`,
    );
  }
  if (endpoint === 'webhook' && ownServices.backend?.type === 'LoadBalancer') {
    throw new Refusal(
      ['spec', 'backendService', 'type'],
      'WebhookTooWide',
      'a load balancer knows no paths, so it would publish the whole server; use another type',
    );
  }
}
