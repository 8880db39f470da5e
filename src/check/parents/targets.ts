// From a parent to the URLs that it asks for.
import type { ExposureSpec } from '../../api/argocd-exposure.ts';
import { isRouteEnabled } from '../../api/argocd.ts';
import { ARGOCD, ROUTE } from '../../api/resources.ts';
import type { Intent } from '../../evaluate/evaluate.ts';
import { ENDPOINTS, servedPath } from '../../exposure/endpoints.ts';
import type { Exposure } from '../../exposure/model.ts';
import { isPrefixOf, literalPrefix } from '../../exposure/urls.ts';
import type { ClusterView } from '../../instance/cluster-view.ts';
import { ingressName } from '../../instance/upstream-names.ts';
import { servedBy } from '../../kinds/all.ts';
import { groupBy } from '../../object/group.ts';
import { textAt } from '../../object/path.ts';
import { quote } from '../../object/text.ts';
import { isOfType, type KubeObject } from '../../object/types.ts';
import { type Hints, isWebhook, type Plan, type Target, targetOfUrl, withPath } from '../target.ts';
import { plainHttpOf } from './plain-http.ts';
import { evaluateWithStatus } from './readiness.ts';

type Exposed = Extract<Intent, { is: 'exposed' }>;

/** What one part of a parent asks for, for all of its hosts. */
interface Part {
  hosts: string[];
  at(host: string): Target;
}

export function planOf(parent: KubeObject, view: ClusterView): Plan {
  const { kind, metadata } = parent;
  const ref = { kind, namespace: metadata.namespace ?? '', name: metadata.name };
  const plan: Plan = { targets: [], unchecked: [] };

  function add(part: Part | undefined, notReady?: string): void {
    if (!part?.hosts.length) {
      const cause = notReady ?? 'its host is not known, as it has no status yet; is the operator running?';
      plan.unchecked.push({ parent: ref, result: notReady ? 'fail' : 'error', cause });
      return;
    }
    for (const host of part.hosts) {
      if (host.startsWith('*')) {
        const cause = `${host} is a wildcard; try one of its names with --url`;
        plan.unchecked.push({ parent: ref, result: notReady ? 'fail' : 'skip', cause: notReady ?? cause });
      } else if (URL.parse(`https://${host}`)?.hostname !== host.toLowerCase()) {
        // Kubernetes accepts such names as `cd.1`, which a URL parser takes for a malformed IP address.
        const cause = notReady ?? `${quote(host)} cannot be the host of a URL; choose another`;
        plan.unchecked.push({ parent: ref, result: 'fail', cause });
      } else {
        const target = part.at(host);
        plan.targets.push({ ...target, hints: { ...target.hints, parent: ref, notReady } });
      }
    }
  }

  for (const { intent, notReady } of evaluateWithStatus(parent, view)) {
    if (intent.is === 'exposed') add(asEvaluated(intent, view), notReady);
    if (intent.is === 'refused') add(asReported(parent, view), notReady);
  }
  if (isOfType(parent, ARGOCD) && isRouteEnabled(parent, ENDPOINTS.server.section)) {
    const route = upstreamRoute(parent, view);
    const cause =
      'the host of its server Route is not known; is argocd-operator running, and are Routes served?';
    // argocd-operator ignores the block in a cluster without Routes.
    if (route) add(route);
    else plan.unchecked.push({ parent: ref, result: view.knows(ROUTE) ? 'error' : 'skip', cause });
  }
  return plan;
}

/** A webhook is alone on its host unless some parent puts more of Argo CD there, at the same address. */
export function allowSharedHosts(targets: Target[], neighbours: Target[]): Target[] {
  const servers = groupBy(
    neighbours.filter(({ endpoint, isPathsOnly }) => !isWebhook(endpoint) && !isPathsOnly),
    ({ url }) => url.hostname,
  );
  const isShared = ({ url, hints: { address } }: Target): boolean =>
    (servers.get(url.hostname) ?? []).some(({ hints }) => !address || (hints.address ?? address) === address);
  return targets.map((target) =>
    target.webhookOnly && isShared(target) ? { ...target, webhookOnly: undefined } : target,
  );
}

function asEvaluated(intent: Exposed, view: ClusterView): Part | undefined {
  const { exposure } = intent;
  const { parent, endpoint, carrier, stated } = exposure;
  const main = intent.children.find(({ object }) => servedBy(object).length > 0);
  const traffic = main?.kind.traffic;
  if (!main || !traffic) return undefined;

  // Where the parent names no host or TLS, the live child's counts: a router or a person may have set it.
  const live = view.find(main.kind.type, main.object.metadata.name);
  const reported = reportedUrl(parent);
  const found = live ? servedBy(live).map(({ host }) => host) : [reported?.hostname];
  const liveHosts = [...new Set(found)].filter((host): host is string => Boolean(host));
  const source = carrier.kind === 'ingress' && !stated.tls ? (live ?? main.object) : main.object;
  const { path, isPathsOnly } = pathOf(intent);

  function originOf(host: string): URL {
    const { scheme = 'https', port } = traffic?.origin(source, host, view) ?? {};
    if (carrier.kind !== 'gateway') return new URL(`${scheme}://${host}`);
    // The operator can see Gateways that this user cannot.
    if (port === undefined && reported) return Object.assign(new URL(reported), { hostname: host });
    return new URL(`${scheme}://${host}:${carrier.httpRedirect?.port ?? port ?? ''}`);
  }

  return {
    hosts: stated.hosts || liveHosts.length === 0 ? exposure.hosts : liveHosts,
    at(host) {
      const url = withPath(originOf(host), path);
      const match = servedBy(main.object).every(({ isExact }) => isExact) ? 'exact' : 'prefix';
      return {
        url,
        endpoint,
        grpc: exposure.grpc,
        isPathsOnly,
        plainHttp: plainHttpOf(url, carrier.kind === 'ingress' ? {} : { [carrier.kind]: carrier }, view),
        extraPaths: [...(isPathsOnly ? [path] : []), ...exposure.extraPaths].map(literalPrefix),
        webhookOnly: isWebhook(endpoint) ? match : undefined,
        hints: hintsOf(exposure, traffic.address(live ?? main.object, view)),
      };
    },
  };
}

