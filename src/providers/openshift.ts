// OpenShift's router serves Routes alone. A converter makes one from each path of an Ingress, or silently makes none.
import { type Problem, problemAt, Refusal } from '../api/problem.ts';
import { ROUTE } from '../api/resources.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { UPSTREAM_TLS_SECRET } from '../exposure/from-argocd.ts';
import { carrierAnnotations, type Exposure, isThrough, terminationOf } from '../exposure/model.ts';
import { hasCertificate, literalPrefix } from '../exposure/urls.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { type Path, textAt } from '../object/path.ts';
import { isControlledBy } from '../object/types.ts';
import { rulesUnder } from './annotations.ts';
import { routedService, withOwnService } from './backend-service.ts';
import { isTlsModeKnown, MAKE_INSECURE, neededHop, PREFERS_HTTP1, protocolProblem } from './protocol.ts';
import type { Provider } from './provider.ts';

type IngressExposure = Exposure & Exposure<'ingress'>;
type TlsEntries = Exposure<'ingress'>['carrier']['tls'];

const TERMINATION = 'route.openshift.io/termination';
const DESTINATION_CA = 'route.openshift.io/destination-ca-certificate-secret';
const REWRITE = 'haproxy.router.openshift.io/rewrite-target';
const SERVING_CERTIFICATE = /^service\.(alpha|beta)\.openshift\.io\/serving-cert-secret-name$/;
const PATH_TYPE = ['spec', 'ingress', 'pathType'];
const NO_EXACT = 'OpenShift makes no Route for an Exact path; remove pathType to get Prefix';

export const openshift: Provider = {
  name: 'openshift',
  controllers: ['openshift.io/ingress-to-route'],
  classNames: ['openshift-default'],
  servesClassless: true,
  accessControl: /^haproxy\.router\.openshift\.io\/ip_(allow|white)list$/,
  annotationRules: rulesUnder(
    ['route.openshift.io/', 'haproxy.router.openshift.io/'],
    [
      ['termination', 'passthrough', /^passthrough$/],
      ['termination', 'backendProtocol'],
      ['destination-ca-certificate-secret', 'backendCertificate'],
      ['timeout(-tunnel)?', 'idleTimeout'],
      ['hsts_header', 'responseHeaders'],
    ],
  ),
  serviceAnnotations: SERVING_CERTIFICATE,
  readIngress: ({ [TERMINATION]: termination, [REWRITE]: target }) => ({
    endsTls: termination === 'edge' || termination === 'reencrypt',
    rewrite: target ? { annotation: REWRITE, to: literalPrefix(target) } : undefined,
  }),

  decorate(asked, view) {
    if (isThrough(asked, 'gateway')) return asked;
    const exposure = isThrough(asked, 'ingress') ? convertible(asked) : asked;
    const needsH2c =
      exposure.endpoint === 'grpc' &&
      !exposure.backend.tls &&
      hasOwnCertificate(exposure, view) &&
      !isH2c(exposure, view);
    return needsH2c ? withOwnService(exposure, 'grpc', { appProtocol: 'kubernetes.io/h2c' }) : exposure;
  },

  validate(exposure, view) {
    if (isThrough(exposure, 'gateway')) return [];
    const routerProblem = isTlsModeKnown(exposure)
      ? (wrongTermination(exposure) ?? grpcProblem(exposure, view) ?? untrustedServer(exposure, view))
      : undefined;
    return [isThrough(exposure, 'ingress') ? conversionProblem(exposure) : undefined, routerProblem];
  },
};

