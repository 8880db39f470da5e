# A small ArgoCD CRD for clusters without argocd-operator. It keeps every field that it is given.
# Use `kubectl create`, never `apply`: it must not replace the CRD of argocd-operator or OpenShift GitOps.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: argocds.argoproj.io
  labels:
    app.kubernetes.io/part-of: argocd-ingress-operator
spec:
  group: argoproj.io
  scope: Namespaced
  names:
    kind: ArgoCD
    listKind: ArgoCDList
    plural: argocds
    singular: argocd
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Host
          type: string
          jsonPath: .spec.server.host
        - name: Synced
          type: string
          jsonPath: .status.conditions[?(@.type=="argocd-ingress.dev/Synced")].status
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="argocd-ingress.dev/Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="argocd-ingress.dev/Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: An Argo CD instance. argocd-ingress-operator reads how it is reached, and nothing else.
          type: object
          properties:
            spec:
              description: The fields of argocd-operator's ArgoCD. Mistakes are reported in the status.
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              description: What operators last found.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
