// client-node's KubeConfig class is not used: it rejects files that kubectl accepts, and importing it loads every API model.
import { type Cluster, newClusters, newUsers, type User } from '@kubernetes/client-node/dist/config_types.js';
import { load } from 'js-yaml';
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { isRecord, listAt, textAt, valueAt } from '../object/path.ts';
import { messageOf, quote } from '../object/text.ts';
import type { ExecConfig } from './exec-plugin.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
}

/** client-node's reading of a user, with the fields that it overlooks. */
export interface KubeUser extends User {
  exec?: ExecConfig;
  tokenFile?: string;
  impersonateUid?: string;
  impersonateGroups?: string[];
  impersonateExtra?: Record<string, string[]>;
}

/** The chosen context of a kubeconfig. Every path in it is absolute. */
export interface KubeConfig {
  cluster: Cluster;
  user: KubeUser;
  namespace: string | undefined;
}

interface ConfigFile {
  path: string;
  content: unknown;
}

/** A named cluster, user or context, with the folder that its paths are relative to. */
interface Entry {
  name: string;
  fields: unknown;
  folder: string;
}

/** Finds the cluster as kubectl does: `--kubeconfig`, `KUBECONFIG`, `~/.kube/config`, then the pod's own. */
export function loadKubeConfig(flags: ClusterFlags): KubeConfig {
  const { KUBECONFIG, HOME, USERPROFILE, KUBERNETES_SERVICE_HOST } = process.env;
  const candidates = KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  // Not os.homedir(), which throws for a UID that has no account, as in an OpenShift pod.
  if (candidates.length === 0) candidates.push(join(HOME ?? USERPROFILE ?? '/', '.kube', 'config'));
  const paths = flags.kubeconfig ? [flags.kubeconfig] : candidates.filter((path) => existsSync(path));

  if (paths.length > 0) return selectContext(paths.map(readConfigFile), flags.context);
  if (KUBERNETES_SERVICE_HOST && !flags.context) return inCluster(KUBERNETES_SERVICE_HOST);
  throw new Error(`no kubeconfig at ${candidates.join(', ')}: set KUBECONFIG or pass --kubeconfig`);
}

export function defaultNamespace(config: KubeConfig): string {
  return config.namespace || 'default';
}

function readConfigFile(path: string): ConfigFile {
  try {
    // `json` lets a repeated key override the earlier one, as in kubectl.
    return { path, content: load(readFileSync(path, 'utf8'), { json: true }) };
  } catch (error) {
    // A YAML error goes on to quote the lines around it, which may hold a token.
    const [cause] = existsSync(path) ? messageOf(error).split('\n') : ['no such file'];
    throw new Error(`cannot read the kubeconfig ${path}: ${cause ?? ''}`, { cause: error });
  }
}

/** Reads only the entries that the context names, so a broken one elsewhere does no harm. */
function selectContext(files: ConfigFile[], chosen: string | undefined): KubeConfig {
  const name = chosen || files.map(({ content }) => textAt(content, ['current-context'])).find(Boolean);
  const context = findEntry(files, 'context', name)?.fields;
  const clusterEntry = findEntry(files, 'cluster', textAt(context, ['cluster']));
  if (!clusterEntry) {
    const cause = name ? `has no context ${quote(name)} with a cluster` : 'has no current context';
    const names = files
      .flatMap(({ content }) => listAt(content, ['contexts']))
      .map((it) => textAt(it, ['name']));
    throw new Error(`the kubeconfig ${cause}: give --context one of ${quote(names)}`);
  }
  const cluster = readCluster(clusterEntry);
  const userEntry = findEntry(files, 'user', textAt(context, ['user']));
  const user = userEntry ? readUser(userEntry, clusterEntry) : { name: '' };
  return { cluster, user, namespace: textAt(context, ['namespace']) };
}

/** The first file that has the name wins. */
function findEntry(files: ConfigFile[], kind: string, name: string | undefined): Entry | undefined {
  if (!name) return undefined;
  for (const { path, content } of files) {
    const entry = listAt(content, [`${kind}s`]).find((each) => textAt(each, ['name']) === name);
    if (entry) return { name, fields: valueAt(entry, [kind]), folder: dirname(path) };
  }
  return undefined;
}

function readCluster(entry: Entry): Cluster {
  const { name, fields } = entry;
  const invalid = (field: string): Error =>
    new Error(`the kubeconfig's cluster ${quote(name)} has no valid URL in ${field}`);
  if (!textAt(fields, ['server'])) throw invalid('server');
  const [cluster] = newClusters([{ name, cluster: fields }]) as [Cluster];
  const scheme = cluster.caData || cluster.caFile || cluster.skipTLSVerify ? 'https' : 'http';
  const server = cluster.server.includes('://') ? cluster.server : `${scheme}://${cluster.server}`;
  if (!URL.canParse(server) || !/^https?:/i.test(server)) throw invalid('server');
  return { ...cluster, server, caFile: pathAt(entry, 'certificate-authority') };
}

function readUser(entry: Entry, cluster: Entry): KubeUser {
  const { name, fields } = entry;
  const [user] = newUsers([{ name, user: fields }]) as [User];
  const extra = valueAt(fields, ['as-user-extra']);
  return {
    ...user,
    certFile: pathAt(entry, 'client-certificate'),
    keyFile: pathAt(entry, 'client-key'),
    tokenFile: pathAt(entry, 'tokenFile'),
    exec: user.exec ? readExec(entry, cluster) : undefined,
    impersonateUid: textAt(fields, ['as-uid']),
    impersonateGroups: listAt(fields, ['as-groups']).map(String),
    impersonateExtra: isRecord(extra) ? (extra as Record<string, string[]>) : undefined,
  };
}

function readExec({ name, fields, folder }: Entry, cluster: Entry): ExecConfig {
  const command = textAt(fields, ['exec', 'command']);
  if (!command) throw new Error(`the kubeconfig's user ${quote(name)} has no exec.command`);
  const extension = listAt(cluster.fields, ['extensions']).find(
    (each) => textAt(each, ['name']) === 'client.authentication.k8s.io/exec',
  );
  return {
    ...(valueAt(fields, ['exec']) as ExecConfig),
    // A bare name is looked up on the PATH.
    command: basename(command) === command ? command : resolve(folder, command),
    clusterConfig: valueAt(extension, ['extension']),
  };
}

function pathAt({ fields, folder }: Entry, field: string): string | undefined {
  const path = textAt(fields, [field]);
  return path ? resolve(folder, path) : undefined;
}

function inCluster(host: string): KubeConfig {
  const name = 'in-cluster';
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${process.env.KUBERNETES_SERVICE_PORT ?? 443}`;
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  return {
    cluster: { name, server, caFile: `${SERVICE_ACCOUNT}/ca.crt`, skipTLSVerify: false },
    user: { name, tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
  };
}
