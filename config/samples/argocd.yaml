# An ArgoCD with its server and gRPC Ingresses.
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
      ingressClassName: traefik
      tls:
        - hosts: [cd.example.com]
          secretName: cd-tls
    grpc:
      host: grpc.cd.example.com
      ingress:
        enabled: true
        ingressClassName: traefik
