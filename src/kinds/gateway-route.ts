// What HTTPRoute, GRPCRoute and TLSRoute have in common.
// Today's defaults are written out, so the output stays quiet under any GitOps tool that it is handed to.
import type { ParentRef } from '../api/argocd-exposure.ts';
import { type ConditionValue, currentConditions, pending, quoteCondition } from '../api/conditions.ts';
import { GATEWAY } from '../api/resources.ts';
import type { ServiceTarget } from '../exposure/child-names.ts';
import { gatewayOf, listenersOf, parentName, servesHost } from '../exposure/listeners.ts';
import type { Carrier } from '../exposure/model.ts';
import { literalPrefix } from '../exposure/urls.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { listAt, textAt, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { publicPortOf } from '../providers/registry.ts';
import { type ChildKind, type ServedPath, type Setting, targetOf, type Traffic } from './child-kind.ts';

type Protocol = ServedPath['protocol'];

const ROUTE_SETTINGS: Setting[] = [
  { field: 'spec.parentRefs', parentField: ['spec', 'gateway', 'parentRefs'], isStated: true },
  { field: 'spec.rules.filters', parentField: ['spec', 'gateway', 'filters'], isStated: true },
  { field: 'spec.rules.timeouts', parentField: ['spec', 'gateway', 'timeouts'], isStated: true },
];

function redirectSettings(carrier: Carrier): Setting[] {
  const at = ['spec', 'gateway', 'httpRedirect'];
  return [
    { field: 'spec.parentRefs', parentField: [...at, 'parentRefs'], isStated: true },
    {
      field: 'spec.rules.filters.requestRedirect.port',
      parentField: [...at, 'port'],
      isStated: valueAt(carrier, ['httpRedirect', 'port']) !== undefined,
    },
  ];
}

export function gatewayRouteKind(protocol: Protocol): Omit<ChildKind, 'type' | 'render'> {
  const pathsOfRule = (rule: unknown, host: string): ServedPath[] => {
    const matches = protocol === 'http' ? listAt(rule, ['matches']) : [];
    return (matches.length > 0 ? matches : [{}]).map((match) => ({
      host,
      path: literalPrefix(textAt(match, ['path', 'value']) ?? ''),
      isExact: textAt(match, ['path', 'type']) === 'Exact',
      protocol,
      service: textAt(rule, ['backendRefs', 0, 'name']),
    }));
  };
  const traffic: Traffic = {
    paths(route) {
      const hosts = listAt(route, ['spec', 'hostnames']) as string[];
      return (hosts.length > 0 ? hosts : ['']).flatMap((host) =>
        rulesOf(route).flatMap((rule) => pathsOfRule(rule, host)),
      );
    },
    narrow: (route, kept) => ({
      hostnames: [...new Set(kept.map(({ host }) => host))],
      rules: rulesOf(route).filter((rule) =>
        pathsOfRule(rule, '').every(({ path }) => kept.some((it) => it.path === path)),
      ),
    }),
    attachments: (route, view) =>
      parentRefsOf(route).map((ref) => ({
        to: parentName(ref, route.metadata.namespace),
        sectionName: ref.sectionName,
        port: ref.port ?? (ref.sectionName ? listenersOf(ref, view)?.[0]?.port : undefined),
      })),
    origin: (route, host, view) => originOf(parentRefsOf(route), host, protocol, view),
    address: (route, view) =>
      parentRefsOf(route)
        .map((ref) => textAt(gatewayOf(ref, view), ['status', 'addresses', 0, 'value']))
        .find(Boolean),
  };
  return {
    targets: (route) =>
      rulesOf(route).flatMap((rule) =>
        listAt(rule, ['backendRefs']).map((reference) => targetOf(reference, route)),
      ),
    readiness,
    traffic,
    fields: {
      derived: ['group', 'kind', 'namespace', 'name', 'port', 'weight'].map(
        (field) => `spec.rules.backendRefs.${field}`,
      ),
      restrictive: { 'spec.rules.matches.path.type': 'Exact' },
      verbatim: ['spec.rules.filters'],
      defaults: {
        'spec.rules.filters.requestMirror.backendRef.group': '',
        'spec.rules.filters.requestMirror.backendRef.kind': 'Service',
        'spec.rules.filters.requestMirror.fraction.denominator': 100,
        'spec.rules.filters.externalAuth.backendRef.group': '',
        'spec.rules.filters.externalAuth.backendRef.kind': 'Service',
        'spec.rules.filters.cors.maxAge': 5,
        // No server fills this in, but for HTTPS it means the same as no port.
        'spec.rules.filters.requestRedirect.port': 443,
      },
    },
    settings: ({ fields, stated, carrier }, route) => [
      { field: 'spec.hostnames', parentField: fields.hosts, isStated: stated.hosts },
      { field: 'spec.rules.matches.path.value', parentField: fields.path, isStated: stated.path },
      ...(valueAt(route, ['spec', 'rules', 0, 'backendRefs']) ? ROUTE_SETTINGS : redirectSettings(carrier)),
    ],
  };
}

