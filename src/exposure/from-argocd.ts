import type { EndpointName } from '../api/argocd-exposure.ts';
import { readHost, readIngressBlock } from '../api/argocd.ts';
import { MANAGED_BY_LABEL, NAME_LABEL, PART_OF_LABEL } from '../api/names.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { backendOfArgoCD } from '../instance/from-argocd.ts';
import { ingressName, managedByValue } from '../instance/upstream-names.ts';
import type { KubeObject } from '../object/types.ts';
import { defaultHost, ENDPOINTS } from './endpoints.ts';
import type { Exposure } from './model.ts';

export const UPSTREAM_TLS_SECRET = 'argocd-secret';

/** The Ingress that an ArgoCD enables for one endpoint, exactly as argocd-operator would create it. */
export function fromArgoCD(argocd: KubeObject, name: EndpointName, view: ClusterView): Exposure | undefined {
  const endpoint = ENDPOINTS[name];
  const { section, upstream } = endpoint;
  const block = readIngressBlock(argocd, section);
  if (!block || !upstream) return undefined;

  const ingress = ingressName(argocd.metadata.name, upstream.suffix, view);
  const host = readHost(argocd, section);
  const hosts = [host ?? defaultHost(argocd.metadata.name, endpoint, view)];
  const listed = Object.keys(block.annotations ?? {}).length > 0 ? block.annotations : undefined;
  const defaultTls = upstream.tls ? [{ hosts, secretName: UPSTREAM_TLS_SECRET }] : undefined;
  const field = (key: string): Exposure['fields']['path'] => [...section, 'ingress', key];
  return {
    name: ingress,
    parent: argocd,
    isUpstreams: true,
    endpoint: name,
    hosts,
    path: block.path ?? endpoint.path,
    extraPaths: [],
    grpc: false,
    ownServices: {},
    backend: {
      ...backendOfArgoCD(argocd, endpoint.component, view),
      port: upstream.port.number,
      portName: upstream.port.name,
    },
    labels: {
      [NAME_LABEL]: ingress,
      [PART_OF_LABEL]: 'argocd',
      [MANAGED_BY_LABEL]: managedByValue(argocd.metadata.name),
    },
    annotations: listed ?? (upstream.annotationsLast ? upstream.annotations : {}),
    initialAnnotations: listed ? undefined : upstream.annotations,
    carrier: {
      kind: 'ingress',
      portBy: 'name',
      className: block.ingressClassName,
      pathType: 'ImplementationSpecific',
      tls: block.tls?.length ? block.tls : defaultTls,
    },
    stated: { hosts: host !== undefined, path: block.path !== undefined, tls: Boolean(block.tls?.length) },
    fields: {
      hosts: [...section, 'host'],
      backend: field('enabled'),
      path: field('path'),
      annotations: field('annotations'),
      className: field('ingressClassName'),
      tls: field('tls'),
    },
  };
}
