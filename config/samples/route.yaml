# An OpenShift Route for one router shard. Termination follows the server's TLS mode.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: openshift
spec:
  argocd: argocd
  hosts: [cd.apps.example.com]
  labels:
    shard: internal
  route: {}
