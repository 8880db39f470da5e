import { loadAll } from 'js-yaml';
import { findBinary } from './binaries.ts';
import { outputOf } from './processes.ts';

export const NAME = 'argocd-ingress-operator';
export const CHART = `config/helm/${NAME}`;

/** Runs Helm in the test's namespace, as the admin unless `args` has `--kube-token`. It throws if Helm fails. */
export function helm({ plane, ns }, ...args) {
  const env = { HOME: plane.folder, KUBECONFIG: plane.kubeconfig, KUBE_FEATURE_WatchListClient: 'false' };
  return outputOf(findBinary('helm'), [...args, `--namespace=${ns}`], { env });
}

/** The objects that a Helm command prints. */
export async function helmObjects(cluster, ...args) {
  return loadAll(await helm(cluster, ...args)).filter(Boolean);
}

/** Starts the operator as the Deployment among `objects` would: with its arguments, environment and ServiceAccount. */
export async function startAsDeployed(cluster, objects) {
  const { metadata, spec } = objects.find(({ kind }) => kind === 'Deployment');
  const { containers, serviceAccountName } = spec.template.spec;
  const [{ args, env = [] }] = containers;
  const token = await cluster.plane.tokenFor(metadata.namespace, serviceAccountName);
  const operator = await cluster.start({
    args: [...args.slice(1), `--leader-election-namespace=${metadata.namespace}`],
    env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
    user: { token },
  });
  return { operator, token };
}
