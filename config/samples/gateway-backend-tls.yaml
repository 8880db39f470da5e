# Argo CD from the Helm chart with TLS on, and a gateway that checks its certificate.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: helm-reencrypt
spec:
  service: { name: argo-cd-argocd-server, port: 443, tls: true }
  hosts: [helm.example.com]
  gateway:
    parentRefs:
      - { name: edge, namespace: infra, sectionName: https }
    backendTLS:
      hostname: argocd-server
      caCertificateRefs:
        - name: argocd-ca
