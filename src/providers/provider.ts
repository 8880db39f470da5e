import type { V1ServicePort } from '@kubernetes/client-node';
import type { ProviderName } from '../api/argocd-exposure.ts';
import type { Problem } from '../api/problem.ts';
import type { Listener } from '../exposure/listeners.ts';
import type { Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { StringMap } from '../object/types.ts';
import type { AnnotationRule } from './annotations.ts';

/** What an Ingress's annotations ask of its controller, since an Ingress has no fields for these. */
export interface IngressBehaviour {
  /** The edge serves HTTPS even with no `spec.tls`. */
  endsTls?: boolean;
  /** The port that the edge is told to listen on. */
  port?: number;
  /** The matched prefix is replaced by `to`, a path as `literalPrefix` gives it. `to` is unset if that cannot be seen. */
  rewrite?: { annotation: string; to?: string };
}

/** One backend of an existing Ingress. */
export interface IngressBackend {
  /** The Ingress's. */
  annotations: StringMap;
  service: string;
  serviceAnnotations: StringMap;
  port: V1ServicePort | undefined;
}

/** How a controller uses a backend, where that is not for ordinary HTTP. */
export type BackendRole =
  /** It speaks gRPC to the backend, whatever the request is. */
  | 'grpc'
  /** It sends native gRPC there, and other requests to the next backend of the path. */
  | 'grpcRequests'
  /** The backend is no Service, but the name of a redirect to HTTPS. */
  | 'httpsRedirect';

/** An ingress controller or a gateway that can be told from others. */
export interface Controller {
  name: string;
  /** An IngressClass's `controller`, or a GatewayClass's `controllerName`. */
  controllers: string[];
  /** Class names that mean this controller where no class object can be seen. */
  classNames?: string[];
  /** It serves an Ingress that has no class, wherever it is installed. */
  servesClassless?: boolean;
  /** It goes by the class annotation alone, so no IngressClass need exist. */
  ignoresIngressClasses?: boolean;
  /** Matches the keys of its annotations that restrict who may reach Argo CD. */
  accessControl?: RegExp;
  /** Whether the annotations make one of `accessControl` let everyone in, in a way particular to this controller. */
  admitsEveryone?(key: string, annotations: StringMap): boolean;
  /** Matches the keys of the annotations on a Service that may restrict access to it. */
  serviceAccessControl?: RegExp;
  annotationRules?: AnnotationRule[];
  readIngress?(annotations: StringMap): IngressBehaviour;

  // The rest is only for `migrate`, which reads Ingresses that others wrote.
  /** It matches an `ImplementationSpecific` path with no wildcard exactly, and not as a prefix. */
  exactPaths?: 'all' | 'exceptRoot';
  /** What it assumes for an annotation that is absent, where that restricts access. */
  annotationDefaults?: StringMap;
  /** Matches the keys of the annotations that it applies to every Ingress of a host, whichever one has them. */
  hostWide?: RegExp;
  /** It adds HSTS to HTTPS responses unless told not to. */
  sendsHsts?: boolean;
  roleOf?(backend: IngressBackend): BackendRole | undefined;
}

/** What one controller needs, and what it cannot do. */
export interface Provider extends Controller {
  name: ProviderName;
  /** Matches the keys of the annotations that it reads on Argo CD's own Service. The cache keeps only these. */
  serviceAnnotations?: RegExp;
  /** The port at which users reach a listener, where that is not the listener's own. */
  publicPort?(listener: Listener): number | undefined;
  /** Adds just what traffic needs, or throws a `Refusal`. An ArgoCD's own Ingresses are never decorated. */
  decorate?(exposure: Exposure, view: ClusterView): Exposure;
  /** What is wrong with an exposure as it will be written. */
  validate(exposure: Exposure, view: ClusterView): (Problem | undefined)[];
}
