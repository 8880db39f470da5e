// What is built as asked, and will not, or may not, do what the user hopes.
import type { ParentRef } from '../api/argocd-exposure.ts';
import { CLASS_ANNOTATION } from '../api/names.ts';
import { adviceAt, type Problem, problemAt } from '../api/problem.ts';
import { GATEWAY, INGRESS_CLASS, SERVICE } from '../api/resources.ts';
import { UPSTREAM_TLS_SECRET } from '../exposure/from-argocd.ts';
import { isGatewayRef, listenersOf, mayAdmit, parentName, servesHost } from '../exposure/listeners.ts';
import { type Exposure, isThrough } from '../exposure/model.ts';
import { hasCertificate } from '../exposure/urls.ts';
import { portsOf } from '../instance/backend.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { formatPath, type Path } from '../object/path.ts';
import { quote, truncate } from '../object/text.ts';
import { controllerOf, defaultIngressClasses } from '../providers/registry.ts';
import { pathProblem } from './paths.ts';

export function problemsOf(exposure: Exposure, view: ClusterView): Problem[] {
  return [
    missingService(exposure, view),
    contradictedTls(exposure),
    pathProblem(exposure, view),
    ...(isThrough(exposure, 'ingress')
      ? [missingClass(exposure, view), uncoveredHost(exposure), sharedSecret(exposure)]
      : []),
    ...(isThrough(exposure, 'gateway') ? listenerProblems(exposure, view) : []),
  ].filter((problem) => problem !== undefined);
}

function missingService({ backend, fields }: Exposure, view: ClusterView): Problem | undefined {
  const service = view.find(SERVICE, backend.service);
  if (!view.knows(SERVICE) || portsOf(service).some(({ port }) => port === backend.port)) return undefined;
  if (service) {
    const ports = portsOf(service).map(({ port }) => port);
    const cause = `Service ${backend.service} has no port ${backend.port}, only ${quote(ports)}; add it, or use one of those`;
    return problemAt(fields.backend, 'ServicePortNotFound', cause);
  }
  return problemAt(
    fields.backend,
    'ServiceNotFound',
    `Service ${backend.service} does not exist; install or enable that part of Argo CD`,
  );
}

/** Only a stated `service.tls` can differ from what the server is seen to do. */
function contradictedTls({ backend: { tls, server }, fields }: Exposure): Problem | undefined {
  if (server.insecure !== tls) return undefined;
  const at = [...fields.backend, 'tls'];
  return tls
    ? problemAt(
        at,
        'ProtocolMismatch',
        'it is true, but the backend speaks no TLS; remove it, or set it to false',
      )
    : problemAt(
        at,
        'RedirectLoop',
        'it is false, but the server has TLS on and redirects plain HTTP for ever; remove it, or run the server with --insecure',
      );
}

function missingClass(exposure: Exposure & Exposure<'ingress'>, view: ClusterView): Problem | undefined {
  const {
    carrier: { className },
    annotations,
    fields,
  } = exposure;
  if (!view.knows(INGRESS_CLASS) || controllerOf(exposure, view)?.ignoresIngressClasses) return undefined;
  const cure = 'name one from "kubectl get ingressclass"';
  if (className) {
    if (view.find(INGRESS_CLASS, className)) return undefined;
    return problemAt(
      fields.className,
      'IngressClassNotFound',
      `IngressClass ${className} does not exist; ${cure}`,
    );
  }
  if (CLASS_ANNOTATION in annotations || defaultIngressClasses(view).length > 0) return undefined;
  // Some controllers serve an Ingress that has no class.
  return adviceAt(
    fields.className,
    'IngressClassNotFound',
    `it is unset, and no IngressClass is the default; ${cure}`,
  );
}

/** The controller's default certificate may well cover the host. */
function uncoveredHost({ carrier: { tls = [] }, hosts, fields }: Exposure<'ingress'>): Problem | undefined {
  const host = tls.length > 0 ? hosts.find((name) => !hasCertificate(tls, name)) : undefined;
  if (host === undefined) return undefined;
  return adviceAt(
    fields.tls,
    'TLSHostMissing',
    `no entry covers the host ${host}; add it to the hosts of one`,
  );
}

