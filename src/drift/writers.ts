// The one table of the tools and controllers that write to objects, and of what each may write.

export interface DeploymentTool {
  name: string;
  /** The labels and annotations with which it marks what it deployed. */
  marks: string[];
  managers: string[];
}

export const DEPLOYMENT_TOOLS: DeploymentTool[] = [
  {
    name: 'Flux',
    marks: ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name'],
    managers: ['kustomize-controller', 'helm-controller'],
  },
  { name: 'Helm', marks: ['meta.helm.sh/release-name'], managers: ['helm'] },
  {
    name: 'Argo CD',
    marks: ['argocd.argoproj.io/tracking-id', 'argocd.argoproj.io/instance', 'app.kubernetes.io/instance'],
    managers: ['argocd-controller', 'argocd-application-controller'],
  },
  { name: 'kapp', marks: ['kapp.k14s.io/app'], managers: [] },
  { name: 'a kubectl ApplySet', marks: ['applyset.kubernetes.io/part-of'], managers: [] },
  { name: 'Terraform', marks: [], managers: ['Terraform', 'HashiCorp'] },
];

/** A field's name, or a list item's `name`. A pattern covers everything below the place that it leads to. */
export type PathPattern = (string | RegExp)[];

/** What one writer may set without that being drift. */
export interface Writer {
  name: string;
  /** If omitted, the path alone identifies the writer. */
  managers?: RegExp;
  /** As in `Deployment.apps`. If omitted, any kind. */
  kinds?: string[];
  paths: PathPattern[];
  /** It also replaces what a manifest sets there. Otherwise it only adds. */
  overwrites?: boolean;
}

const ANY = /(?:)/;
const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'Rollout.argoproj.io'];
const WEBHOOKS = ['Mutating', 'Validating'].map(
  (it) => `${it}WebhookConfiguration.admissionregistration.k8s.io`,
);
const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
const API_SERVICE = 'APIService.apiregistration.k8s.io';
const INGRESS = 'Ingress.networking.k8s.io';
const POD = ['spec', 'template'];

/** A label or an annotation. */
const mark = (key: string | RegExp): PathPattern => ['metadata', /^(labels|annotations)$/, key];
const podAnnotation = (key: string | RegExp): PathPattern => [...POD, 'metadata', 'annotations', key];

export const CA_BUNDLES: PathPattern[] = [
  ['webhooks', ANY, 'clientConfig', 'caBundle'],
  ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'],
  ['spec', 'caBundle'],
];
/** The annotations and labels with which an object asks for a CA bundle. */
export const CA_INJECTION =
  /^(cert-manager\.io\/inject-(ca-from(-secret)?|apiserver-ca)|service\.(alpha|beta)\.openshift\.io\/inject-cabundle)$/;

