# The UI, gRPC-Web and the CLI's native gRPC on one host.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: one-host
spec:
  argocd: argocd
  hosts: [argocd.example.com]
  grpc: true
  gateway:
    parentRefs:
      - { name: edge, namespace: infra, sectionName: https }
