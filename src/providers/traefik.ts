import { type Problem, problemAt } from '../api/problem.ts';
import { type Exposure, isThrough } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { rulesUnder } from './annotations.ts';
import { inherited, type RoutedService, routedService, withOwnService } from './backend-service.ts';
import { adviceUnless, isTlsModeKnown, MAKE_INSECURE, PREFERS_HTTP1, protocolProblem } from './protocol.ts';
import type { Provider } from './provider.ts';

const PREFIX = 'traefik.ingress.kubernetes.io/';
const MIDDLEWARES = `${PREFIX}router.middlewares`;
const SCHEME = `${PREFIX}service.serversscheme`;
const TRANSPORT = `${PREFIX}service.serverstransport`;
const SERVICE_SETTINGS = /^traefik\.ingress\.kubernetes\.io\/service\./;
const USE_ANOTHER_PORT = 'Traefik takes port 443 and any named https for TLS, so use another port';

/** The Helm chart's listeners have the ports of the container, behind a Service with the usual ones. */
const CHART_PORTS: Record<string, number> = { 'web:8000': 80, 'websecure:8443': 443 };

export const traefik: Provider = {
  name: 'traefik',
  controllers: ['traefik.io/ingress-controller', 'traefik.io/gateway-controller'],
  classNames: ['traefik'],
  // A Middleware may be an allow-list or auth, and a TLSOption may ask for client certificates.
  accessControl: /^traefik\.ingress\.kubernetes\.io\/router\.(middlewares|tls\.options)$/,
  serviceAccessControl: /^traefik\.ingress\.kubernetes\.io\/service\.middlewares$/,
  annotationRules: rulesUnder(
    [`${PREFIX}router.`],
    [
      // These are the names in the Helm chart. Any other entry point may be on a private network.
      ['entrypoints', 'httpsOnly', /^websecure$/],
      ['entrypoints', 'entryPoints', /^(web|web,websecure|websecure,web)$/],
      ['entrypoints', 'privateNetwork'],
      ['tls\\.options', 'clientCertificates'],
      ['tls(\\.(certresolver|domains\\..*))?', 'certificate'],
      ['priority|observability\\..*', 'tuning'],
    ],
  ),
  roleOf: ({ serviceAnnotations }) => (serviceAnnotations[SCHEME] === 'h2c' ? 'grpc' : undefined),
  serviceAnnotations: SERVICE_SETTINGS,
  readIngress: (annotations) => ({
    endsTls:
      annotations[`${PREFIX}router.tls`] === 'true' || `${PREFIX}router.tls.certresolver` in annotations,
    rewrite: annotations[MIDDLEWARES] ? { annotation: MIDDLEWARES } : undefined,
  }),
  publicPort: ({ name, port }) => CHART_PORTS[`${name}:${port}`],

  decorate(exposure, view) {
    if (!isThrough(exposure, 'ingress')) return exposure;
    const service = routedService(exposure, view);
    if (exposure.endpoint === 'grpc' && !exposure.backend.tls && schemeOf(service) !== 'h2c') {
      const annotations = { ...inherited(exposure, 'grpc', view, SERVICE_SETTINGS), [SCHEME]: 'h2c' };
      return withOwnService(exposure, 'grpc', { annotations });
    }
    if (!service.isOwn) return exposure;
    return withOwnService(exposure, 'backend', {
      annotations: inherited(exposure, 'backend', view, SERVICE_SETTINGS),
    });
  },

  validate(exposure, view) {
    if (isThrough(exposure, 'ingress')) return [ingressProblem(exposure, view)];
    if (!isThrough(exposure, 'gateway') || exposure.carrier.passthrough) return [];
    return [gatewayProblem(exposure, view), unsupportedFilter(exposure)];
  },
};

function schemeOf(service: RoutedService): string {
  return service.annotations[SCHEME] ?? (looksLikeTls(service) ? 'https' : 'http');
}

function looksLikeTls({ port, portName = '' }: RoutedService): boolean {
  return port === 443 || portName.startsWith('https');
}

function ingressProblem(exposure: Exposure, view: ClusterView): Problem | undefined {
  const { backend, endpoint, fields } = exposure;
  if (!isTlsModeKnown(exposure)) return undefined;
  if (endpoint === 'grpc' && backend.tls) return grpcOverTls(exposure);

  const service = routedService(exposure, view);
  const scheme = schemeOf(service);
  const hop = { tls: scheme === 'https', http2: scheme === 'h2c' };
  const problem = protocolProblem(exposure, hop, fields.backend, schemeCure(exposure, service));
  return adviceUnless(service.isSeen, problem ?? (hop.tls ? untrustedServer(exposure, service) : undefined));
}

function untrustedServer(exposure: Exposure, service: RoutedService): Problem | undefined {
  if (TRANSPORT in service.annotations) return undefined;
  const cause = "the server has TLS on, and Traefik checks its certificate against the pod's IP address";
  const where = exposure.isUpstreams ? `on Service ${service.name}` : 'in spec.backendService.annotations';
  const cure = `${MAKE_INSECURE}, or name a ServersTransport with ${TRANSPORT} ${where} (default@internal if Traefik's own settings trust the server)`;
  return problemAt(exposure.fields.backend, 'CertificateUnusable', `${cause}; ${cure}`);
}

function schemeCure({ isUpstreams, endpoint, backend }: Exposure, service: RoutedService): string {
  if (isUpstreams && endpoint === 'grpc') {
    return 'Traefik needs a Service of its own for gRPC, so disable this Ingress and create an ArgoCDExposure with endpoint: grpc';
  }
  if (SCHEME in service.annotations) return `remove ${SCHEME} from Service ${service.name}`;
  if (endpoint === 'grpc') return `lead to a Service that has ${SCHEME}: h2c`;
  if (backend.tls) return MAKE_INSECURE;
  return USE_ANOTHER_PORT;
}

function gatewayProblem(exposure: Exposure, view: ClusterView): Problem | undefined {
  if (exposure.endpoint === 'grpc') return exposure.backend.tls ? grpcOverTls(exposure) : undefined;
  const service = routedService(exposure, view);
  if (exposure.backend.tls || service.appProtocol) return undefined;
  const hop = { tls: looksLikeTls(service), http2: false };
  return protocolProblem(exposure, hop, exposure.fields.backend, USE_ANOTHER_PORT);
}

function grpcOverTls({ carrier, fields }: Exposure): Problem {
  const cause =
    carrier.kind === 'gateway' ? 'Traefik ignores a BackendTLSPolicy on a GRPCRoute' : PREFERS_HTTP1;
  const cure = `${MAKE_INSECURE}, or use an exposure with spec.gateway.passthrough, or "argocd --grpc-web" on the UI's host`;
  return problemAt(fields.backend, 'NotSupported', `${cause}; ${cure}`);
}

/** Traefik accepts a route with a filter that it lacks, and answers 500. */
function unsupportedFilter({
  carrier: { filters = [] },
  endpoint,
}: Exposure<'gateway'>): Problem | undefined {
  const lacking = [
    'RequestMirror',
    'ExternalAuth',
    ...(endpoint === 'grpc' ? ['ResponseHeaderModifier'] : []),
  ];
  const index = filters.findIndex(({ type, extensionRef }) =>
    extensionRef
      ? `${extensionRef.group}/${extensionRef.kind}` !== 'traefik.io/Middleware'
      : lacking.includes(type),
  );
  if (index < 0) return undefined;
  return problemAt(
    ['spec', 'gateway', 'filters', index],
    'NotSupported',
    'Traefik has no such filter here, and fails every request; use an ExtensionRef to a Middleware of the group traefik.io',
  );
}
