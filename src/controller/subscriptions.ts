// What the operator watches, and how much of it is kept.
import { reachabilityOf } from '../api/argocd.ts';
import { FIELD_MANAGER, MANAGED_BY_LABEL, PART_OF_LABEL, PAUSED_ANNOTATION } from '../api/names.ts';
import { ARGOCD, EXPOSURE, GATEWAY, INGRESS, INGRESS_CLASS, SERVICE } from '../api/resources.ts';
import { portsOf } from '../exposure/backends.ts';
import type { Subscription } from '../kube/informer.ts';
import { listAt, valueAt } from '../object/path.ts';
import type { KubeObject, ResourceType } from '../object/types.ts';
import { CHILD_KINDS } from '../render/desired.ts';

export const DEFAULT_CLASS_ANNOTATION = 'ingressclass.kubernetes.io/is-default-class';

/** Children are watched by label, so that unrelated objects cost nothing. Upstream's Ingresses have only the first. */
function childLabel(type: ResourceType): [string, string] {
  return type === INGRESS ? [PART_OF_LABEL, 'argocd'] : [MANAGED_BY_LABEL, FIELD_MANAGER];
}

export function isWatchedAsChild(type: ResourceType, object: KubeObject): boolean {
  const [key, value] = childLabel(type);
  return object.metadata.labels?.[key] === value;
}

export function subscriptionsFor(namespaces: string[], labelSelector: string | undefined): Subscription[] {
  const children = CHILD_KINDS.filter(({ type }) => type !== SERVICE).map(({ type }) => {
    return { type, labelSelector: childLabel(type).join('='), isAddOn: type !== INGRESS };
  });
  const namespaced: Subscription[] = [
    {
      type: ARGOCD,
      labelSelector,
      slim: (argocd) =>
        slimParent(argocd, reachabilityOf(argocd.spec), {
          conditions: valueAt(argocd, ['status', 'conditions']),
        }),
    },
    {
      type: EXPOSURE,
      labelSelector,
      slim: (exposure) => slimParent(exposure, exposure.spec, exposure.status),
    },
    ...children,
    { type: SERVICE, slim: slimService },
    { type: GATEWAY, slim: slimGateway },
  ];
  return [
    ...(namespaces.length > 0 ? namespaces : [undefined]).flatMap((namespace) =>
      namespaced.map((each) => ({ ...each, namespace })),
    ),
    { type: INGRESS_CLASS },
  ];
}

function slimParent({ apiVersion, kind, metadata }: KubeObject, spec: unknown, status: unknown): KubeObject {
  const { name, namespace, uid, resourceVersion, generation, deletionTimestamp, finalizers } = metadata;
  const paused = metadata.annotations?.[PAUSED_ANNOTATION];
  const annotations = paused === undefined ? undefined : { [PAUSED_ANNOTATION]: paused };
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      generation,
      deletionTimestamp,
      finalizers,
      annotations,
    },
    spec,
    status,
  };
}

/** Any Service can be a backend. Only our own are needed whole. */
function slimService(service: KubeObject): KubeObject {
  if (isWatchedAsChild(SERVICE, service)) return service;
  const ports = portsOf(service).map(({ name, port, targetPort }) => ({ name, port, targetPort }));
  return withSpecOnly(service, { ports, selector: valueAt(service, ['spec', 'selector']) });
}

function slimGateway(gateway: KubeObject): KubeObject {
  const listeners = listAt(gateway, ['spec', 'listeners']) as Record<string, unknown>[];
  return withSpecOnly(gateway, {
    listeners: listeners.map(({ name, port, protocol }) => ({ name, port, protocol })),
  });
}

function withSpecOnly(
  { apiVersion, kind, metadata: { name, namespace, resourceVersion } }: KubeObject,
  spec: object,
): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace, resourceVersion }, spec };
}
