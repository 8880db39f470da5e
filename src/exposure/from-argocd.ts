import type { EndpointName } from '../api/argocd-exposure.ts';
import { readHost, readIngressBlock } from '../api/argocd.ts';
import { MANAGED_BY_LABEL, NAME_LABEL, PART_OF_LABEL } from '../api/names.ts';
import type { KubeObject } from '../object/types.ts';
import { backendOfArgoCD, defaultHost } from './backends.ts';
import { ENDPOINTS } from './endpoints.ts';
import type { Exposure, Surroundings } from './model.ts';
import { ingressName, managedByValue } from './upstream-names.ts';

export const UPSTREAM_TLS_SECRET = 'argocd-secret';

/** The Ingress that an ArgoCD enables for one endpoint, exactly as argocd-operator would create it. */
export function fromArgoCD(
  argocd: KubeObject,
  name: EndpointName,
  around: Surroundings,
): Exposure | undefined {
  const endpoint = ENDPOINTS[name];
  const { section, upstream } = endpoint;
  const block = readIngressBlock(argocd, section);
  if (!block || !upstream) return undefined;

  const ingress = ingressName(argocd.metadata.name, upstream.suffix, around);
  const hosts = [readHost(argocd, section) ?? defaultHost(argocd, endpoint, around)];
  const listed = Object.keys(block.annotations ?? {}).length > 0 ? block.annotations : undefined;
  const defaultTls = upstream.tls ? [{ hosts, secretName: UPSTREAM_TLS_SECRET }] : undefined;
  const field = (key: string): Exposure['fields']['path'] => [...section, 'ingress', key];
  return {
    name: ingress,
    endpoint: name,
    hosts,
    path: block.path ?? endpoint.path,
    backend: {
      ...backendOfArgoCD(argocd, endpoint, around),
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
    fields: {
      backend: field('enabled'),
      path: field('path'),
      annotations: field('annotations'),
      className: field('ingressClassName'),
      tls: field('tls'),
    },
  };
}
