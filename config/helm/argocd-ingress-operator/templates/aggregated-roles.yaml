{{- if and .Values.rbac.create .Values.rbac.aggregate }}
{{- range $role := list "edit" "view" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "operator.clusterName" $ }}-{{ $role }}
  labels:
    {{- include "operator.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- if eq $role "view" }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [argocd-ingress.dev]
    resources: [argocdexposures]
    verbs: {{ ternary "[get, list, watch]" "[create, update, patch, delete, deletecollection]" (eq $role "view") }}
{{- end }}
{{- end }}
