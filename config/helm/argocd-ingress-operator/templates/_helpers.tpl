{{- define "operator.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains "argocd-ingress" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{/* Two releases of one name in two namespaces must not share a cluster-wide object. */}}
{{- define "operator.clusterName" -}}
{{ include "operator.name" . }}-{{ .Release.Namespace }}
{{- end -}}

{{- define "operator.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "operator.name" .) | quote }}
{{- end -}}

{{- define "operator.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "operator.labels" -}}
{{ include "operator.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "operator.metadata" -}}
name: {{ include "operator.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "operator.labels" . | nindent 2 }}
{{- end -}}

{{/* Not empty if discovery is on. `helm upgrade --reuse-values` leaves newer values unset, so unset means on. */}}
{{- define "operator.hasDiscovery" -}}
{{- if ne (toString .Values.discovery) "false" }}true{{ end -}}
{{- end -}}
