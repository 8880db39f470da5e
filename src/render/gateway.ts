// Today's defaults are written out, so the output stays quiet under any GitOps tool that it is handed to.
import type { GatewaySettings, ParentRef } from '../api/argocd-exposure.ts';
import { BACKEND_TLS_POLICY, GATEWAY, GRPC_ROUTE, HTTP_ROUTE, SERVICE, TLS_ROUTE } from '../api/resources.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import type { Backend, Exposure } from '../exposure/model.ts';
import { listAt, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { type Child, type ChildKind, derivedName, type Renderer, targetOf } from './child.ts';

const H2C_PORT = 80;

function routeTargets(route: KubeObject): string[] {
  const references = listAt(route, ['spec', 'rules']).flatMap((rule) => listAt(rule, ['backendRefs']));
  return references.map((reference) => targetOf(reference, route));
}

const httpRouteKind: ChildKind = { type: HTTP_ROUTE, targets: routeTargets };
const grpcRouteKind: ChildKind = { type: GRPC_ROUTE, targets: routeTargets };
const tlsRouteKind: ChildKind = { type: TLS_ROUTE, targets: routeTargets };
const policyKind: ChildKind = {
  type: BACKEND_TLS_POLICY,
  targets: (policy) => listAt(policy, ['spec', 'targetRefs']).map((reference) => targetOf(reference, policy)),
};
const serviceKind: ChildKind = {
  type: SERVICE,
  targets: (service) => {
    const selector = Object.entries(valueAt(service, ['spec', 'selector']) ?? {});
    return [
      `pods with ${selector
        .map((label) => label.join('='))
        .sort()
        .join(',')}`,
    ];
  },
};

export const gatewayKinds = [httpRouteKind, grpcRouteKind, tlsRouteKind, policyKind, serviceKind];

export const renderGateway: Renderer<'gateway'> = (exposure) => {
  const { carrier, backend } = exposure;
  return [
    ...routeChildren(exposure),
    ...(carrier.httpRedirect ? [redirect(exposure, carrier.httpRedirect.parentRefs)] : []),
    ...(carrier.backendTLS && backend.tls ? [policy(exposure, carrier.backendTLS)] : []),
  ];
};

function routeChildren(exposure: Exposure<'gateway'>): Child[] {
  const { name, hosts, carrier, backend } = exposure;
  const route = (kind: ChildKind, rule: object): Child => ({
    kind,
    name,
    spec: routeSpec(carrier.parentRefs, hosts, rule),
  });

  if (carrier.passthrough) return [route(tlsRouteKind, { backendRefs: backendRefs(backend) })];
  if (exposure.endpoint !== 'grpc') {
    const { request, backendRequest } = carrier.timeouts ?? {};
    const timeouts = (request ?? backendRequest) ? { request, backendRequest } : undefined;
    return [
      route(httpRouteKind, {
        matches: matches(exposure),
        filters: undefined,
        backendRefs: backendRefs(backend),
        timeouts,
      }),
    ];
  }
  if (backend.tls) return [route(grpcRouteKind, { backendRefs: backendRefs(backend) })];

  // The UI needs HTTP/1.1 on the server's own Service, so cleartext HTTP/2 gets a Service to itself.
  const service = derivedName(name, 'h2c');
  const port = {
    name: 'grpc',
    protocol: 'TCP',
    appProtocol: 'kubernetes.io/h2c',
    port: H2C_PORT,
    targetPort: backend.pods?.targetPort,
  };
  return [
    route(grpcRouteKind, { backendRefs: backendRefs({ service, port: H2C_PORT }) }),
    {
      kind: serviceKind,
      name: service,
      spec: { type: 'ClusterIP', selector: backend.pods?.selector, ports: [port] },
    },
  ];
}

function redirect(exposure: Exposure<'gateway'>, parentRefs: ParentRef[]): Child {
  const filters = [{ type: 'RequestRedirect', requestRedirect: { scheme: 'https', statusCode: 301 } }];
  const rule = { matches: matches(exposure), filters, backendRefs: undefined, timeouts: undefined };
  return {
    kind: httpRouteKind,
    name: derivedName(exposure.name, 'redirect'),
    spec: routeSpec(parentRefs, exposure.hosts, rule),
  };
}

function policy({ name, backend }: Exposure, settings: NonNullable<GatewaySettings['backendTLS']>): Child {
  const validation = {
    hostname: settings.hostname,
    caCertificateRefs: settings.caCertificateRefs?.map((ca) => ({
      group: '',
      kind: ca.kind ?? 'ConfigMap',
      name: ca.name,
    })),
    wellKnownCACertificates: settings.wellKnownCACertificates,
  };
  const target = { group: '', kind: 'Service', name: backend.service, sectionName: backend.portName };
  return { kind: policyKind, name, spec: { targetRefs: [target], validation } };
}

function routeSpec(parents: ParentRef[], hostnames: string[], rule: object): object {
  const parentRefs = parents.map(
    ({ group = GATEWAY.group, kind = GATEWAY.kind, namespace, name, sectionName, port }) => {
      return { group, kind, namespace, name, sectionName, port };
    },
  );
  return { parentRefs, hostnames, rules: [rule] };
}

function matches({ endpoint, path }: Exposure): object[] {
  // A webhook is one URL. Nothing below it should become public with it.
  return [{ path: { type: ENDPOINTS[endpoint].path === '/' ? 'PathPrefix' : 'Exact', value: path } }];
}

function backendRefs({ service, port }: Pick<Backend, 'service' | 'port'>): object[] {
  return [{ group: '', kind: 'Service', name: service, port, weight: 1 }];
}
