import { ROUTE } from '../api/resources.ts';
import { listAt, valueAt } from '../object/path.ts';
import { shortHash } from '../object/text.ts';
import { type ChildKind, derivedName, type Renderer, targetOf } from './child.ts';

export const routeKind: ChildKind = {
  type: ROUTE,
  admitted: [['spec', 'host']],
  injected: ['certificate', 'key', 'caCertificate', 'destinationCACertificate'].map((field) => [
    'spec',
    'tls',
    field,
  ]),
  immutable: [['spec', 'wildcardPolicy']],
  targets: (route) =>
    [valueAt(route, ['spec', 'to']) ?? {}, ...listAt(route, ['spec', 'alternateBackends'])].map((to) =>
      targetOf(to, route),
    ),
};

/** A Route has one host. The first keeps the exposure's name, and each other is named after its host. */
export const renderRoutes: Renderer<'route'> = ({ name, hosts, path, backend, carrier }) => {
  const termination = carrier.termination ?? (backend.tls ? 'reencrypt' : 'edge');
  // A Route picks a port of the endpoints, which go by the Service port's name and not by its number.
  const targetPort = backend.portName ?? backend.pods?.targetPort;
  const spec = {
    path: path === '/' || termination === 'passthrough' ? undefined : path,
    to: { kind: 'Service', name: backend.service, weight: 100 },
    port: targetPort === undefined ? undefined : { targetPort },
    tls: {
      termination,
      insecureEdgeTerminationPolicy: carrier.insecureEdgeTerminationPolicy ?? 'Redirect',
      destinationCACertificate: termination === 'reencrypt' ? carrier.destinationCACertificate : undefined,
      externalCertificate: carrier.externalCertificate,
    },
    wildcardPolicy: carrier.wildcardPolicy ?? 'None',
  };
  const [first, ...others] = hosts;
  return [
    { kind: routeKind, name, spec: { host: first, ...spec } },
    ...others.map((host) => ({
      kind: routeKind,
      name: derivedName(name, shortHash(host, 7)),
      spec: { host, ...spec },
    })),
  ];
};
