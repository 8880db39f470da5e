export const FIELD_MANAGER = 'argocd-ingress-operator';
/** argocd-operator's binary is called `manager`, and it sets no name of its own. */
export const UPSTREAM_FIELD_MANAGER = 'manager';
export const UPSTREAM_FINALIZER = 'argoproj.io/finalizer';

export const ARGOCD_CONDITION = 'argocd-ingress.dev/Synced';
export const PAUSED_ANNOTATION = 'argocd-ingress.dev/paused';
export const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';

export const NAME_LABEL = 'app.kubernetes.io/name';
export const PART_OF_LABEL = 'app.kubernetes.io/part-of';
export const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by';
