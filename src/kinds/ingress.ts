import type { V1HTTPIngressPath, V1IngressRule, V1IngressSpec } from '@kubernetes/client-node';
import { pending } from '../api/conditions.ts';
import { FIELD_MANAGER, UPSTREAM_FIELD_MANAGER } from '../api/names.ts';
import { INGRESS } from '../api/resources.ts';
import { Ownership } from '../drift/ownership.ts';
import { grpcTarget, mainTarget, type ServiceTarget } from '../exposure/child-names.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { type Exposure, isThrough } from '../exposure/model.ts';
import { hasCertificate, literalPrefix } from '../exposure/urls.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { textAt, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { ingressClassOf, readIngress } from '../providers/registry.ts';
import type { ChildKind, ServedPath } from './child-kind.ts';

export const CLASS_FIELD = 'spec.ingressClassName';

const PATH_TYPE = 'spec.rules.http.paths.pathType';

export const ingressKind: ChildKind = {
  type: INGRESS,
  render: (exposure) =>
    isThrough(exposure, 'ingress') ? [{ name: exposure.name, spec: specFor(exposure) }] : [],

  targets(ingress) {
    const { rules = [], defaultBackend } = specOf(ingress);
    const backends = rules.flatMap(({ http }) => http?.paths ?? []).map(({ backend }) => backend);
    return backends
      .concat(defaultBackend ?? [])
      .map((backend) => backend.service?.name ?? JSON.stringify(backend));
  },

  readiness(ingress) {
    const address = addressOf(ingress);
    if (!address) return [pending('no ingress controller has published an address yet; check its class')];
    return [{ status: 'True', reason: 'AddressAssigned', message: `served at ${address}` }];
  },

  traffic: {
    paths: (ingress) =>
      (specOf(ingress).rules ?? []).flatMap((rule) =>
        (rule.http?.paths ?? []).map((path) => served(rule, path)),
      ),
    narrow(ingress, kept) {
      const isKept = ({ host, path }: ServedPath): boolean =>
        kept.some((it) => it.host === host && it.path === path);
      const rules = (specOf(ingress).rules ?? []).flatMap((rule) => {
        const paths = rule.http?.paths.filter((path) => isKept(served(rule, path))) ?? [];
        return paths.length > 0 ? { host: rule.host, http: { paths } } : [];
      });
      return { rules };
    },
    attachments: (ingress, view) => [
      {
        to: `IngressClass ${ingressClassOf(specOf(ingress).ingressClassName, ingress.metadata.annotations, view) ?? ''}`,
      },
    ],
    origin(ingress, host) {
      const { endsTls, passthrough, port } = readIngress(ingress.metadata.annotations);
      return {
        scheme:
          (endsTls ?? passthrough ?? hasCertificate(specOf(ingress).tls ?? [], host)) ? 'https' : 'http',
        port,
      };
    },
    address: addressOf,
  },

  fields: {
    admitted: [CLASS_FIELD],
    derived: ['spec.rules.http.paths.backend'],
    restrictive: { [PATH_TYPE]: 'Exact' },
  },
  settings: ({ fields, stated, carrier, isUpstreams }) => [
    { field: CLASS_FIELD, parentField: fields.className, isStated: true },
    { field: 'spec.tls', parentField: fields.tls, isStated: stated.tls },
    { field: 'spec.rules.host', parentField: fields.hosts, isStated: stated.hosts },
    { field: 'spec.rules.http.paths.path', parentField: fields.path, isStated: stated.path },
    ...(isUpstreams
      ? []
      : [
          { field: PATH_TYPE, parentField: ['spec', 'ingress', 'pathType'], isStated: 'pathType' in carrier },
        ]),
  ],
};

/** The exposure as its controller sees it: with the annotations that others have put on the live Ingress, which stay. */
export function withLiveAnnotations(exposure: Exposure, view: ClusterView): Exposure {
  const live = exposure.carrier.kind === 'ingress' ? view.find(INGRESS, exposure.name) : undefined;
  if (!live) return exposure;
  const ownership = Ownership.of(live).field('metadata').field('annotations');
  const others = Object.entries(live.metadata.annotations ?? {}).filter(([key]) => {
    const managers = ownership.field(key).owners.map(({ manager }) => manager);
    return (
      managers.length > 0 && !managers.includes(FIELD_MANAGER) && !managers.includes(UPSTREAM_FIELD_MANAGER)
    );
  });
  return {
    ...exposure,
    initialAnnotations: { ...exposure.initialAnnotations, ...Object.fromEntries(others) },
  };
}

function specFor(exposure: Exposure & Exposure<'ingress'>): V1IngressSpec {
  const { hosts, carrier } = exposure;
  const pathType = carrier.pathType ?? (ENDPOINTS[exposure.endpoint].isWebhook ? 'Exact' : 'Prefix');
  const to = (path: string, { service, port, portName }: ServiceTarget): V1HTTPIngressPath => {
    const byName = carrier.portBy === 'name';
    return {
      // The server drops an empty path.
      path: path || undefined,
      pathType,
      backend: {
        service: {
          name: service,
          port: { name: byName ? portName : undefined, number: byName ? undefined : port },
        },
      },
    };
  };
  // A controller that tells gRPC apart on one path takes the first entry that matches.
  const grpc = grpcTarget(exposure);
  const paths = [
    ...(grpc ? [to(exposure.path, grpc)] : []),
    ...[exposure.path, ...exposure.extraPaths].map((path) => to(path, mainTarget(exposure))),
  ];
  // The server drops an empty list, so asking for one would look like drift for ever.
  const tls = carrier.tls?.map((entry) => ({
    hosts: entry.hosts?.length ? entry.hosts : undefined,
    secretName: entry.secretName,
  }));
  return {
    ingressClassName: carrier.className,
    defaultBackend: undefined,
    rules: hosts.map((host) => ({ host, http: { paths } })),
    tls: tls?.length ? tls : undefined,
  };
}

function specOf(ingress: KubeObject): V1IngressSpec {
  return ingress.spec ?? {};
}

function served(
  { host = '' }: V1IngressRule,
  { path = '', pathType, backend }: V1HTTPIngressPath,
): ServedPath {
  return {
    host,
    path: literalPrefix(path),
    isExact: pathType === 'Exact',
    protocol: 'http',
    service: backend.service?.name ?? '',
  };
}

function addressOf(ingress: KubeObject): string | undefined {
  const balancer = valueAt(ingress, ['status', 'loadBalancer', 'ingress', 0]);
  return textAt(balancer, ['hostname']) ?? textAt(balancer, ['ip']);
}
