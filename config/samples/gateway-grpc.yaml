# The argocd CLI's native gRPC, on the ArgoCD's gRPC host.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: cli
spec:
  argocd: argocd
  endpoint: grpc
  gateway:
    parentRefs:
      - { name: edge, namespace: infra, sectionName: https }
