// What is built as asked, and will probably not do what the user hopes.
import { CLASS_ANNOTATION, UPSTREAM_FINALIZER } from '../api/names.ts';
import { type Problem, problemAt } from '../api/problem.ts';
import { ARGOCD, INGRESS_CLASS, SERVICE } from '../api/resources.ts';
import { valueAt } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { portsOf } from './backends.ts';
import { ENDPOINTS, NGINX_BACKEND_PROTOCOL, servedPath } from './endpoints.ts';
import { UPSTREAM_TLS_SECRET } from './from-argocd.ts';
import type { Exposure, Intent, Surroundings } from './model.ts';
import { MAKE_INSECURE } from './refusals.ts';

type Check<Subject> = (exposure: Subject, around: Surroundings) => Problem | undefined;

export function warningsOf(parent: KubeObject, intents: Intent[], around: Surroundings): Problem[] {
  const found = intents.flatMap(({ exposure }) => {
    if (!exposure) return [];
    const { carrier } = exposure;
    const ofIngress =
      carrier.kind === 'ingress'
        ? INGRESS_CHECKS.map((check) => check({ ...exposure, carrier }, around))
        : [];
    return [missingService(exposure, around), outsideRootPath(exposure), ...ofIngress];
  });
  return [...found.filter((warning) => warning !== undefined), ...unservedRoutes(parent)];
}

function missingService({ backend, fields }: Exposure, around: Surroundings): Problem | undefined {
  const service = around.find(SERVICE, backend.service);
  if (!around.knows(SERVICE) || portsOf(service).some(({ port }) => port === backend.port)) return undefined;
  if (service) {
    const ports = portsOf(service).map(({ port }) => port);
    const cause = `Service ${backend.service} has no port ${backend.port}, only ${quote(ports)}; add it, or use one of those`;
    return problemAt(fields.backend, 'ServicePortNotFound', cause);
  }
  const cause = `Service ${backend.service} does not exist; install or enable that part of Argo CD`;
  return problemAt(fields.backend, 'ServiceNotFound', cause);
}

function outsideRootPath({ endpoint, path, backend, fields }: Exposure): Problem | undefined {
  const served = servedPath(ENDPOINTS[endpoint], backend.rootPath);
  // Some controllers take `/*` or a regular expression after the prefix.
  const prefix = path.replace(/\/*(\.?[*(].*)?$/, '') || '/';
  if (!ENDPOINTS[endpoint].underRootPath || backend.rootPath === undefined || prefix === served) {
    return undefined;
  }
  const cause = `${quote(path)} is not where the server answers, which is ${quote(served)}`;
  return problemAt(
    fields.path,
    'RootPathMismatch',
    `${cause}; change it, or --rootpath in spec.server.extraCommandArgs`,
  );
}

const missingClass: Check<Exposure<'ingress'>> = (
  { carrier: { className }, annotations, fields },
  around,
) => {
  if (!around.knows(INGRESS_CLASS)) return undefined;
  if (className ? around.find(INGRESS_CLASS, className) : CLASS_ANNOTATION in annotations) return undefined;
  if (!className && around.defaultIngressClasses().length > 0) return undefined;
  const cause = className
    ? `IngressClass ${className} does not exist`
    : 'it is unset, and no IngressClass is the default';
  return problemAt(
    fields.className,
    'IngressClassNotFound',
    `${cause}; name one from "kubectl get ingressclass"`,
  );
};

/** Ingress has no field for the backend's protocol, so each controller has an annotation. */
const wrongProtocol: Check<Exposure<'ingress'>> = ({ backend, endpoint, fields, ...exposure }) => {
  const entries = Object.entries({ ...exposure.initialAnnotations, ...exposure.annotations });
  const speaksTls = entries.some(([key, value]) =>
    /(backend-protocol=(https|grpcs)|(ssl-passthrough|server-ssl)=true|termination=(reencrypt|passthrough))$/i.test(
      `${key}=${value}`,
    ),
  );
  if (speaksTls && !backend.tls) {
    const cause = 'they ask for TLS to a backend that has none; remove that annotation';
    return problemAt(fields.annotations, 'ProtocolMismatch', cause);
  }
  if (speaksTls || !backend.tls || endpoint === 'grpc') return undefined;
  const cause =
    'the server has TLS on and redirects plain HTTP for ever, and nothing here asks for HTTPS to it';
  const ways = `${MAKE_INSECURE}, or add your controller's annotation, such as ${NGINX_BACKEND_PROTOCOL}: HTTPS`;
  return problemAt(fields.annotations, 'RedirectLoop', `${cause}; ${ways}`);
};

const uncoveredHost: Check<Exposure<'ingress'>> = ({ carrier: { tls = [] }, hosts, fields }) => {
  const host = tls.length > 0 ? hosts.find((name) => !hasCertificate(tls, name)) : undefined;
  if (host === undefined) return undefined;
  return problemAt(
    fields.tls,
    'TLSHostMissing',
    `no entry covers the host ${host}; add it to the hosts of one`,
  );
};

const sharedSecret: Check<Exposure<'ingress'>> = ({ carrier: { tls = [] }, annotations, fields }) => {
  const issued = Object.keys(annotations).some((key) => /^cert-manager\.io\/(cluster-)?issuer$/.test(key));
  if (!issued || !tls.some(({ secretName }) => secretName === UPSTREAM_TLS_SECRET)) return undefined;
  const cause = `cert-manager would write to ${UPSTREAM_TLS_SECRET}, which holds the admin password`;
  return problemAt(fields.tls, 'SharedSecret', `${cause}; name a Secret of its own`);
};

const INGRESS_CHECKS = [missingClass, wrongProtocol, uncoveredHost, sharedSecret];

export function hasCertificate(tls: { hosts?: string[] }[], host: string): boolean {
  const wildcard = host.replace(/^[^.]+/, '*');
  return tls.some(({ hosts }) => !hosts?.length || hosts.includes(host) || hosts.includes(wildcard));
}

function unservedRoutes(parent: KubeObject): Problem[] {
  if (parent.kind !== ARGOCD.kind || parent.metadata.finalizers?.includes(UPSTREAM_FINALIZER)) return [];
  const cause =
    'only argocd-operator serves this, and it is not managing the instance; use an ArgoCDExposure with "route: {}"';
  return [ENDPOINTS.server, ENDPOINTS.applicationSetWebhook]
    .map(({ section }) => [...section, 'route', 'enabled'])
    .filter((field) => valueAt(parent, field) === true)
    .map((field) => problemAt(field, 'RouteNotServed', cause));
}