/** Spells an Ingress as the converter needs it. */
function convertible(exposure: IngressExposure): IngressExposure {
  const { carrier, hosts, endpoint, backend, annotations } = exposure;
  if (carrier.pathType === 'Exact') throw new Refusal(PATH_TYPE, 'NotSupported', NO_EXACT);
  const tls = carrier.tls?.map((entry) => {
    // The converter compares host names literally, and takes only an empty entry for the default certificate.
    const covered = hosts.filter((host) => hasCertificate([entry], host));
    return entry.secretName ? { ...entry, hosts: [...new Set([...(entry.hosts ?? []), ...covered])] } : {};
  });
  const termination = endpoint === 'grpc' ? 'passthrough' : 'reencrypt';
  const providerAnnotations = backend.tls ? { [TERMINATION]: termination } : undefined;
  const isPassthrough = { ...providerAnnotations, ...annotations }[TERMINATION] === 'passthrough';
  const isWholeServer = ['', backend.server.rootPath].includes(literalPrefix(exposure.path));
  if (isPassthrough && isWholeServer) {
    const pathless = { ...carrier, tls, pathType: 'ImplementationSpecific' as const };
    return { ...exposure, providerAnnotations, path: '', extraPaths: [], carrier: pathless };
  }
  const pathType = ENDPOINTS[endpoint].isWebhook ? { pathType: 'Prefix' as const } : {};
  return { ...exposure, providerAnnotations, carrier: { ...pathType, ...carrier, tls } };
}

function terminationIn(exposure: Exposure): string {
  if (isThrough(exposure, 'route')) return terminationOf(exposure);
  return carrierAnnotations(exposure)[TERMINATION] ?? 'edge';
}

/** Where the termination is set, and how a message asks for one. */
function terminationSetting({ carrier, fields }: Exposure): { field: Path; name: string } {
  return carrier.kind === 'route'
    ? { field: ['spec', 'route', 'termination'], name: 'spec.route.termination' }
    : { field: fields.annotations, name: `the annotation ${TERMINATION}` };
}

function entryFor(tls: TlsEntries, host: string): NonNullable<TlsEntries>[number] | undefined {
  return tls?.find(({ hosts }) => hosts?.includes(host));
}

/** Why the converter would make no Route of the Ingress. */
function conversionProblem(exposure: IngressExposure): Problem | undefined {
  const { carrier, hosts, path, fields, isUpstreams } = exposure;
  if (carrier.pathType === 'Exact' || (!carrier.pathType && ENDPOINTS[exposure.endpoint].isWebhook)) {
    const cause = 'OpenShift makes no Route for an Exact path; set it to Prefix';
    return problemAt(PATH_TYPE, 'NotSupported', cause);
  }
  if (terminationIn(exposure) === 'passthrough' && path !== '') {
    const cure = `use an ArgoCDExposure with spec.route.termination: passthrough${isUpstreams ? ', and disable this Ingress' : ''}`;
    return problemAt(
      fields.annotations,
      'NotSupported',
      `OpenShift refuses passthrough with a path; ${cure}`,
    );
  }
  return hosts.map((host) => tlsProblem(exposure, host)).find(Boolean);
}

function tlsProblem(exposure: IngressExposure, host: string): Problem | undefined {
  const { tls = [] } = exposure.carrier;
  const entry = entryFor(tls, host);
  const cure = `set it to [{}] for the router's own certificate, or to [{hosts: [${host}], secretName: NAME}] with a Secret of the type kubernetes.io/tls`;
  const problem = (cause: string): Problem =>
    problemAt(exposure.fields.tls, 'CertificateUnusable', `${cause}; ${cure}`);
  if (entry?.secretName === UPSTREAM_TLS_SECRET) {
    return problem(`OpenShift makes no Route with the Secret ${UPSTREAM_TLS_SECRET}, which is Opaque`);
  }
  if (entry) {
    return entry.secretName ? undefined : problem('OpenShift makes no Route for hosts with no Secret');
  }
  const hasTls =
    TERMINATION in carrierAnnotations(exposure) ||
    tls.some(({ hosts, secretName }) => !hosts?.length && !secretName);
  return hasTls || !hasCertificate(tls, host)
    ? undefined
    : problem(`OpenShift serves no HTTPS for ${host}, since no entry lists that very name`);
}

