// The AWS Load Balancer Controller. It makes a target group of each Service, whose annotations win over the Ingress's.
import { adviceAt, type Problem, problemAt, Refusal } from '../api/problem.ts';
import { mainTarget, ownServiceTarget } from '../exposure/child-names.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { carrierAnnotations, type Exposure, isThrough, type OwnService } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { StringMap } from '../object/types.ts';
import { meaningIn, rulesUnder } from './annotations.ts';
import { inherited, lacksNodePorts, routedService, withOwnService } from './backend-service.ts';
import { missingGlob } from './glob-paths.ts';
import { adviceUnless, neededHop, protocolProblem } from './protocol.ts';
import type { BackendRole, IngressBackend, Provider } from './provider.ts';

const PREFIX = 'alb.ingress.kubernetes.io/';
const PROTOCOL = `${PREFIX}backend-protocol`;
const VERSION = `${PREFIX}backend-protocol-version`;
const TARGET_TYPE = `${PREFIX}target-type`;
const LISTEN_PORTS = `${PREFIX}listen-ports`;
const CERTIFICATE = `${PREFIX}certificate-arn`;
const HEALTH_PATH = `${PREFIX}healthcheck-path`;
const HEALTH_CODES = `${PREFIX}success-codes`;
const CONDITIONS = `${PREFIX}conditions.`;
const SERVICE_SETTINGS = /^alb\.ingress\.kubernetes\.io\//;

const NATIVE_GRPC = JSON.stringify({
  field: 'http-header',
  httpHeaderConfig: { httpHeaderName: 'Content-Type', values: ['application/grpc'] },
});

const ANNOTATION_RULES = rulesUnder(
  [PREFIX],
  [
    ['scheme', 'publicNetwork', /^internet-facing$/],
    ['scheme', 'privateNetwork'],
    ['group\\.name', 'sharedLoadBalancer'],
    ['mutual-authentication', 'clientCertificates'],
    ['auth-(idp-.*|scope|session-.*|on-unauthenticated-request)', 'authOption'],
    [
      'conditions\\..+',
      'grpcCondition',
      /^\[\{"field":"http-header","httpHeaderConfig":\{"httpHeaderName":"Content-Type","values":\["application\/grpc\*?"\]\}\}\]$/i,
    ],
    ['conditions\\..+', 'requestCondition'],
    // A redirect that changes the scheme, and neither the host, the path nor the query.
    [
      'actions\\..+',
      'httpsRedirect',
      /^(?=.*"type":"redirect")(?=.*"protocol":"HTTPS")(?!.*"(host|path|query)":)/i,
    ],
    ['ssl-redirect', 'httpsRedirect'],
    ['listen-ports', 'httpsOnly', /^(?!.*"HTTP")/],
    ['backend-protocol(-version)?', 'backendProtocol'],
    ['ssl-policy', 'tlsPolicy'],
    ['certificate-arn', 'certificate'],
    ['healthcheck-.*|success-codes|(un)?healthy-threshold-count', 'healthCheck'],
    [
      'target-(type|group-attributes)|listen-ports|group\\.order|load-balancer-(name|attributes)|tags|subnets|ip-address-type',
      'loadBalancer',
    ],
  ],
);

export const aws: Provider = {
  name: 'aws',
  controllers: ['ingress.k8s.aws/alb', 'eks.amazonaws.com/alb'],
  classNames: ['alb'],
  accessControl:
    /^alb\.ingress\.kubernetes\.io\/(inbound-cidrs|security-groups|security-group-prefix-lists|auth-type|jwt-validation|mutual-authentication|waf(v2)?-acl-.*|conditions\..*)$/,
  admitsEveryone(key, { [key]: value = '' }) {
    if (key.startsWith(CONDITIONS)) return !value.includes('source-ip');
    return key === `${PREFIX}mutual-authentication` && !value.includes('verify');
  },
  exactPaths: 'all',
  annotationRules: ANNOTATION_RULES,
  annotationDefaults: { [`${PREFIX}scheme`]: 'internal' },
  roleOf,
  serviceAnnotations: SERVICE_SETTINGS,
  readIngress: (annotations) => ({ endsTls: hasHttpsListener(annotations), port: listenerPort(annotations) }),

  decorate(asked, view) {
    if (!isThrough(asked, 'ingress')) return asked;
    const exposure = withReachableService(asked, view);
    const settings = settingsOf(exposure, view);
    const needed = Object.entries({
      ...targetGroupNeeds(exposure, view),
      ...grpcListener(exposure),
      ...movedConditions(exposure),
    });
    const providerAnnotations = Object.fromEntries(needed.filter(([key]) => !(key in settings)));
    const decorated = { ...exposure, providerAnnotations };
    return exposure.grpc ? withGrpcTargetGroup(decorated, view) : decorated;
  },

  validate(exposure, view) {
    if (!isThrough(exposure, 'ingress')) return [];
    const isRegex = exposure.annotations[`${PREFIX}use-regex-path-match`] === 'true';
    return [
      isRegex ? undefined : missingGlob(exposure),
      wrongProtocol(exposure, view),
      missingNodePorts(exposure, view),
      listenerProblem(exposure),
    ];
  },
};