export function routeSpec(parents: ParentRef[], hostnames: string[], rules: object[]): object {
  const parentRefs = parents.map(
    ({ group = GATEWAY.group, kind = GATEWAY.kind, namespace, name, sectionName, port }) => {
      return { group, kind, namespace, name, sectionName, port };
    },
  );
  return { parentRefs, hostnames, rules };
}

export function backendRefs({ service, port }: ServiceTarget): object[] {
  return [{ group: '', kind: 'Service', name: service, port, weight: 1 }];
}

/** From the best listener that serves the host. Where no Gateway can be seen, HTTPS on its usual port is assumed. */
export function originOf(
  parentRefs: ParentRef[],
  host: string,
  protocol: Protocol,
  view: ClusterView,
): ReturnType<Traffic['origin']> {
  for (const wanted of protocol === 'tls' ? ['TLS'] : ['HTTPS', 'HTTP']) {
    for (const ref of parentRefs) {
      const fitting =
        listenersOf(ref, view)?.filter(
          (listener) => listener.protocol === wanted && servesHost(listener, host),
        ) ?? [];
      const listener = fitting.find(({ port }) => port === 443 || port === 80) ?? fitting[0];
      if (!listener) continue;
      return { scheme: wanted === 'HTTP' ? 'http' : 'https', port: publicPortOf(listener, ref, view) };
    }
  }
  return { scheme: 'https' };
}

function rulesOf(route: KubeObject): unknown[] {
  return listAt(route, ['spec', 'rules']);
}

function parentRefsOf(route: KubeObject): ParentRef[] {
  return listAt(route, ['spec', 'parentRefs']) as ParentRef[];
}

/** The operator cannot tell this cause by itself, since it does not read a namespace's labels. */
function withCure(answer: ConditionValue): ConditionValue {
  if (answer.reason !== 'NotAllowedByListeners') return answer;
  const cure = 'name a listener whose protocol fits, and whose allowedRoutes admit this namespace';
  return { ...answer, message: `${answer.message}; ${cure}` };
}

function readiness(route: KubeObject): ConditionValue[] {
  const identity = (ref: ParentRef): string =>
    [parentName(ref, route.metadata.namespace), ref.sectionName, ref.port].filter(Boolean).join(':');
  return parentRefsOf(route).flatMap((ref) => {
    const parent = identity(ref);
    const conditions = listAt(route, ['status', 'parents'])
      .filter((entry) => identity(valueAt(entry, ['parentRef']) as ParentRef) === parent)
      .flatMap((entry) => currentConditions(entry, route.metadata.generation));
    const ofType = (wanted: string): ConditionValue[] =>
      conditions.filter(({ type }) => type === wanted).map((it) => withCure(quoteCondition(it, parent)));
    const accepted = ofType('Accepted');
    if (accepted.length === 0) {
      return [pending(`${parent} has not answered yet; check that it exists and has a controller`)];
    }
    return [...accepted, ...ofType('ResolvedRefs').filter(({ status }) => status !== 'True')];
  });
}
