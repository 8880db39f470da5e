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
      request: 0s # no limit: any other value cuts the UI's live streams
    httpRedirect:
      parentRefs:
        - { name: edge, namespace: infra, sectionName: http }