/** Where tools keep their own records. */
export const BOOKKEEPING: Writer[] = [
  {
    name: 'kubectl',
    paths: [mark('kubectl.kubernetes.io/last-applied-configuration'), mark(/^applyset\.kubernetes\.io\//)],
  },
  { name: 'Argo CD', paths: [mark(/^argocd\.argoproj\.io\/(tracking-id|instance|installation-id)$/)] },
  { name: 'Argo CD', managers: /^argocd/, paths: [mark('app.kubernetes.io/instance')] },
  { name: 'Helm', paths: [mark(/^meta\.helm\.sh\//)] },
  { name: 'Helm', managers: /^helm/, paths: [mark('app.kubernetes.io/managed-by')] },
  { name: 'Flux', paths: [mark(/^(kustomize|helm)\.toolkit\.fluxcd\.io\//)] },
  { name: 'kapp', paths: [mark(/^kapp\.k14s\.io\//)] },
  {
    name: 'Kubernetes',
    kinds: WORKLOADS,
    paths: [mark(/^(deployment\.kubernetes\.io\/|deprecated\.daemonset\.template\.generation$)/)],
  },
];

export const CONTROLLERS: Writer[] = [
  {
    name: 'a rollout restart',
    kinds: WORKLOADS,
    paths: [podAnnotation('kubectl.kubernetes.io/restartedAt')],
  },
  { name: 'a rollout restart', kinds: ['Rollout.argoproj.io'], paths: [['spec', 'restartAt']] },
  {
    name: 'an autoscaler',
    managers: /^(kube-controller-manager|k3s|keda(-operator)?)$/,
    paths: [['spec', 'replicas']],
    overwrites: true,
  },
  {
    name: 'Kubernetes',
    managers: /^(kube-(controller-manager|scheduler|apiserver)|kubelet|k3s)$/,
    paths: [mark(ANY)],
  },
  {
    name: 'the volume binder',
    managers: /^(kube-controller-manager|k3s)$/,
    kinds: ['PersistentVolumeClaim', 'PersistentVolume'],
    paths: [['spec', /^(volumeName|storageClassName|claimRef)$/]],
  },
  {
    name: 'the token controller',
    managers: /^(kube-controller-manager|k3s)$/,
    kinds: ['ServiceAccount', 'Secret'],
    paths: [['secrets'], ['data', /^(token|namespace|ca\.crt)$/]],
  },
  {
    name: 'Reloader',
    kinds: WORKLOADS,
    paths: [
      podAnnotation(/^reloader\.stakater\.com\//),
      [...POD, 'spec', 'containers', ANY, 'env', /^STAKATER_/],
    ],
  },
  {
    name: 'Rancher',
    paths: [mark(/^([-\w.]+\.)?cattle\.io\//), podAnnotation(/^([-\w.]+\.)?cattle\.io\//)],
  },
  {
    name: "GKE's load balancer controller",
    managers: /^glbc$/,
    kinds: [INGRESS, 'Service'],
    paths: [mark(ANY)],
  },
  { name: 'GKE', kinds: ['Service'], paths: [mark('cloud.google.com/neg-status')] },
  { name: 'GKE Autopilot', paths: [mark(/^autopilot\.gke\.io\//)] },
  {
    name: 'MetalLB',
    kinds: ['Service'],
    paths: [mark(/^metallb\.(io|universe\.tf)\/ip-allocated-from-pool$/)],
  },
  {
    name: "AKS's admissions enforcer",
    managers: /^admissionsenforcer$/,
    kinds: WEBHOOKS,
    paths: [['webhooks', ANY, 'namespaceSelector']],
  },
  {
    name: 'a CA injector',
    managers:
      /^((cert-manager-)?cainjector|kube-webhook-certgen|service-ca-operator|pilot-discovery|istiod|elastic-operator|external-secrets|gatekeeper|keda|kyverno|crossplane)$/,
    kinds: [...WEBHOOKS, CRD, API_SERVICE],
    paths: CA_BUNDLES,
    overwrites: true,
  },
  {
    name: 'istiod',
    managers: /^(pilot-discovery|istiod)$/,
    kinds: WEBHOOKS,
    paths: [['webhooks', ANY, 'failurePolicy']],
    overwrites: true,
  },
  {
    name: 'OpenShift',
    managers: /^(openshift-controller-manager|openshift\.io\/image-registry-pull-secrets_.*)$/,
    kinds: ['ServiceAccount'],
    paths: [['imagePullSecrets'], ['secrets'], mark(ANY)],
  },
  {
    name: 'OpenShift',
    paths: [
      mark(
        /^(openshift\.io\/(sa\.scc\.|host\.generated$)|service\.(alpha|beta)\.openshift\.io\/serving-cert-signed-by$)/,
      ),
    ],
  },
  {
    name: 'OpenShift',
    managers: /^(cluster-policy-controller|pod-security-admission-label-synchronization-controller)$/,
    kinds: ['Namespace'],
    paths: [mark(ANY)],
  },
  { name: 'OLM', paths: [mark(/^(operators\.coreos\.com\/|olm\.operatorgroup)/)] },
  {
    name: 'Argo Rollouts',
    managers: /^rollouts-controller$/,
    paths: [mark(ANY), ['spec', 'selector', 'rollouts-pod-template-hash']],
  },
  {
    name: 'Argo CD',
    kinds: ['Application.argoproj.io'],
    paths: [
      ['operation'],
      mark(/^(argocd\.argoproj\.io\/(refresh|hydrate)|notified\.notifications\.argoproj\.io)$/),
    ],
  },
];
