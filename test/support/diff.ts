import { cli } from './cli.ts';

/** `argocd-ingress diff` on a test's namespace. `input` is text, or objects. */
export function diff(cluster, input, args = [], kubeconfig = cluster.plane.kubeconfig) {
  const text = typeof input === 'string' ? input : JSON.stringify([input].flat());
  return cli(['diff', '-n', cluster.ns, '-f', '-', ...args], { input: text, kubeconfig });
}

export async function diffReport(cluster, input, args = [], kubeconfig = undefined) {
  const { code, stdout, stderr } = await diff(cluster, input, ['-o', 'json', ...args], kubeconfig);
  if (!stdout) throw new Error(`diff ended with ${code}: ${stderr}`);
  const report = JSON.parse(stdout);
  const differences = report.objects.flatMap((object) => object.differences);
  return { code, ...report, differences, drift: differences.filter(({ verdict }) => verdict === 'drift') };
}

export const APPLY_MODES = {
  'server-side': ['apply', '--server-side', '--force-conflicts', '--field-manager=argocd-controller'],
  'client-side': ['apply'],
};

export async function kubectlApply(cluster, mode, input) {
  const text =
    typeof input === 'string'
      ? input
      : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [input].flat() });
  const { code, stderr } = await cluster.plane.kubectl(
    [...APPLY_MODES[mode], '--validate=false', '-n', cluster.ns, '-f', '-'],
    text,
  );
  if (code !== 0) throw new Error(stderr);
}

/** For a user who has these verbs on everything, and no others. */
export async function readerKubeconfig(cluster, verbs = ['get', 'list']) {
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  const metadata = { name: `reader-${cluster.ns}` };
  const token = await cluster.plane.tokenFor(cluster.ns, 'reader');
  await cluster.api.create({
    apiVersion,
    kind: 'ClusterRole',
    metadata,
    rules: [{ apiGroups: ['*'], resources: ['*'], verbs }],
  });
  await cluster.api.create({
    apiVersion,
    kind: 'ClusterRoleBinding',
    metadata,
    roleRef: { kind: 'ClusterRole', name: metadata.name },
    subjects: [{ kind: 'ServiceAccount', name: 'reader', namespace: cluster.ns }],
  });
  return cluster.plane.writeKubeconfig({ user: { token } });
}
