import type {
  EndpointName,
  GatewaySettings,
  IngressSettings,
  RouteSettings,
} from '../api/argocd-exposure.ts';
import type { Problem } from '../api/problem.ts';
import type { Path } from '../object/path.ts';
import type { KubeObject, ResourceType, StringMap } from '../object/types.ts';

export interface Backend {
  service: string;
  port: number;
  /** Unknown for a named Service that cannot be seen. */
  portName: string | undefined;
  /** Whether what listens there expects TLS. */
  tls: boolean;
  /** How to reach the same pods through a Service of our own. Unknown like `portName`. */
  pods: { selector: StringMap; targetPort: number | string } | undefined;
  /** The server's `--rootpath`. Unknown for a named Service. */
  rootPath: string | undefined;
  /** Every Service of this Argo CD. An object that routes only to these may be adopted. */
  family: string[];
}

interface Carriers {
  ingress: { kind: 'ingress'; portBy: 'name' | 'number' } & IngressSettings;
  gateway: { kind: 'gateway' } & GatewaySettings;
  route: { kind: 'route' } & RouteSettings;
}

export type Carrier = Carriers[keyof Carriers];

/** One way of reaching one endpoint of Argo CD. */
export interface Exposure<Through extends Carrier['kind'] = Carrier['kind']> {
  name: string;
  endpoint: EndpointName;
  /** Empty only on a Route, whose host the cluster can choose. */
  hosts: string[];
  path: string;
  backend: Backend;
  labels: StringMap;
  annotations: StringMap;
  /** Set at creation, and neither restored nor removed afterwards. */
  initialAnnotations?: StringMap;
  carrier: Carriers[Through];
  /** The parent's fields behind all this, for messages. */
  fields: Record<'backend' | 'path' | 'annotations' | 'className' | 'tls', Path>;
}

/** One part of what a parent asks for. With neither an exposure nor a refusal, it asks for nothing. */
export interface Intent {
  exposure?: Exposure;
  refusal?: Problem;
  /** The Ingresses that this part answers for. If absent, it answers for all of the parent's children. */
  ingressNames?: string[];
}

/** What the parent's namespace holds, as far as it is known: from the caches, or from the files given to `render`. */
export interface Surroundings {
  find(type: ResourceType, name: string): KubeObject | undefined;
  /** False where nothing can be said of what is missing. */
  knows(type: ResourceType): boolean;
  defaultIngressClasses(): string[];
}