function wrongTermination(exposure: Exposure): Problem | undefined {
  const { field, name } = terminationSetting(exposure);
  const hop = { ...neededHop(exposure), tls: ['reencrypt', 'passthrough'].includes(terminationIn(exposure)) };
  // gRPC needs a different cure, which `grpcProblem` gives.
  if (hop.http2 && !hop.tls) return undefined;
  return protocolProblem(
    exposure,
    hop,
    field,
    hop.tls ? `remove ${name}` : `${MAKE_INSECURE}, or set ${name}: reencrypt`,
  );
}

function grpcProblem(exposure: Exposure, view: ClusterView): Problem | undefined {
  if (exposure.endpoint !== 'grpc' || terminationIn(exposure) === 'passthrough') return undefined;
  const { isUpstreams, backend, carrier } = exposure;
  const { field, name } = terminationSetting(exposure);
  const passthrough = isUpstreams
    ? 'replace this Ingress with an ArgoCDExposure that has endpoint: grpc and a passthrough Route'
    : `set ${name}: passthrough`;
  const problem = (cause: string, cure: string): Problem =>
    problemAt(field, 'NotSupported', `${cause}; ${cure}, or use "argocd --grpc-web" on the UI's host`);
  if (backend.tls) return problem(`the router ends TLS, and ${PREFERS_HTTP1}`, passthrough);

  const withTls = `turn the server's TLS on and ${passthrough}`;
  if (!hasOwnCertificate(exposure, view)) {
    const certificate =
      carrier.kind === 'route' ? 'set spec.route.externalCertificate' : 'name a Secret in spec.ingress.tls';
    const cause =
      'the router offers HTTP/2, which native gRPC needs, only with a certificate for this host alone';
    return problem(cause, isUpstreams ? withTls : `${certificate}, or ${withTls}`);
  }
  const cause = 'the router speaks HTTP/2 only to a Service port with appProtocol: kubernetes.io/h2c';
  return isH2c(exposure, view) ? undefined : problem(cause, withTls);
}

/** With no CA of its own, a Route trusts only the service CA, and for the name of the Service that it leads to. */
function untrustedServer(exposure: Exposure, view: ClusterView): Problem | undefined {
  if (terminationIn(exposure) !== 'reencrypt') return undefined;
  const service = routedService(exposure, view);
  const isSigned = Object.keys(service.annotations).some((key) => SERVING_CERTIFICATE.test(key));
  const hasCa = isThrough(exposure, 'route')
    ? (exposure.carrier.destinationCACertificate ?? isInLiveRoute(exposure, 'destinationCACertificate', view))
    : DESTINATION_CA in carrierAnnotations(exposure);
  if (hasCa || isSigned || !service.isSeen) return undefined;

  const { field, name } = terminationSetting(exposure);
  const cures = [
    service.isOwn
      ? 'remove spec.backendService'
      : 'annotate that Service with service.beta.openshift.io/serving-cert-secret-name: argocd-server-tls',
    isThrough(exposure, 'route')
      ? 'set spec.route.destinationCACertificate'
      : `set the annotation ${DESTINATION_CA}`,
    exposure.isUpstreams || exposure.endpoint !== 'server' ? MAKE_INSECURE : `set ${name}: passthrough`,
  ];
  const cause = `under reencrypt the router answers 503, since Service ${service.name} has no certificate from the service CA`;
  return problemAt(field, 'CertificateUnusable', `${cause}; ${cures.join(', or ')}`);
}

function hasOwnCertificate(exposure: Exposure, view: ClusterView): boolean {
  const { carrier, hosts } = exposure;
  if (carrier.kind === 'ingress') return hosts.every((host) => entryFor(carrier.tls, host)?.secretName);
  return 'externalCertificate' in carrier || isInLiveRoute(exposure, 'certificate', view);
}

function isH2c(exposure: Exposure, view: ClusterView): boolean {
  return ['h2c', 'kubernetes.io/h2c'].includes(routedService(exposure, view).appProtocol ?? '');
}

/** cert-manager and others write certificates straight into a Route. */
function isInLiveRoute({ parent }: Exposure, field: string, view: ClusterView): boolean {
  return view
    .list(ROUTE)
    .some((route) => isControlledBy(route, parent) && textAt(route, ['spec', 'tls', field]));
}
