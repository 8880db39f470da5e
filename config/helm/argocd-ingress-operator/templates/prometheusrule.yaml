{{- if .Values.prometheusRule.enabled }}
{{- $job := include "operator.name" . }}
{{- $ours := printf "{job=%q,namespace=%q}" $job .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (include "operator.metadata" . | fromYaml) (dict "labels" .Values.prometheusRule.labels) | toYaml | nindent 2 }}
spec:
  groups:
    {{- /* Every alert keeps `namespace` and `job`, so that Alertmanager can route it and tell two releases apart. */}}
    - name: argocd-ingress-operator
      rules:
        {{- /* A dry run holds no Lease, and makes nothing Ready. */}}
        {{- if not .Values.dryRun }}
        - alert: ArgoCDIngressNoLeader
          expr: absent(leader_election_master_status{{ $ours }} == 1)
          for: 5m
          labels:
            severity: warning
            namespace: {{ .Release.Namespace | quote }}
            job: {{ $job }}
          annotations:
            summary: No replica of argocd-ingress-operator leads, so drift is not being repaired.
        - alert: ArgoCDIngressNotReady
          expr: max by (namespace, job, kind) (argocd_ingress_parents_not_ready{{ $ours }}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: An ArgoCD or ArgoCDExposure is not Ready, so Argo CD may be unreachable. Its Ready condition says why.
        {{- end }}
        - alert: ArgoCDIngressOutOfSync
          expr: max by (namespace, job, kind) (argocd_ingress_parents_out_of_sync{{ $ours }}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: An ArgoCD or ArgoCDExposure is out of sync. Its Synced condition says why.
        - alert: ArgoCDIngressContested
          expr: max by (namespace, job) (argocd_ingress_contested_children{{ $ours }}) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Another writer keeps undoing repairs. The parent's Synced condition names it.
        - alert: ArgoCDIngressReconcileErrors
          expr: sum by (namespace, job) (rate(controller_runtime_reconcile_errors_total{{ $ours }}[10m])) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: Writes by argocd-ingress-operator keep failing. Its log says why.
{{- end }}
