image:
  # No image is published. Build and push one, and name it here without its tag.
  repository: argocd-ingress-operator
  # If empty, the chart's appVersion.
  tag: ''
  # If set, it is used in place of the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads and the others stand by.
replicas: 2

# If empty, all namespaces, through a ClusterRole. Otherwise just these, through a Role in each.
watchNamespaces: []
# Manage only the ArgoCDs and ArgoCDExposures with these labels, as in "shard=a".
labelSelector: ''
# Read a server's TLS mode and root path from its Deployment and argocd-cmd-params-cm.
# If false, the operator gets no access to either, and an exposure with `service` must state `tls`.
discovery: true
# Log the plan and write nothing.
dryRun: false
logLevel: info

crds:
  # The ArgoCDExposure CRD. It is upgraded with the chart and kept on uninstall. Only one release may have it.
  exposure: true
  # A small ArgoCD CRD, for clusters without argocd-operator. It is installed only if there is none.
  argocd: false

rbac:
  create: true
  # Lets the built-in admin and edit roles manage ArgoCDExposures, and view read them. These are ClusterRoles.
  aggregate: true
  # With watchNamespaces, adds a ClusterRole that only lists and watches IngressClasses and GatewayClasses.
  # Without it, a mistyped class goes unnoticed, and a provider is not picked by the class's controller.
  readClasses: false

serviceAccount:
  create: true
  # If empty, the release's full name.
  name: ''
  annotations: {}

resources:
  requests:
    cpu: 20m
    memory: 100Mi
  limits:
    memory: 512Mi

# The restricted Pod Security profile. No UID is set: the image has one, and OpenShift assigns its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podDisruptionBudget:
  # It has an effect only with more than one replica.
  enabled: true

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap with the dashboard, for Grafana's sidecar. One release is enough: the dashboard shows them all.
grafanaDashboard:
  enabled: false
  # If empty, the release's.
  namespace: ''
  # The labels that the sidecar looks for. If empty, grafana_dashboard: "1".
  labels: {}
  annotations: {}

# Lets nothing in but scrapes of the metrics port.
networkPolicy:
  enabled: false
  # The peers that may scrape. If empty, any.
  metricsFrom: []

podAnnotations: {}
podLabels: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
# If empty, replicas prefer different nodes.
affinity: {}
