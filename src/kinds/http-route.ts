import { HTTP_ROUTE } from '../api/resources.ts';
import { derivedName, grpcTarget, mainTarget, type ServiceTarget } from '../exposure/child-names.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { type Exposure, isThrough } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { groupBy } from '../object/group.ts';
import { valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Child, ChildKind } from './child-kind.ts';
import { backendRefs, gatewayRouteKind, originOf, routeSpec } from './gateway-route.ts';

type GatewayExposure = Exposure & Exposure<'gateway'>;

const HTTPS_PORT = 443;

/** gRPC-Web has a longer content type, and stays with the UI. */
const NATIVE_GRPC = [{ type: 'Exact', name: 'Content-Type', value: 'application/grpc' }];

export const httpRouteKind: ChildKind = {
  ...gatewayRouteKind('http'),
  type: HTTP_ROUTE,
  render(exposure, view) {
    if (!isThrough(exposure, 'gateway') || exposure.endpoint === 'grpc') return [];
    return [
      ...(exposure.carrier.passthrough ? [] : [mainRoute(exposure)]),
      ...redirectRoutes(exposure, view),
    ];
  },
};

function mainRoute(exposure: GatewayExposure): Child {
  const { name, hosts, path, extraPaths, carrier } = exposure;
  const { request, backendRequest } = carrier.timeouts ?? {};
  const rule = (match: object, target: ServiceTarget): object => ({
    matches: [match],
    filters: carrier.filters?.length ? carrier.filters : undefined,
    backendRefs: backendRefs(target),
    timeouts: (request ?? backendRequest) ? { request, backendRequest } : undefined,
  });
  const grpc = grpcTarget(exposure);
  const rules = [
    ...[path, ...extraPaths].map((each) => rule(matchOf(exposure, each), mainTarget(exposure))),
    ...(grpc ? [rule(matchOf(exposure, path, NATIVE_GRPC), grpc)] : []),
  ];
  return { name, spec: routeSpec(carrier.parentRefs, hosts, rules) };
}

/** A route's hosts share its rules, so hosts whose listeners have different ports need a redirect each. */
function redirectRoutes(exposure: GatewayExposure, view: ClusterView): Child[] {
  const { name, hosts, path, extraPaths, carrier } = exposure;
  const { httpRedirect, parentRefs, passthrough } = carrier;
  if (!httpRedirect) return [];
  const portOf = (host: string): number => {
    const { scheme, port } = originOf(parentRefs, host, passthrough ? 'tls' : 'http', view);
    return httpRedirect.port ?? (scheme === 'https' ? port : undefined) ?? HTTPS_PORT;
  };
  const hostsByPort = groupBy(hosts, portOf);
  const plainName = derivedName(name, 'redirect');
  // The plain name stays with its port, or reordering the hosts would make two live routes trade them.
  const livePort = hostsByPort.size > 1 ? redirectPortOf(view.find(HTTP_ROUTE, plainName)) : undefined;
  const [plainPort] = livePort !== undefined && hostsByPort.has(livePort) ? [livePort] : hostsByPort.keys();
  return [...hostsByPort].map(([port, hostnames]) => {
    // A redirect with no port goes to 443, whatever the listener's port is.
    const requestRedirect = {
      scheme: 'https',
      port: port === HTTPS_PORT ? undefined : port,
      statusCode: 301,
    };
    const rules = [path, ...extraPaths].map((each) => ({
      matches: [matchOf(exposure, each)],
      filters: [{ type: 'RequestRedirect', requestRedirect }],
      backendRefs: undefined,
      timeouts: undefined,
    }));
    return {
      name: port === plainPort ? plainName : derivedName(name, `redirect-${port}`),
      spec: routeSpec(httpRedirect.parentRefs, hostnames, rules),
    };
  });
}

/** The port to which a route redirects, if it is a redirect. */
export function redirectPortOf(route: KubeObject | undefined): number | undefined {
  const redirect = valueAt(route, ['spec', 'rules', 0, 'filters', 0, 'requestRedirect']);
  return redirect ? Number(valueAt(redirect, ['port']) ?? HTTPS_PORT) : undefined;
}

function matchOf({ endpoint }: Exposure, value: string, headers?: object[]): object {
  return { path: { type: ENDPOINTS[endpoint].isWebhook ? 'Exact' : 'PathPrefix', value }, headers };
}
