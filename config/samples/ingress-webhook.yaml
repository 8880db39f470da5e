# Only /api/webhook is public. The UI stays private.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: git-webhook
spec:
  argocd: argocd
  endpoint: webhook
  hosts: [hooks.example.com]
  ingress:
    className: public
    tls:
      - secretName: hooks-tls
