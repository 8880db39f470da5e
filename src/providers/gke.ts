// GKE's own Ingress controller. Its gateways need nothing from a provider.
import { CLASS_ANNOTATION } from '../api/names.ts';
import { type Problem, problemAt } from '../api/problem.ts';
import { carrierAnnotations, type Exposure, isThrough } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { textAt, valueAt } from '../object/path.ts';
import type { StringMap } from '../object/types.ts';
import { rulesUnder } from './annotations.ts';
import {
  inherited,
  lacksNodePorts,
  type RoutedService,
  routedService,
  withOwnService,
} from './backend-service.ts';
import { missingGlob } from './glob-paths.ts';
import { adviceUnless, MAKE_INSECURE, protocolProblem } from './protocol.ts';
import type { Provider } from './provider.ts';

const CLASSES = ['gce', 'gce-internal', 'gce-regional-external'];
const CERTIFICATES = ['networking.gke.io/managed-certificates', 'ingress.gcp.kubernetes.io/pre-shared-cert'];
const NEG = 'cloud.google.com/neg';
const APP_PROTOCOLS = 'cloud.google.com/app-protocols';
const BACKEND_CONFIG = /^(beta\.)?cloud\.google\.com\/backend-config$/;
const BACKEND_SETTINGS =
  /^((beta\.)?cloud\.google\.com|service\.alpha\.kubernetes\.io)\/(backend-config|app-protocols)$/;

const ANNOTATION_RULES = [
  ...rulesUnder(
    ['kubernetes.io/'],
    [
      ['ingress\\.class', 'privateNetwork', /^gce-internal$/],
      ['ingress\\.(global|regional)-static-ip-name', 'loadBalancer'],
    ],
  ),
  ...rulesUnder(
    ['networking.gke.io/', 'ingress.gcp.kubernetes.io/', 'ingress.kubernetes.io/'],
    [
      ['managed-certificates|pre-shared-cert', 'certificate'],
      ['v1beta1\\.FrontendConfig', 'tlsPolicy'],
      [
        'backends|(https-)?(forwarding-rule|target-proxy)|(redirect-)?url-map|ssl-cert|static-ip',
        'controllerState',
      ],
    ],
  ),
];

export const gke: Provider = {
  name: 'gke',
  controllers: ['k8s.io/ingress-gce'],
  classNames: CLASSES,
  ignoresIngressClasses: true,
  // A BackendConfig may turn on IAP or Cloud Armor.
  serviceAccessControl: BACKEND_CONFIG,
  exactPaths: 'all',
  annotationRules: ANNOTATION_RULES,
  serviceAnnotations: new RegExp(`^${NEG}$|${BACKEND_SETTINGS.source}`),
  readIngress: (annotations) => ({ endsTls: hasGoogleCertificate(annotations) }),

  decorate(asked, view) {
    if (!isThrough(asked, 'ingress')) return asked;
    const exposure = withClassAnnotation(asked);
    const service = routedService(exposure, view);
    const needsNeg = lacksNodePorts(service, view) && !hasNeg(service);
    if (!needsNeg && !service.isOwn) return exposure;
    const annotations = {
      ...backendSettings(exposure, view),
      ...(needsNeg && { [NEG]: '{"ingress":true}' }),
    };
    return withOwnService(exposure, 'backend', { annotations });
  },

  validate(exposure, view) {
    if (!isThrough(exposure, 'ingress')) return [];
    return [
      ignoredClass(exposure),
      missingGlob(exposure),
      wrongProtocol(exposure, view),
      unreachableService(exposure, view),
      missingCertificate(exposure),
    ];
  },
};

function hasGoogleCertificate(annotations: StringMap): boolean {
  return CERTIFICATES.some((key) => annotations[key]);
}

function hasNeg({ annotations }: RoutedService): boolean {
  return valueAt(jsonIn(annotations[NEG]), ['ingress']) === true;
}

/** A BackendConfig may be given for one port by its name or number, and the copy's port can have others. */
function backendSettings(exposure: Exposure, view: ClusterView): StringMap {
  const { portName = '', port } = exposure.backend;
  const settings = inherited(exposure, 'backend', view, BACKEND_SETTINGS);
  for (const [key, value] of Object.entries(settings)) {
    const configs = BACKEND_CONFIG.test(key) ? jsonIn(value) : undefined;
    const forPort = textAt(configs, ['ports', portName]) ?? textAt(configs, ['ports', String(port)]);
    if (forPort) settings[key] = JSON.stringify({ default: forPort });
  }
  return settings;
}

/** Nothing, for a malformed annotation. GKE reports that itself. */
function jsonIn(annotation = ''): unknown {
  try {
    return JSON.parse(annotation);
  } catch {
    return undefined;
  }
}

function withClassAnnotation(exposure: Exposure & Exposure<'ingress'>): Exposure {
  const { className = '', ...carrier } = exposure.carrier;
  if (!CLASSES.includes(className) || CLASS_ANNOTATION in exposure.annotations) return exposure;
  return { ...exposure, carrier, providerAnnotations: { [CLASS_ANNOTATION]: className } };
}

function ignoredClass(exposure: Exposure & Exposure<'ingress'>): Problem | undefined {
  const { className } = exposure.carrier;
  if (!className || CLASS_ANNOTATION in carrierAnnotations(exposure)) return undefined;
  const cure = `remove it, and set the annotation ${CLASS_ANNOTATION}: ${CLASSES.includes(className) ? className : 'gce'}`;
  return problemAt(
    exposure.fields.className,
    'IngressClassNotFound',
    `GKE ignores an Ingress that has only this field; ${cure}`,
  );
}

function wrongProtocol(exposure: Exposure, view: ClusterView): Problem | undefined {
  const { annotations, portName, name, isSeen } = routedService(exposure, view);
  const protocols = annotations[APP_PROTOCOLS] ?? annotations['service.alpha.kubernetes.io/app-protocols'];
  const protocol = textAt(jsonIn(protocols), [portName ?? '']);
  const hop = { tls: protocol === 'HTTPS' || protocol === 'HTTP2', http2: protocol === 'HTTP2' };
  const forHttp = hop.tls ? `correct ${APP_PROTOCOLS} on Service ${name}` : MAKE_INSECURE;
  const cure = exposure.endpoint === 'grpc' ? `use "argocd --grpc-web" on the UI's host` : forHttp;
  return adviceUnless(isSeen, protocolProblem(exposure, hop, exposure.fields.backend, cure));
}

function unreachableService(exposure: Exposure, view: ClusterView): Problem | undefined {
  const service = routedService(exposure, view);
  if (!service.isSeen || service.type !== 'ClusterIP' || hasNeg(service)) return undefined;
  const cure = `annotate it with ${NEG}: '{"ingress":true}', or make it a NodePort`;
  return problemAt(
    exposure.fields.backend,
    'NotSupported',
    `the load balancer cannot reach Service ${service.name}; ${cure}`,
  );
}

function missingCertificate(exposure: Exposure & Exposure<'ingress'>): Problem | undefined {
  const { tls = [] } = exposure.carrier;
  if (tls.every(({ secretName }) => secretName) || hasGoogleCertificate(carrierAnnotations(exposure))) {
    return undefined;
  }
  const cure = `name a Secret, or remove it and set the annotation ${CERTIFICATES.join(' or ')}`;
  return problemAt(exposure.fields.tls, 'CertificateUnusable', `GKE has no default certificate; ${cure}`);
}
