import { isOfType, type KubeObject, type ResourceType } from '../object/types.ts';

function resource(
  group: string,
  versions: ResourceType['versions'],
  kind: string,
  plural: string,
): ResourceType {
  return { group, versions, kind, plural };
}

function clusterScoped(type: ResourceType): ResourceType {
  return { ...type, isClusterScoped: true };
}

const GATEWAY_GROUP = 'gateway.networking.k8s.io';

export const ARGOCD = resource('argoproj.io', ['v1beta1', 'v1alpha1'], 'ArgoCD', 'argocds');
export const EXPOSURE = resource('argocd-ingress.dev', ['v1alpha1'], 'ArgoCDExposure', 'argocdexposures');

export const PARENT_TYPES = [ARGOCD, EXPOSURE];

/** Takes an object or a reference to one. */
export function isParent(object: { apiVersion: string; kind: string }): boolean {
  return PARENT_TYPES.some((type) => isOfType(object, type));
}

export function parentTypeOf(parent: KubeObject): ResourceType {
  return isOfType(parent, ARGOCD) ? ARGOCD : EXPOSURE;
}

export const DEPLOYMENT = resource('apps', ['v1'], 'Deployment', 'deployments');
export const CONFIG_MAP = resource('', ['v1'], 'ConfigMap', 'configmaps');
export const SERVICE = resource('', ['v1'], 'Service', 'services');
export const INGRESS = resource('networking.k8s.io', ['v1'], 'Ingress', 'ingresses');
export const INGRESS_CLASS = clusterScoped(
  resource('networking.k8s.io', ['v1'], 'IngressClass', 'ingressclasses'),
);
export const ROUTE = resource('route.openshift.io', ['v1'], 'Route', 'routes');

export const GATEWAY = resource(GATEWAY_GROUP, ['v1'], 'Gateway', 'gateways');
export const GATEWAY_CLASS = clusterScoped(resource(GATEWAY_GROUP, ['v1'], 'GatewayClass', 'gatewayclasses'));
export const HTTP_ROUTE = resource(GATEWAY_GROUP, ['v1'], 'HTTPRoute', 'httproutes');
export const GRPC_ROUTE = resource(GATEWAY_GROUP, ['v1'], 'GRPCRoute', 'grpcroutes');
export const TLS_ROUTE = resource(GATEWAY_GROUP, ['v1', 'v1alpha3', 'v1alpha2'], 'TLSRoute', 'tlsroutes');
export const BACKEND_TLS_POLICY = resource(
  GATEWAY_GROUP,
  ['v1', 'v1alpha3'],
  'BackendTLSPolicy',
  'backendtlspolicies',
);

/** Every kind that evaluating a parent can read. */
export const TYPES_READ = [
  ...PARENT_TYPES,
  SERVICE,
  DEPLOYMENT,
  CONFIG_MAP,
  INGRESS,
  INGRESS_CLASS,
  ROUTE,
  GATEWAY,
  GATEWAY_CLASS,
];
