# Argo CD from the Helm chart or install.yaml. The port, TLS mode and root path are read from its Deployment.
# Unlike those in samples/, it renders only beside the install's own manifests:
#   argocd-ingress render -f install.yaml -f config/examples/discovery.yaml
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: discovered
spec:
  service: { name: argocd-server }
  hosts: [cd.example.com]
  ingress:
    className: nginx
    tls:
      - secretName: cd-tls