function sharedSecret({
  carrier: { tls = [] },
  annotations,
  fields,
}: Exposure<'ingress'>): Problem | undefined {
  const issued = Object.keys(annotations).some((key) => /^cert-manager\.io\/(cluster-)?issuer$/.test(key));
  if (!issued || !tls.some(({ secretName }) => secretName === UPSTREAM_TLS_SECRET)) return undefined;
  const cause = `cert-manager would write to ${UPSTREAM_TLS_SECRET}, which holds the admin password`;
  return adviceAt(fields.tls, 'SharedSecret', `${cause}; name a Secret of its own`);
}

/** The parentRefs of the main route or of the redirect, and the listener protocols that it can attach to. */
interface RouteParents {
  field: Path;
  refs: ParentRef[];
  protocols: string[];
}

function listenerProblems(exposure: Exposure<'gateway'>, view: ClusterView): (Problem | undefined)[] {
  const { parentRefs, passthrough, httpRedirect } = exposure.carrier;
  const at = ['spec', 'gateway'];
  const routes: RouteParents[] = [
    { field: [...at, 'parentRefs'], refs: parentRefs, protocols: passthrough ? ['TLS'] : ['HTTPS', 'HTTP'] },
  ];
  if (httpRedirect) {
    routes.push({
      field: [...at, 'httpRedirect', 'parentRefs'],
      refs: httpRedirect.parentRefs,
      protocols: ['HTTP'],
    });
  }
  return routes.flatMap((route) => [
    ...missingListeners(exposure, route, view),
    unservedHost(exposure, route, view),
  ]);
}

/** The routes of a deleted Gateway keep `Accepted=True`, so their status cannot be trusted to tell. */
function missingListeners(
  { parent }: Exposure<'gateway'>,
  { field, refs }: RouteParents,
  view: ClusterView,
): (Problem | undefined)[] {
  return refs.filter(isGatewayRef).map((ref) => {
    const gateway = parentName(ref, parent.metadata.namespace);
    const listeners = listenersOf(ref, view);
    if (!listeners && view.knows(GATEWAY, ref.namespace)) {
      return problemAt(field, 'GatewayNotFound', `${gateway} does not exist; create it, or correct the name`);
    }
    if (listeners?.length !== 0) return undefined;
    const wanted = [ref.sectionName && `named ${ref.sectionName}`, ref.port && `on port ${ref.port}`].filter(
      Boolean,
    );
    const others = listenersOf({ ...ref, sectionName: undefined, port: undefined }, view) ?? [];
    const choice = others.map(({ name, protocol, port }) => `${name} (${protocol} on ${port})`).join(', ');
    const cause = [`${gateway} has no listener`, ...wanted].join(' ');
    return problemAt(field, 'ListenerNotFound', `${cause}; name one of ${truncate(choice, 500)}`);
  });
}

/** A gateway accepts a route if it serves any one of its hosts, and says nothing of the rest. */
function unservedHost(
  { hosts, fields, parent }: Exposure<'gateway'>,
  { field, refs, protocols }: RouteParents,
  view: ClusterView,
): Problem | undefined {
  const selected = refs.map((ref) => listenersOf(ref, view) ?? []);
  if (selected.some((listeners) => listeners.length === 0)) return undefined;
  const usable = refs.flatMap((ref, index) =>
    (selected[index] ?? []).filter(
      (listener) =>
        protocols.includes(listener.protocol) && mayAdmit(listener, ref, parent.metadata.namespace),
    ),
  );
  // With no usable listener the gateway refuses the whole route, and gives the cause itself.
  const listeners = usable.length > 0 ? usable : selected.flat();
  const host = hosts.find((name) => !listeners.some((listener) => servesHost(listener, name)));
  if (host === undefined) return undefined;
  const cause = `no listener of ${formatPath(field)} that can take the route has a hostname that covers ${host}`;
  return problemAt(fields.hosts, 'ListenerNotFound', `${cause}; add one that does, or remove the host`);
}
