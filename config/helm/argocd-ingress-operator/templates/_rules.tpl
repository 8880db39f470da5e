{{/* The operator's permissions. The plain manifests and the OLM bundle are generated from these. */}}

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
# The kinds of child. Services are also read as backends; only an exposure's own are written.
{{ include "operator.childRules" . }}
# For their listeners, their addresses and their classes.
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [get, create, patch]
{{- if include "operator.hasDiscovery" . }}
# Discovery reads a server's TLS mode and root path from these.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [argocd-cmd-params-cm]
  verbs: [list, watch]
{{- end }}
{{- end -}}

{{/* A class names its controller, which picks the provider. Only a ClusterRole can grant these. */}}
{{- define "operator.classRules" -}}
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
