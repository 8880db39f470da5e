apiVersion: v2
name: argocd-ingress-operator
description: Keeps the Ingresses and Gateway API routes of Argo CD in sync
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.29.0-0'
keywords: [argocd, ingress, gateway-api, gitops]
