import type {
  EndpointName,
  GatewaySettings,
  IngressSettings,
  ProviderName,
  RouteSettings,
  ServiceSettings,
} from '../api/argocd-exposure.ts';
import type { Backend } from '../instance/backend.ts';
import type { Path } from '../object/path.ts';
import type { KubeObject, StringMap } from '../object/types.ts';

interface Carriers {
  ingress: { kind: 'ingress'; portBy: 'name' | 'number' } & IngressSettings;
  gateway: { kind: 'gateway' } & GatewaySettings;
  route: { kind: 'route' } & RouteSettings;
}

/** What carries the traffic to Argo CD. */
export type Carrier = Carriers[keyof Carriers];

/** A Service of the exposure's own, in front of the same pods as Argo CD's. */
export interface OwnService extends ServiceSettings {
  appProtocol?: string;
}

/** One way of reaching one endpoint of Argo CD. */
export interface Exposure<Through extends Carrier['kind'] = Carrier['kind']> {
  name: string;
  parent: KubeObject;
  /** One of an ArgoCD's own Ingresses, which must stay as argocd-operator would write it. */
  isUpstreams: boolean;
  endpoint: EndpointName;
  /** Empty only on a Route, whose host the cluster can choose. */
  hosts: string[];
  path: string;
  extraPaths: string[];
  /** Native gRPC is served beside the UI. */
  grpc: boolean;
  backend: Backend;
  /** `grpc` gets native gRPC, and `backend` all else. Where one is missing, traffic goes to Argo CD's own Service. */
  ownServices: { backend?: OwnService; grpc?: OwnService };
  labels: StringMap;
  /** The user's, for every child. */
  annotations: StringMap;
  /** The provider's, for the Ingress or the routes alone. The user's win over them. */
  providerAnnotations?: StringMap;
  /** Set at creation, and neither restored nor removed afterwards. */
  initialAnnotations?: StringMap;
  carrier: Carriers[Through];
  /** The provider that the user chose. */
  provider?: ProviderName;
  /** Whether the parent gives each value, or it is a default. */
  stated: Record<'hosts' | 'path' | 'tls', boolean>;
  /** The parent's fields behind all this, for messages. */
  fields: Record<'backend' | 'hosts' | 'path' | 'annotations' | 'className' | 'tls', Path>;
}

export function isThrough<Through extends Carrier['kind']>(
  exposure: Exposure,
  kind: Through,
): exposure is Exposure & Exposure<Through> {
  return exposure.carrier.kind === kind;
}

/** The annotations that the Ingress or the routes are created with. */
export function carrierAnnotations({
  initialAnnotations,
  providerAnnotations,
  annotations,
}: Exposure): StringMap {
  return { ...initialAnnotations, ...providerAnnotations, ...annotations };
}

export function terminationOf({
  carrier,
  backend,
}: Exposure<'route'>): NonNullable<RouteSettings['termination']> {
  return carrier.termination ?? (backend.tls ? 'reencrypt' : 'edge');
}
