export const FIELD_MANAGER = 'argocd-ingress-operator';
/** argocd-operator's binary is called `manager`, and it sets no name of its own. */
export const UPSTREAM_FIELD_MANAGER = 'manager';
export const UPSTREAM_FINALIZER = 'argoproj.io/finalizer';

/** An ArgoCD's conditions are shared with argocd-operator, so the types of ours carry this prefix. */
export const ARGOCD_CONDITION_PREFIX = 'argocd-ingress.dev/';
export const ADOPT_ANNOTATION = 'argocd-ingress.dev/adopt';
export const PAUSED_ANNOTATION = 'argocd-ingress.dev/paused';
export const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';

export const DEFAULT_CLASS_ANNOTATION = 'ingressclass.kubernetes.io/is-default-class';

/** The only ConfigMap that the operator may read. */
export const PARAMS_CONFIG_MAP = 'argocd-cmd-params-cm';

export const NAME_LABEL = 'app.kubernetes.io/name';
export const PART_OF_LABEL = 'app.kubernetes.io/part-of';
export const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by';
