# The UI and API through a Gateway, with a redirect from HTTP.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: public
spec:
  argocd: argocd
  gateway:
    parentRefs:
      - { name: edge, namespace: infra, sectionName: https }
    timeouts:
      request: 5m
    httpRedirect:
      parentRefs:
        - { name: edge, namespace: infra, sectionName: http }
