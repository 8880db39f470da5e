{{/* The one source of the operator's permissions. The plain manifests and the OLM bundle are generated from it. */}}

{{- define "operator.watchedRules" -}}
- apiGroups: [argoproj.io]
  resources: [argocds]
  verbs: [get, list, watch]
- apiGroups: [argocd-ingress.dev]
  resources: [argocdexposures]
  verbs: [get, list, watch]
- apiGroups: [argoproj.io]
  resources: [argocds/status]
  verbs: [patch]
- apiGroups: [argocd-ingress.dev]
  resources: [argocdexposures/status]
  verbs: [patch]
# OpenShift asks for these before it accepts an owner reference with blockOwnerDeletion.
- apiGroups: [argoproj.io]
  resources: [argocds/finalizers]
  verbs: [update]
- apiGroups: [argocd-ingress.dev]
  resources: [argocdexposures/finalizers]
  verbs: [update]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes, grpcroutes, tlsroutes, backendtlspolicies]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [route.openshift.io]
  resources: [routes]
  verbs: [get, list, watch, create, patch, delete]
# OpenShift asks for this before it lets a Route choose or change its host.
- apiGroups: [route.openshift.io]
  resources: [routes/custom-host]
  verbs: [create, update]
# Services are read as backends. The only ones that are written are an exposure's own.
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch, create, patch, delete]
# For their listeners, their addresses and their classes.
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [get, create, patch]
# For a server's TLS mode and root path.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [argocd-cmd-params-cm]
  verbs: [list, watch]
{{- end -}}

{{/* Without these, a missing IngressClass goes unreported. */}}
{{- define "operator.clusterRules" -}}
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: [list, watch]
{{- end -}}

{{- define "operator.leaseRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch, create, update]
{{- end -}}
