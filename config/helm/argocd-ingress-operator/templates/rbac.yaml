{{- define "operator.grant" }}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
{{- range $isBinding := list false true }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ ternary "Binding" "" $isBinding }}
metadata:
  name: {{ $.name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "operator.labels" $.root | nindent 4 }}
{{- if $isBinding }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $.name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "operator.serviceAccount" $.root }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- else }}
rules:
  {{- $.rules | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $name := include "operator.clusterName" . }}
{{- $watched := include "operator.watchedRules" . }}
{{- $classes := include "operator.classRules" . }}
{{- range .Values.watchNamespaces }}
{{- include "operator.grant" (dict "root" $ "name" $name "namespace" . "rules" $watched) }}
{{- else }}
{{- include "operator.grant" (dict "root" $ "name" $name "rules" (printf "%s\n%s" $watched $classes)) }}
{{- end }}
{{- if and .Values.watchNamespaces .Values.rbac.readClasses }}
{{- include "operator.grant" (dict "root" . "name" $name "rules" $classes) }}
{{- end }}
{{- $lease := printf "%s-lease" (include "operator.name" .) }}
{{- include "operator.grant" (dict "root" . "name" $lease "namespace" .Release.Namespace "rules" (include "operator.leaseRules" .)) }}
{{- end }}
