# An allow-list and HSTS. The Middleware is Traefik's own object, in this namespace.
apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata:
  name: office
spec:
  argocd: argocd
  hosts: [office.example.com]
  gateway:
    parentRefs:
      - { name: edge, namespace: infra, sectionName: https }
    filters:
      - type: ExtensionRef
        extensionRef: { group: traefik.io, kind: Middleware, name: office-only }
      - type: ResponseHeaderModifier
        responseHeaderModifier:
          set:
            - { name: Strict-Transport-Security, value: max-age=31536000 }
