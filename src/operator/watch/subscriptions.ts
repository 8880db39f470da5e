// What the operator watches, and how much of it is kept.
import type { V1EnvVar } from '@kubernetes/client-node';
import { fieldsRead } from '../../api/argocd.ts';
import {
  FIELD_MANAGER,
  MANAGED_BY_LABEL,
  PARAMS_CONFIG_MAP,
  PART_OF_LABEL,
  PAUSED_ANNOTATION,
} from '../../api/names.ts';
import {
  ARGOCD,
  CONFIG_MAP,
  DEPLOYMENT,
  EXPOSURE,
  GATEWAY,
  GATEWAY_CLASS,
  INGRESS,
  INGRESS_CLASS,
  SERVICE,
} from '../../api/resources.ts';
import type { Listener } from '../../exposure/listeners.ts';
import { portsOf } from '../../instance/backend.ts';
import { serverTemplateOf } from '../../instance/from-service.ts';
import { settingVariables } from '../../instance/server-settings.ts';
import type { Subscription } from '../../kube/informer.ts';
import { isRecord, listAt, valueAt } from '../../object/path.ts';
import type { KubeObject, ResourceType, StringMap } from '../../object/types.ts';
import { isServiceAnnotationRead } from '../../providers/registry.ts';
import { parentKeyOf } from './triggers.ts';

/** Every pass reads these, so they are watched from the start. */
export const CORE_TYPES = [ARGOCD, EXPOSURE, INGRESS, SERVICE, INGRESS_CLASS];

/** Children are watched by label, so that unrelated objects cost nothing. Upstream's Ingresses have only the first. */
export function childLabel(type: ResourceType): [key: string, value: string] {
  return type === INGRESS ? [PART_OF_LABEL, 'argocd'] : [MANAGED_BY_LABEL, FIELD_MANAGER];
}

/** Whether the cache holds an object whole, and hears of its changes. */
export function isWatchedAsChild(type: ResourceType, object: KubeObject): boolean {
  const [key, value] = childLabel(type);
  return object.metadata.labels?.[key] === value || (type === SERVICE && parentKeyOf(object) !== undefined);
}

/** `parentSelector` picks the ArgoCDs and exposures that this process manages. */
export function subscriptionFor(type: ResourceType, parentSelector: string | undefined): Subscription {
  switch (type) {
    case ARGOCD:
      return { type, labelSelector: parentSelector, slim: slimArgoCD };
    case EXPOSURE:
      return {
        type,
        labelSelector: parentSelector,
        slim: (exposure) => slimParent(exposure, exposure.spec, exposure.status),
      };
    case SERVICE:
      return { type, slim: slimService };
    case DEPLOYMENT:
      return {
        type,
        slim: (deployment) => withOnly(deployment, { spec: { template: serverTemplateOf(deployment) } }),
      };
    case CONFIG_MAP:
      return {
        type,
        fieldSelector: `metadata.name=${PARAMS_CONFIG_MAP}`,
        slim: (params) => withOnly(params, { data: valueAt(params, ['data']) }),
      };
    case GATEWAY:
      return { type, slim: slimGateway };
    case GATEWAY_CLASS:
      return {
        type,
        slim: (it) => withOnly(it, { spec: { controllerName: valueAt(it, ['spec', 'controllerName']) } }),
      };
    case INGRESS_CLASS:
      return { type };
    default:
      return { type, labelSelector: childLabel(type).join('='), isAddOn: type !== INGRESS };
  }
}

function slimArgoCD(argocd: KubeObject): KubeObject {
  const spec = fieldsRead(argocd.spec);
  const server = valueAt(spec, ['server']);
  if (isRecord(server) && Array.isArray(server.env) && server.env.every(isRecord)) {
    server.env = settingVariables(server.env as unknown as V1EnvVar[]);
  }
  return slimParent(argocd, spec, { conditions: valueAt(argocd, ['status', 'conditions']) });
}

function slimParent({ apiVersion, kind, metadata }: KubeObject, spec: unknown, status: unknown): KubeObject {
  const {
    name,
    namespace,
    uid,
    resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp,
    finalizers,
  } = metadata;
  const annotations = annotationsWhere(metadata.annotations, (key) => key === PAUSED_ANNOTATION);
  const kept = {
    name,
    namespace,
    uid,
    resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp,
    finalizers,
    annotations,
  };
  return { apiVersion, kind, metadata: kept, spec, status };
}

/** Any Service can be a backend. Only our own are needed whole. */
function slimService(service: KubeObject): KubeObject {
  if (isWatchedAsChild(SERVICE, service)) return service;
  const ports = portsOf(service).map(({ name, port, targetPort, appProtocol }) => ({
    name,
    port,
    targetPort,
    appProtocol,
  }));
  const slim = withOnly(service, {
    spec: {
      type: valueAt(service, ['spec', 'type']),
      ports,
      selector: valueAt(service, ['spec', 'selector']),
    },
  });
  slim.metadata.annotations = annotationsWhere(service.metadata.annotations, isServiceAnnotationRead);
  return slim;
}

/** Leaves out the conditions and the counts of routes, so that a change to those wakes nobody. */
function slimGateway(gateway: KubeObject): KubeObject {
  const listeners = (listAt(gateway, ['spec', 'listeners']) as Listener[]).map(
    ({ name, port, protocol, hostname, allowedRoutes }) => ({
      name,
      port,
      protocol,
      hostname,
      allowedRoutes,
    }),
  );
  return withOnly(gateway, {
    spec: { gatewayClassName: valueAt(gateway, ['spec', 'gatewayClassName']), listeners },
    status: { addresses: valueAt(gateway, ['status', 'addresses']) },
  });
}

function withOnly(
  { apiVersion, kind, metadata: { name, namespace, resourceVersion } }: KubeObject,
  content: object,
): KubeObject {
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, resourceVersion, annotations: undefined },
    ...content,
  };
}

function annotationsWhere(
  annotations: StringMap = {},
  isKept: (key: string) => boolean,
): StringMap | undefined {
  const kept = Object.entries(annotations).filter(([key]) => isKept(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
