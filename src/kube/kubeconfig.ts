import { findHomeDir, KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { load } from 'js-yaml';
import { existsSync, readFileSync } from 'node:fs';

import { delimiter, dirname, join, resolve } from 'node:path';
import { textAt } from '../object/path.ts';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
}

/** Finds the cluster as kubectl does: `--kubeconfig`, `KUBECONFIG`, `~/.kube/config`, then the pod's own. */
export function loadKubeConfig(flags: ClusterFlags): KubeConfig {
  const candidates = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  // Not os.homedir(), which throws for a UID that has no account, as in an OpenShift pod.
  if (candidates.length === 0) candidates.push(join(findHomeDir() ?? '/', '.kube', 'config'));
  const files = flags.kubeconfig ? [flags.kubeconfig] : candidates.filter((file) => existsSync(file));

  const config = new KubeConfig();
  if (files.length > 0) config.loadFromOptions(merge(files.map(loadFile)));
  else if (process.env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  else throw new Error(`no kubeconfig at ${candidates.join(', ')}: set KUBECONFIG or pass --kubeconfig`);

  if (flags.context) config.setCurrentContext(flags.context);
  if (!config.getCurrentCluster()) {
    const context = config.getCurrentContext();
    const cause = context ? `has no context "${context}" with a cluster` : 'has no current context';
    throw new Error(`the kubeconfig ${cause}: choose one with --context`);
  }
  return config;
}

export function defaultNamespace(config: KubeConfig): string {
  return config.getContextObject(config.getCurrentContext())?.namespace ?? 'default';
}

function loadFile(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const content = load(readFileSync(file, 'utf8'));
    if (content) config.loadFromFile(file);
    // client-node reads a token file in a pod, but overlooks kubectl's `tokenFile` in a kubeconfig.
    config.users = config.users.map((user, index) => {
      const tokenFile = textAt(content, ['users', index, 'user', 'tokenFile']);
      if (!tokenFile) return user;
      return { ...user, authProvider: { config: { tokenFile: resolve(dirname(file), tokenFile) } } };
    });
  } catch (error) {
    // A YAML error goes on to quote the lines around it, which may hold a token.
    const [cause] = (error as Error).message.split('\n');
    throw new Error(`cannot read the kubeconfig ${file}: ${cause ?? ''}`, { cause: error });
  }
  return config;
}

/** Look-ups take the first entry of a name, so the earlier file wins, as in kubectl. */
function merge(configs: KubeConfig[]): Parameters<KubeConfig['loadFromOptions']>[0] {
  return {
    clusters: configs.flatMap((config) => config.clusters),
    users: configs.flatMap((config) => config.users),
    contexts: configs.flatMap((config) => config.contexts),
    currentContext: configs.map((config) => config.currentContext).find(Boolean),
  };
}
