# TLS from the browser all the way to Argo CD, through a TLSRoute.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: helm-passthrough
spec:
  service: { name: argo-cd-argocd-server, port: 443, tls: true }
  hosts: [tls.example.com]
  gateway:
    parentRefs:
      - { name: edge, namespace: infra, sectionName: passthrough }
    passthrough: true
