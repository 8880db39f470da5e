// The kinds that every supported cluster serves. Knowing them saves a command a request and a round trip for each API.
import { listAt } from '../object/path.ts';
import type { ApiResource } from './discovery.ts';

const NAMESPACED = {
  v1: ['ConfigMap', 'PersistentVolumeClaim', 'Pod', 'Secret', 'Service', 'ServiceAccount'],
  'apps/v1': ['DaemonSet', 'Deployment', 'StatefulSet'],
  'autoscaling/v2': ['HorizontalPodAutoscaler'],
  'batch/v1': ['CronJob', 'Job'],
  'networking.k8s.io/v1': ['Ingress', 'NetworkPolicy'],
  'policy/v1': ['PodDisruptionBudget'],
  'rbac.authorization.k8s.io/v1': ['Role', 'RoleBinding'],
};
const CLUSTER_WIDE = {
  v1: ['Namespace', 'PersistentVolume'],
  'admissionregistration.k8s.io/v1': ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'networking.k8s.io/v1': ['IngressClass'],
  'rbac.authorization.k8s.io/v1': ['ClusterRole', 'ClusterRoleBinding'],
  'scheduling.k8s.io/v1': ['PriorityClass'],
  'storage.k8s.io/v1': ['StorageClass'],
};

export function stableResource(
  apiVersion: string,
  kind: string,
): Pick<ApiResource, 'name' | 'namespaced'> | undefined {
  const namespaced = listAt(NAMESPACED, [apiVersion]).includes(kind);
  if (!namespaced && !listAt(CLUSTER_WIDE, [apiVersion]).includes(kind)) return undefined;
  return { name: `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`, namespaced };
}
