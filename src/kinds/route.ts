import { conditionsAt, pending, quoteCondition } from '../api/conditions.ts';
import { FIELD_MANAGER } from '../api/names.ts';
import { ROUTE } from '../api/resources.ts';
import { Ownership } from '../drift/ownership.ts';
import { derivedName, mainTarget } from '../exposure/child-names.ts';
import { type Exposure, isThrough, terminationOf } from '../exposure/model.ts';
import { literalPrefix } from '../exposure/urls.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { listAt, textAt, valueAt } from '../object/path.ts';
import { shortHash } from '../object/text.ts';
import { type Child, type ChildKind, targetOf } from './child-kind.ts';

const HOST = ['spec', 'host'];

/** An OpenShift Route. Each has one host and one path. */
export const routeKind: ChildKind = {
  type: ROUTE,
  // OpenShift asks for this before it lets a Route choose or change its host.
  extraVerbs: { 'custom-host': ['create', 'update'] },
  render: (exposure, view) => (isThrough(exposure, 'route') ? routesFor(exposure, view) : []),

  targets: (route) =>
    [valueAt(route, ['spec', 'to']) ?? {}, ...listAt(route, ['spec', 'alternateBackends'])].map((to) =>
      targetOf(to, route),
    ),

  readiness(route) {
    const host = textAt(route, HOST);
    const answers = listAt(route, ['status', 'ingress'])
      .filter((entry) => !host || (textAt(entry, ['host']) ?? host) === host)
      .flatMap((entry) =>
        conditionsAt(entry)
          .filter(({ type }) => type === 'Admitted')
          .map((condition) => quoteCondition(condition, `router ${textAt(entry, ['routerName']) ?? ''}`)),
      );
    // One router is enough to serve it.
    return [
      answers.find(({ status }) => status === 'True') ??
        answers[0] ??
        pending('no router has admitted it yet'),
    ];
  },

  traffic: {
    paths: (route) => [
      {
        host: textAt(route, HOST) ?? '',
        path: literalPrefix(textAt(route, ['spec', 'path']) ?? ''),
        isExact: false,
        protocol: 'http',
        service: textAt(route, ['spec', 'to', 'name']) ?? '',
      },
    ],
    isForExtraPath: (route) =>
      route.metadata.name.endsWith(
        hashOf((textAt(route, HOST) ?? '') + (textAt(route, ['spec', 'path']) ?? '/')),
      ),
    // A router keeps a host for its oldest Route and refuses the others itself.
    attachments: () => [],
    origin: (route) => ({ scheme: valueAt(route, ['spec', 'tls']) ? 'https' : 'http' }),
    address: (route) => textAt(route, ['status', 'ingress', 0, 'routerCanonicalHostname']),
  },

  fields: {
    admitted: ['spec.host'],
    unclearable: ['spec.host'],
    injected: ['certificate', 'key', 'caCertificate', 'destinationCACertificate'].map(
      (field) => `spec.tls.${field}`,
    ),
    immutable: ['spec.wildcardPolicy'],
    derived: ['spec.to', 'spec.port'],
  },
  settings: ({ fields, stated, carrier }) => [
    { field: 'spec.host', parentField: fields.hosts, isStated: stated.hosts },
    { field: 'spec.path', parentField: fields.path, isStated: stated.path },
    ...['termination', 'insecureEdgeTerminationPolicy', 'externalCertificate'].map((name) => ({
      field: `spec.tls.${name}`,
      parentField: ['spec', 'route', name],
      isStated: name in carrier,
    })),
    {
      field: 'spec.wildcardPolicy',
      parentField: ['spec', 'route', 'wildcardPolicy'],
      isStated: 'wildcardPolicy' in carrier,
    },
  ],
};

function routesFor(exposure: Exposure & Exposure<'route'>, view: ClusterView): Child[] {
  const { name, hosts, path, extraPaths } = exposure;
  if (hosts.length === 0) return [{ name, spec: specFor(exposure, undefined, path) }];
  const plainlyNamed = hostWithPlainName(exposure, view);
  return hosts.flatMap((host) => [
    { name: host === plainlyNamed ? name : hashedName(name, host), spec: specFor(exposure, host, path) },
    ...extraPaths.map((extra) => ({
      name: hashedName(name, host + extra),
      spec: specFor(exposure, host, extra),
    })),
  ]);
}

function hashedName(name: string, address: string): string {
  return derivedName(name, hashOf(address));
}

function hashOf(address: string): string {
  return shortHash(address, 7);
}

/**
 * The host whose Route has the exposure's own name; the others are named after their hosts.
 * A Route stays with its host, since a certificate for that host may have been put into it.
 */
function hostWithPlainName({ name, hosts }: Exposure, view: ClusterView): string | undefined {
  // Whoever owns it: after a restore from a backup, a Route is still to be adopted.
  const routeless = hosts.filter((host) => !view.find(ROUTE, hashedName(name, host)));
  const plain = view.find(ROUTE, name);
  if (!plain) return routeless.find((host) => host === hosts[0]);

  const current = routeless.find((host) => host === textAt(plain, HOST));
  const hostOwners = Ownership.of(plain).field('spec').field('host').owners;
  const wasEditedByHand =
    hostOwners.length > 0 && hostOwners.every(({ manager }) => manager !== FIELD_MANAGER);
  const isReusable = wasEditedByHand || !textAt(plain, ['spec', 'tls', 'certificate']);
  return current ?? (isReusable ? routeless[0] : undefined);
}

function specFor(exposure: Exposure & Exposure<'route'>, host: string | undefined, path: string): object {
  const { carrier, backend } = exposure;
  const termination = terminationOf(exposure);
  const { service, portName } = mainTarget(exposure);
  // A Route picks a port of the endpoints, which go by the Service port's name and not by its number.
  const targetPort = portName ?? backend.pods?.targetPort;
  return {
    host,
    path: path === '/' || termination === 'passthrough' ? undefined : path,
    to: { kind: 'Service', name: service, weight: 100 },
    port: targetPort === undefined ? undefined : { targetPort },
    tls: {
      termination,
      insecureEdgeTerminationPolicy: carrier.insecureEdgeTerminationPolicy ?? 'Redirect',
      destinationCACertificate: termination === 'reencrypt' ? carrier.destinationCACertificate : undefined,
      externalCertificate: carrier.externalCertificate,
    },
    wildcardPolicy: carrier.wildcardPolicy ?? 'None',
  };
}
