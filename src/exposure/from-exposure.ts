import { type ExposureSpec, exposureSpec } from '../api/argocd-exposure.ts';
import { readHost } from '../api/argocd.ts';
import { readField } from '../api/formats.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL, PART_OF_LABEL } from '../api/names.ts';
import { Refusal } from '../api/problem.ts';
import { ARGOCD } from '../api/resources.ts';
import type { Backend } from '../instance/backend.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { backendOfArgoCD } from '../instance/from-argocd.ts';
import { backendOfService } from '../instance/from-service.ts';
import { upstreamClaimant } from '../instance/upstream-names.ts';
import { textAt } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { defaultHost, type Endpoint, ENDPOINTS, servedPath } from './endpoints.ts';
import type { Carrier, Exposure } from './model.ts';

interface Target {
  backend: Backend;
  hosts: string[];
  areHostsStated: boolean;
}

export function fromExposure(parent: KubeObject, view: ClusterView): Exposure {
  const { name } = parent.metadata;
  const spec = readField(parent, ['spec'], exposureSpec);
  const { endpoint = 'server' } = spec;

  const claimant = spec.gateway ? undefined : upstreamClaimant(name, spec.argocd, view);
  if (claimant) {
    const cause = `argocd-operator uses ${quote(name)} for ArgoCD ${claimant}, and would delete or overwrite the child`;
    throw new Refusal(['metadata', 'name'], 'ReservedName', `${cause}; give the exposure another name`);
  }

  const { backend, hosts, areHostsStated } = targetOf(spec, ENDPOINTS[endpoint], view);
  const path = spec.path ?? defaultPath(spec, ENDPOINTS[endpoint], backend, parent);
  return {
    name,
    parent,
    isUpstreams: false,
    endpoint,
    hosts,
    path,
    extraPaths: [...new Set(spec.extraPaths)].filter((extra) => extra !== path),
    grpc: spec.grpc ?? false,
    backend,
    ownServices: ownServicesOf(spec, backend),
    labels: { ...spec.labels, [PART_OF_LABEL]: 'argocd', [MANAGED_BY_LABEL]: FIELD_MANAGER },
    annotations: spec.annotations ?? {},
    carrier: carrierOf(spec, hosts),
    provider: spec.provider,
    stated: { hosts: areHostsStated, path: spec.path !== undefined, tls: spec.ingress?.tls !== undefined },
    fields: {
      backend: ['spec', spec.service ? 'service' : 'argocd'],
      hosts: ['spec', 'hosts'],
      path: ['spec', 'path'],
      annotations: ['spec', 'annotations'],
      className: ['spec', 'ingress', 'className'],
      tls: ['spec', 'ingress', 'tls'],
    },
  };
}

function targetOf(spec: ExposureSpec, endpoint: Endpoint, view: ClusterView): Target {
  if (spec.service) {
    const backend = backendOfService(spec.service, endpoint.component, view);
    return { backend, hosts: spec.hosts ?? [], areHostsStated: spec.hosts !== undefined };
  }
  const name = spec.argocd ?? '';
  const argocd = view.find(ARGOCD, name);
  if (!argocd) {
    const cause = `ArgoCD ${quote(name)} was not found in this namespace; create it, or correct the name`;
    throw new Refusal(['spec', 'argocd'], 'ArgoCDNotFound', cause);
  }
  try {
    return targetInArgoCD(argocd, spec, endpoint, view);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(
      ['spec', 'argocd'],
      error.problem.reason,
      `in ArgoCD ${name}, ${error.problem.message}`,
    );
  }
}

function targetInArgoCD(
  argocd: KubeObject,
  spec: ExposureSpec,
  endpoint: Endpoint,
  view: ClusterView,
): Target {
  const backend = backendOfArgoCD(argocd, endpoint.component, view);
  if (backend.server.insecure === undefined) {
    const cure = 'give the variable a value, or expose the Service with spec.service and its tls';
    throw new Refusal(
      ['spec', 'server', 'env'],
      'ServerSettingsUnknown',
      `ARGOCD_SERVER_INSECURE comes from a source that cannot be read; ${cure}`,
    );
  }
  if (spec.hosts) return { backend, hosts: spec.hosts, areHostsStated: true };
  const host = readHost(argocd, endpoint.section);
  if (host) return { backend, hosts: [host], areHostsStated: true };
  return {
    backend,
    hosts: spec.route ? [] : [defaultHost(argocd.metadata.name, endpoint, view)],
    areHostsStated: false,
  };
}

function defaultPath(
  spec: ExposureSpec,
  endpoint: Endpoint,
  { server, service }: Backend,
  parent: KubeObject,
): string {
  // Passthrough carries every path, and so names none.
  if (spec.gateway?.passthrough ?? spec.route?.termination === 'passthrough') return endpoint.path;
  // An exposure that states `service.tls` must work without discovery, so it is not asked for a path.
  if (endpoint.underRootPath && server.rootPath === undefined && spec.service?.tls === undefined) {
    const cause = `the server takes its root path from a source that cannot be read; set the path, to ${quote(endpoint.path)} if it has none`;
    throw new Refusal(['spec', 'path'], 'ServerSettingsUnknown', cause);
  }
  // Falling back to `/` while the Deployment is away would open the whole host.
  return servedPath(endpoint, server.rootPath ?? rememberedRootPath(parent, service));
}

/** A root path that was discovered behind another Service says nothing of this one. */
function rememberedRootPath({ status }: KubeObject, service: string): string | undefined {
  const isSameService = (textAt(status, ['rootPathService']) ?? service) === service;
  return isSameService ? textAt(status, ['rootPath']) : undefined;
}

/** The UI needs HTTP/1.1 on the server's own Service, so cleartext HTTP/2 gets a Service to itself. */
function ownServicesOf(
  { backendService, endpoint, grpc, gateway }: ExposureSpec,
  backend: Backend,
): Exposure['ownServices'] {
  if (!gateway || backend.tls) return { backend: backendService };
  const h2c = { appProtocol: 'kubernetes.io/h2c' };
  if (endpoint === 'grpc') return { grpc: { ...backendService, ...h2c } };
  return { backend: backendService, grpc: grpc ? h2c : undefined };
}

function carrierOf(spec: ExposureSpec, hosts: string[]): Carrier {
  if (spec.gateway) return { kind: 'gateway', ...spec.gateway };
  if (spec.route) return { kind: 'route', ...spec.route };
  const tls = spec.ingress?.tls?.map((entry) => ({ hosts, ...entry }));
  return { kind: 'ingress', portBy: spec.service ? 'number' : 'name', ...spec.ingress, tls };
}
