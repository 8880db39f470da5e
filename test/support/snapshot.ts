import { isDeepStrictEqual } from 'node:util';
import { ref } from './api.ts';
import { eventually } from './wait.ts';

export const NAMESPACE = 'argocd';

const GATEWAY = 'gateway.networking.k8s.io';
/** The kinds in a snapshot, each with its prefix in etcd. */
const PREFIXES = {
  IngressClass: 'ingressclasses',
  GatewayClass: `${GATEWAY}/gatewayclasses`,
  Gateway: `${GATEWAY}/gateways`,
  ArgoCD: 'argoproj.io/argocds',
  ArgoCDExposure: 'argocd-ingress.dev/argocdexposures',
  Service: 'services/specs',
  Ingress: 'ingress',
  HTTPRoute: `${GATEWAY}/httproutes`,
  GRPCRoute: `${GATEWAY}/grpcroutes`,
  TLSRoute: `${GATEWAY}/tlsroutes`,
  BackendTLSPolicy: `${GATEWAY}/backendtlspolicies`,
  Route: 'route.openshift.io/routes',
};

/** The parents in `NAMESPACE`, their children and what they refer to, without resource versions. */
export async function listStored(api) {
  const lists = await Promise.all(Object.keys(PREFIXES).map((kind) => api.list(ref(kind, NAMESPACE))));
  return lists.flat().map((object) => {
    delete object.metadata.resourceVersion;
    return object;
  });
}

/**
 * Replaces what `listStored` lists with `objects`. They go straight into etcd, because
 * the API server would give each a new UID, generation and field manager.
 */
export async function restore({ api, etcdUrl }, objects) {
  const etcd = async (action, { kind, metadata }, value) => {
    const key = ['/registry', PREFIXES[kind], metadata.namespace, metadata.name].filter(Boolean).join('/');
    const body = JSON.stringify({ key: btoa(key), value: value && Buffer.from(value).toString('base64') });
    const response = await fetch(`${etcdUrl}/v3/kv/${action}`, { method: 'POST', body });
    const answer = await response.text();
    if (!response.ok) throw new Error(`etcd refused to ${action} ${key}: ${answer}`);
  };
  for (const object of await listStored(api)) await etcd('deleterange', object);
  for (const object of objects) await etcd('put', object, JSON.stringify(object));
  await eventually(async () => {
    const stored = await listStored(api);
    const changed = objects.find((object, index) => !isDeepStrictEqual(stored[index], object));
    if (changed)
      throw new Error(`${changed.kind} ${changed.metadata.name} does not read back as it was stored`);
  });
}
