# The chart's defaults as plain manifests: kubectl apply -k config/default
# To uninstall, delete operator.yaml only. Deleting the CRD deletes every ArgoCDExposure and its routes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd.yaml
  - operator.yaml
images:
  - name: argocd-ingress-operator
    # No image is published. Build and push one, and name it here.
    newName: argocd-ingress-operator
