// An exposure's endpoint, URL and address, read from the children that are serving and not from its spec.
import type { EndpointName } from '../../api/argocd-exposure.ts';
import type { ExposureStatus } from '../../api/exposure-status.ts';
import { GATEWAY } from '../../api/resources.ts';
import { ENDPOINTS } from '../../exposure/endpoints.ts';
import type { ClusterView } from '../../instance/cluster-view.ts';
import { isAccepted, kindOf, servedBy } from '../../kinds/all.ts';
import type { ServedPath } from '../../kinds/child-kind.ts';
import { redirectPortOf } from '../../kinds/http-route.ts';
import { listAt, textAt } from '../../object/path.ts';
import type { KubeObject } from '../../object/types.ts';
import type { Findings } from './status.ts';

const USUAL_PORTS = { http: 80, https: 443 };

export function describeLive(
  parent: KubeObject,
  findings: Findings,
  view: ClusterView,
): Pick<ExposureStatus, 'endpoint' | 'url' | 'address'> {
  const { intents, problems, current, former } = findings;
  const asked = (textAt(parent, ['spec', 'endpoint']) ?? 'server') as EndpointName;
  // A former child that still exists is the one that users reach. Of several, it is one that was accepted.
  const serving = [...former.filter(isAccepted), ...former, ...current].filter(
    (child) => servedBy(child).length > 0,
  );
  const [main] = serving;
  const [path] = main ? servedBy(main) : [];
  if (!main || !path) return { endpoint: asked, url: undefined, address: undefined };

  const [intent] = intents;
  const isAsAsked = current.includes(main) && problems.length === 0;
  const exposure = current.includes(main) && intent?.is === 'exposed' ? intent.exposure : undefined;
  // Where the whole host is routed, the UI is still under the server's root path.
  const rootPath = exposure?.endpoint === 'server' ? exposure.backend.server.rootPath : undefined;
  return {
    endpoint: isAsAsked
      ? asked
      : endpointAt(path, [textAt(parent.status, ['endpoint']) as EndpointName | undefined, asked]),
    url: path.host
      ? urlOf(main, { ...path, path: path.path || (rootPath ?? '') }, [...former, ...current], view)
      : undefined,
    address: serving.map((child) => kindOf(child).traffic?.address(child, view)).find(Boolean),
  };
}

/** The first of `candidates` that a live path can be. An Ingress does not show whether it is meant for gRPC. */
function endpointAt(
  { path, protocol, isExact }: ServedPath,
  candidates: (EndpointName | undefined)[],
): EndpointName {
  if (protocol === 'grpc') return 'grpc';
  const isWebhook = isExact || path.endsWith(ENDPOINTS.webhook.path);
  return (
    candidates.find((name) => name && Boolean(ENDPOINTS[name].isWebhook) === isWebhook) ??
    (isWebhook ? 'webhook' : 'server')
  );
}

function urlOf(
  main: KubeObject,
  { host, path }: ServedPath,
  children: KubeObject[],
  view: ClusterView,
): string {
  const { scheme = 'https', port: listening } = kindOf(main).traffic?.origin(main, host, view) ?? {};
  const isBehindGateway = kindOf(main).type.group === GATEWAY.group;
  const port =
    (isBehindGateway && scheme === 'https' ? redirectedPort(host, children) : undefined) ?? listening;
  return `${scheme}://${host}${port && port !== USUAL_PORTS[scheme] ? `:${port}` : ''}${path}`;
}

/** The port to which a redirect sends a host's users, if there is one. */
function redirectedPort(host: string, children: KubeObject[]): number | undefined {
  return children
    .filter((child) => listAt(child, ['spec', 'hostnames']).includes(host))
    .map(redirectPortOf)
    .find(Boolean);
}
