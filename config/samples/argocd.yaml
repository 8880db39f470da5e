# An ArgoCD with its server and gRPC Ingresses. Of the controllers in docs/providers.md, only nginx serves the second.
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: argocd
spec:
  server:
    host: cd.example.com
    insecure: true # TLS ends at the ingress controller or the gateway
    ingress:
      enabled: true
      ingressClassName: nginx
      tls:
        - hosts: [cd.example.com]
          secretName: cd-tls
    grpc:
      host: grpc.cd.example.com
      ingress:
        enabled: true
        ingressClassName: nginx
