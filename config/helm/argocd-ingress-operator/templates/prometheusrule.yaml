{{- if .Values.prometheusRule.enabled }}
{{- $ours := printf "{job=%q,namespace=%q}" (include "operator.name" .) .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (include "operator.metadata" . | fromYaml) (dict "labels" .Values.prometheusRule.labels) | toYaml | nindent 2 }}
spec:
  groups:
    - name: argocd-ingress-operator
      rules:
        {{- if not .Values.dryRun }}
        - alert: ArgoCDIngressNoLeader
          expr: absent(leader_election_master_status{{ $ours }} == 1)
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: No replica of argocd-ingress-operator leads, so drift is not being repaired.
        {{- end }}
        - alert: ArgoCDIngressOutOfSync
          expr: max by (kind) (argocd_ingress_parents_out_of_sync{{ $ours }}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: An ArgoCD or ArgoCDExposure is out of sync. Its Synced condition says why.
        - alert: ArgoCDIngressContested
          expr: max(argocd_ingress_contested_children{{ $ours }}) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Another writer keeps undoing repairs. The parent's Synced condition names it.
        - alert: ArgoCDIngressReconcileErrors
          expr: sum(rate(controller_runtime_reconcile_errors_total{{ $ours }}[10m])) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: Writes by argocd-ingress-operator keep failing. Its log says why.
{{- end }}