function roleOf({ annotations, service, serviceAnnotations }: IngressBackend): BackendRole | undefined {
  const meaningOf = (key: string): unknown => meaningIn(ANNOTATION_RULES, key, annotations[key]);
  if (meaningOf(`${PREFIX}actions.${service}`) === 'httpsRedirect') return 'httpsRedirect';
  if (meaningOf(CONDITIONS + service) === 'grpcCondition') return 'grpcRequests';
  return speaksHttp2({ ...annotations, ...serviceAnnotations }) ? 'grpc' : undefined;
}

function speaksHttp2(settings: StringMap): boolean {
  return (settings[VERSION] ?? 'HTTP1') !== 'HTTP1';
}

function hasHttpsListener(annotations: StringMap): boolean {
  return annotations[LISTEN_PORTS]?.includes('HTTPS') ?? Boolean(annotations[CERTIFICATE]);
}

/** The port that users come to: HTTPS before HTTP, and the usual port before another. */
function listenerPort(annotations: StringMap): number | undefined {
  const listener = hasHttpsListener(annotations) ? /"HTTPS"\s*:\s*(\d+)/g : /"HTTP"\s*:\s*(\d+)/g;
  const ports = [...(annotations[LISTEN_PORTS] ?? '').matchAll(listener)].map(([, port]) => Number(port));
  return ports.find((port) => port === 443 || port === 80) ?? ports[0];
}

function carriesGrpc({ grpc, endpoint }: Exposure): boolean {
  return grpc || endpoint === 'grpc';
}

/** What counts for the target group of the endpoint's Service. */
function settingsOf(exposure: Exposure, view: ClusterView): StringMap {
  return { ...carrierAnnotations(exposure), ...routedService(exposure, view).annotations };
}

/** NodePort serves both types of target, so it is right whichever the controller defaults to. */
function serviceType(settings: StringMap): OwnService['type'] {
  return settings[TARGET_TYPE] === 'ip' ? 'ClusterIP' : 'NodePort';
}

/** Argo CD's own Service stays the backend, unless instance targets are asked for and it cannot be one. */
function withReachableService(exposure: Exposure, view: ClusterView): Exposure {
  const service = routedService(exposure, view);
  const annotations = inherited(exposure, 'backend', view, SERVICE_SETTINGS);
  const settings = { ...annotations, ...settingsOf(exposure, view) };
  const needsCopy = service.isOwn || (settings[TARGET_TYPE] === 'instance' && lacksNodePorts(service, view));
  return needsCopy
    ? withOwnService(exposure, 'backend', { type: serviceType(settings), annotations })
    : exposure;
}

function targetGroupNeeds(exposure: Exposure, view: ClusterView): StringMap {
  const { tls, http2 } = neededHop(exposure);
  const hasOwnCheck = Object.keys(settingsOf(exposure, view)).some((key) =>
    [HEALTH_PATH, HEALTH_CODES, `${PREFIX}healthcheck-port`].includes(key),
  );
  return {
    ...(tls && { [PROTOCOL]: 'HTTPS' }),
    ...(http2 && { [VERSION]: 'GRPC' }),
    ...(lacksNodePorts(routedService(exposure, view), view) && { [TARGET_TYPE]: 'ip' }),
    ...(!hasOwnCheck && !http2 && healthCheck(exposure)),
  };
}

/** The default check wants 200 at `/`, which a webhook server and a server with a root path do not give. */
function healthCheck({ endpoint, backend }: Exposure): StringMap {
  if (ENDPOINTS[endpoint].component !== 'server') return { [HEALTH_CODES]: '404' };
  return backend.server.rootPath ? { [HEALTH_PATH]: `${backend.server.rootPath}/healthz` } : {};
}

