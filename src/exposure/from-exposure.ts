import { type ExposureSpec, exposureSpec } from '../api/argocd-exposure.ts';
import { readHost } from '../api/argocd.ts';
import { readField } from '../api/formats.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL, PART_OF_LABEL } from '../api/names.ts';
import { Refusal } from '../api/problem.ts';
import { ARGOCD } from '../api/resources.ts';
import { quote } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { backendOfArgoCD, backendOfService, defaultHost } from './backends.ts';
import { type Endpoint, ENDPOINTS, servedPath } from './endpoints.ts';
import type { Backend, Carrier, Exposure, Surroundings } from './model.ts';
import { upstreamClaimant } from './upstream-names.ts';

export function fromExposure(parent: KubeObject, around: Surroundings): Exposure {
  const { name } = parent.metadata;
  const spec = readField(parent, ['spec'], exposureSpec);
  const { endpoint = 'server' } = spec;

  const claimant = spec.gateway ? undefined : upstreamClaimant(name, spec.argocd, around);
  if (claimant) {
    const cause = `argocd-operator uses ${quote(name)} for ArgoCD ${claimant}, and would delete or overwrite the child`;
    throw new Refusal(['metadata', 'name'], 'ReservedName', `${cause}; give the exposure another name`);
  }

  const { backend, hosts } = targetOf(spec, ENDPOINTS[endpoint], around);
  return {
    name,
    endpoint,
    hosts,
    path: spec.path ?? servedPath(ENDPOINTS[endpoint], backend.rootPath),
    backend,
    labels: { ...spec.labels, [PART_OF_LABEL]: 'argocd', [MANAGED_BY_LABEL]: FIELD_MANAGER },
    annotations: spec.annotations ?? {},
    carrier: carrierOf(spec, hosts),
    fields: {
      backend: ['spec', spec.service ? 'service' : 'argocd'],
      path: ['spec', 'path'],
      annotations: ['spec', 'annotations'],
      className: ['spec', 'ingress', 'className'],
      tls: ['spec', 'ingress', 'tls'],
    },
  };
}

function targetOf(
  spec: ExposureSpec,
  endpoint: Endpoint,
  around: Surroundings,
): { backend: Backend; hosts: string[] } {
  if (spec.service) return { backend: backendOfService(spec.service, around), hosts: spec.hosts ?? [] };

  const name = spec.argocd ?? '';
  const argocd = around.find(ARGOCD, name);
  if (!argocd) {
    const cause = `no ArgoCD ${quote(name)} is to be seen in this namespace; create it, or correct the name`;
    throw new Refusal(['spec', 'argocd'], 'ArgoCDNotFound', cause);
  }
  try {
    const backend = backendOfArgoCD(argocd, endpoint, around);
    if (spec.hosts) return { backend, hosts: spec.hosts };
    const host =
      readHost(argocd, endpoint.section) ?? (spec.route ? undefined : defaultHost(argocd, endpoint, around));
    return { backend, hosts: host ? [host] : [] };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(['spec', 'argocd'], 'InvalidSpec', `in ArgoCD ${name}, ${error.problem.message}`);
  }
}

function carrierOf(spec: ExposureSpec, hosts: string[]): Carrier {
  if (spec.gateway) return { kind: 'gateway', ...spec.gateway };
  if (spec.route) return { kind: 'route', ...spec.route };
  const tls = spec.ingress?.tls?.map((entry) => ({ hosts, ...entry }));
  return { kind: 'ingress', portBy: spec.service ? 'number' : 'name', ...spec.ingress, tls };
}