function pathOf({ exposure, problems }: Exposed): { path: string; isPathsOnly?: boolean } {
  const { parent, endpoint, backend, stated } = exposure;
  const { rootPath, baseHref } = backend.server;
  const asked = literalPrefix(exposure.path);
  if (rootPath === undefined && !stated.path) return { path: reportedPath(parent, endpoint) };

  // A route may be wider than the path at which the server answers.
  const served = literalPrefix(servedPath(ENDPOINTS[endpoint], rootPath));
  if (isPrefixOf(asked, served)) return { path: served };
  // A route may also be narrower on purpose, such as one for `/api/badge`.
  const isMeant = rootPath !== undefined && problems.every(({ reason }) => reason !== 'RootPathMismatch');
  return { path: asked, isPathsOnly: endpoint === 'server' && asked !== baseHref && isMeant };
}

function hintsOf({ parent, carrier, backend }: Exposure, address: string | undefined): Hints {
  return {
    carrier: carrier.kind,
    hasArgoCD: isOfType(parent, ARGOCD) || textAt(parent, ['spec', 'argocd']) !== undefined,
    service: backend.service,
    serverTls: backend.tls,
    backendTlsHostname: carrier.kind === 'gateway' && backend.tls ? carrier.backendTLS?.hostname : undefined,
    address: address ?? textAt(parent.status, ['address']),
  };
}

/** For an exposure that cannot be evaluated: it is refused, or this user may not read what it depends on. */
function asReported(parent: KubeObject, view: ClusterView): Part | undefined {
  const reported = reportedUrl(parent);
  if (!reported) return undefined;
  const spec = parent.spec as ExposureSpec;
  const { endpoint = 'server', gateway, route, ingress } = spec;
  const hints: Hints = {
    carrier: (['gateway', 'route', 'ingress'] as const).find((kind) => spec[kind]),
    hasArgoCD: spec.argocd !== undefined,
    service: spec.service?.name,
    serverTls: spec.service?.tls,
    backendTlsHostname: gateway?.backendTLS?.hostname,
    address: textAt(parent.status, ['address']),
  };
  // Whether an Ingress can match exactly depends on its controller.
  const match = (gateway ?? ingress?.pathType === 'Exact') ? 'exact' : 'prefix';
  return {
    hosts: spec.hosts ?? [reported.hostname],
    at(hostname) {
      const origin = Object.assign(new URL(reported), { hostname });
      const url = withPath(origin, literalPrefix(spec.path ?? '') || reportedPath(parent, endpoint));
      return {
        url,
        endpoint,
        grpc: spec.grpc ?? false,
        plainHttp: plainHttpOf(url, { gateway, route }, view),
        extraPaths: (spec.extraPaths ?? []).map(literalPrefix),
        webhookOnly: isWebhook(endpoint) ? match : undefined,
        hints,
      };
    },
  };
}

/** argocd-operator writes the Route of an ArgoCD's own `route` block, and users want it checked all the same. */
function upstreamRoute(parent: KubeObject, view: ClusterView): Part | undefined {
  const route = view.find(ROUTE, ingressName(parent.metadata.name, 'server', view));
  const [served] = route ? servedBy(route) : [];
  // For a user who may not read Routes. argocd-operator lists several hosts with commas.
  const host = served?.host ?? textAt(parent.status, ['host'])?.split(',')[0];
  const url = URL.parse(`https://${host ?? ''}`);
  if (!url) return undefined;
  const path = served?.path ?? textAt(parent, [...ENDPOINTS.server.section, 'route', 'path']) ?? '';
  return {
    hosts: [url.hostname],
    at: () => ({ ...targetOfUrl(withPath(url, path)), hints: { hasArgoCD: true } }),
  };
}

function reportedUrl(parent: KubeObject): URL | undefined {
  return URL.parse(textAt(parent.status, ['url']) ?? '') ?? undefined;
}

/** The endpoint's path by the status, which may still be about the whole server. */
function reportedPath(parent: KubeObject, endpoint: Target['endpoint']): string {
  const path = literalPrefix(reportedUrl(parent)?.pathname ?? '');
  const live = textAt(parent.status, ['endpoint']);
  if (live === endpoint && path) return path;
  return literalPrefix(servedPath(ENDPOINTS[endpoint], live === 'server' ? path : ''));
}
