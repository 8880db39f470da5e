import type { ProviderName } from '../api/argocd-exposure.ts';
import type { Problem } from '../api/problem.ts';
import type { Listener } from '../exposure/listeners.ts';
import type { Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { StringMap } from '../object/types.ts';

/** What an Ingress's annotations ask of its controller, since an Ingress has no fields for these. */
export interface IngressBehaviour {
  /** TLS is not ended at the edge, so paths and access control are not applied. */
  passthrough?: boolean;
  /** The edge serves HTTPS even with no `spec.tls`. */
  endsTls?: boolean;
  /** The port that the edge is told to listen on. */
  port?: number;
  /** The matched prefix is replaced by `to`, a path as `literalPrefix` gives it. `to` is unset if that cannot be seen. */
  rewrite?: { annotation: string; to?: string };
}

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
}

/** What one controller needs, and what it cannot do. */
export interface Provider extends Controller {
  name: ProviderName;
  /** Matches the keys of the annotations that it reads on Argo CD's own Service. The cache keeps only these. */
  serviceAnnotations?: RegExp;
  readIngress?(annotations: StringMap): IngressBehaviour;
  /** The port at which users reach a listener, where that is not the listener's own. */
  publicPort?(listener: Listener): number | undefined;
  /** Adds just what traffic needs, or throws a `Refusal`. An ArgoCD's own Ingresses are never decorated. */
  decorate?(exposure: Exposure, view: ClusterView): Exposure;
  /** What is wrong with an exposure as it will be written. */
  validate(exposure: Exposure, view: ClusterView): (Problem | undefined)[];
}