/** With no certificate named, the controller finds one in ACM by the host name. */
function grpcListener(exposure: Exposure): StringMap {
  const { annotations, fields } = exposure;
  if (!carriesGrpc(exposure) || hasHttpsListener(annotations)) return {};
  if (!(LISTEN_PORTS in annotations)) return { [LISTEN_PORTS]: '[{"HTTPS":443}]' };
  const cause = 'an ALB carries gRPC only on an HTTPS listener; add {"HTTPS":443}';
  throw new Refusal([...fields.annotations, LISTEN_PORTS], 'NotSupported', cause);
}

function withGrpcTargetGroup(exposure: Exposure, view: ClusterView): Exposure {
  const { service } = ownServiceTarget(exposure, 'grpc');
  // The Ingress's protocol version and health check are for the UI, and would fail on this target group.
  const annotations = {
    ...inherited(exposure, 'grpc', view, SERVICE_SETTINGS),
    ...exposure.ownServices.backend?.annotations,
    [VERSION]: 'GRPC',
    [HEALTH_PATH]: '/grpc.health.v1.Health/Check',
    [HEALTH_CODES]: '0',
  };
  const type = serviceType({ ...exposure.annotations, ...annotations });
  return {
    ...exposure,
    ownServices: { ...exposure.ownServices, grpc: { type, annotations } },
    providerAnnotations: {
      ...exposure.providerAnnotations,
      [CONDITIONS + service]: grpcConditions(exposure),
    },
  };
}

/** Conditions are keyed by the name of a Service, so those that guard Argo CD's must be repeated for a copy. */
function movedConditions(exposure: Exposure): StringMap {
  const stated = exposure.annotations[CONDITIONS + exposure.backend.service];
  return stated ? { [CONDITIONS + mainTarget(exposure).service]: stated } : {};
}

/** The UI's conditions, and the content type. */
function grpcConditions(exposure: Exposure): string {
  const stated = carrierAnnotations(exposure)[CONDITIONS + mainTarget(exposure).service]?.trim() ?? '';
  const others = /^\[\s*(\{.*\})\s*\]$/s.exec(stated)?.[1];
  return `[${[others, NATIVE_GRPC].filter(Boolean).join(',')}]`;
}

function wrongProtocol(exposure: Exposure, view: ClusterView): Problem | undefined {
  const settings = settingsOf(exposure, view);
  const hop = { tls: settings[PROTOCOL] === 'HTTPS', http2: speaksHttp2(settings) };
  const needed = neededHop(exposure);
  const cure =
    hop.tls === needed.tls
      ? `set ${VERSION}: ${needed.http2 ? 'GRPC' : 'HTTP1'}`
      : `set ${PROTOCOL}: ${needed.tls ? 'HTTPS' : 'HTTP'}`;
  const problem = protocolProblem(exposure, hop, exposure.fields.annotations, cure);
  return adviceUnless(routedService(exposure, view).isSeen, problem);
}

function missingNodePorts(exposure: Exposure, view: ClusterView): Problem | undefined {
  const service = routedService(exposure, view);
  const targetType = settingsOf(exposure, view)[TARGET_TYPE];
  if (!service.isSeen || service.type !== 'ClusterIP' || targetType === 'ip') return undefined;
  const cause = `Service ${service.name} has no node ports for instance targets; set ${TARGET_TYPE}: ip, or make it a NodePort`;
  // Where no type is stated, the controller's default may be ip.
  return adviceUnless(
    targetType !== undefined,
    problemAt(exposure.fields.annotations, 'NotSupported', cause),
  );
}

/** Only advice, since the class's parameters or another Ingress of the group can add a certificate or a redirect. */
function listenerProblem(exposure: Exposure & Exposure<'ingress'>): Problem | undefined {
  const annotations = carrierAnnotations(exposure);
  const { carrier, stated, fields } = exposure;
  if (!hasHttpsListener(annotations) && (carriesGrpc(exposure) || (stated.tls && carrier.tls?.length))) {
    const cure = `set ${CERTIFICATE}, or ${LISTEN_PORTS}: '[{"HTTPS":443}]'`;
    return adviceAt(
      fields.annotations,
      'CertificateUnusable',
      `an ALB reads no Secret, and listens on plain HTTP alone; ${cure}`,
    );
  }
  const servesPlainHttp =
    annotations[LISTEN_PORTS]?.includes('"HTTP"') && !annotations[`${PREFIX}ssl-redirect`];
  if (!servesPlainHttp || !carriesGrpc(exposure)) return undefined;
  const cause = `an ALB takes no gRPC rule on an HTTP listener; remove that listener, or set ${PREFIX}ssl-redirect: "443"`;
  return adviceAt([...fields.annotations, LISTEN_PORTS], 'NotSupported', cause);
}
