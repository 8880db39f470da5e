import { Refusal } from '../api/problem.ts';
import { INGRESS } from '../api/resources.ts';
import { viewOfObjects } from '../instance/cluster-view.ts';
import { KubeClient } from '../kube/client.ts';
import { Connection } from '../kube/connection.ts';
import { type ClusterFlags, defaultNamespace, type KubeConfig, loadKubeConfig } from '../kube/kubeconfig.ts';
import { ReadThrough } from '../lookup/read-through.ts';
import { InputError, type Manifest } from '../manifests/parse.ts';
import { type Choices, parseDrop, parseFilter, parseGateway } from '../migrate/choices.ts';
import { readOldIngress } from '../migrate/ingress.ts';
import { migrate, type Migration } from '../migrate/migrate.ts';
import { formatObstacles, formatManifests } from '../migrate/report.ts';
import { withObjects } from '../migrate/views.ts';
import { messageOf, quote, truncate } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { readInput } from './input.ts';
import type { InputFlags } from './shared-options.ts';
import { USER_AGENT } from './version.ts';
import { warn } from './warn.ts';

export interface MigrateFlags
  extends InputFlags, ClusterFlags, Omit<Choices, 'gateway' | 'listeners' | 'hosts' | 'decisions'> {
  ingress?: string[];
  namespace?: string;
  gateway: string;
  listener?: string[];
  filter?: string[];
  drop?: string[];
  host?: string[];
  offline?: boolean;
}

const EXIT_CODES: Record<Migration['result'], number> = { done: 0, blocked: 1, unknown: 2 };

export async function migrateIngresses(flags: MigrateFlags): Promise<void> {
  const choices = choicesOf(flags);
  const hasFiles = (flags.filename ?? flags.kustomize) !== undefined;
  if (!hasFiles && !flags.ingress) {
    throw new Error('name an Ingress with --ingress, or its manifest with -f or -k');
  }
  const manifests = hasFiles ? (await readInput(flags)).manifests : [];
  manifests.filter(({ object }) => isIngress(object)).forEach(checkIngress);
  const objects = manifests.map(({ object }) => object);

  const config = findCluster(flags, hasFiles);
  const namespace = namespaceOf(objects, flags) ?? (config && defaultNamespace(config));
  for (const { metadata } of objects) metadata.namespace ||= namespace;
  const lookup =
    config && new ReadThrough(new KubeClient(new Connection(() => config), { userAgent: USER_AGENT }));

  const ingresses = (await pickIngresses(objects, { names: flags.ingress, namespace }, lookup)).map(
    readOldIngress,
  );
  const job = { ingresses, namespace, choices };
  const migration = lookup
    ? await lookup
        .evaluate(namespace ?? '', (cluster) => migrate(job, withObjects(objects, cluster, namespace)))
        .catch((error: unknown) => {
          // Going on without it would hide a restriction that only the cluster shows.
          throw new Error(
            `${messageOf(error)}${hasFiles ? '; to read only the files, pass --offline' : ''}`,
            { cause: error },
          );
        })
    : migrate(job, viewOfObjects(objects)(namespace));
  print(migration);
}

function choicesOf({
  gateway,
  listener = [],
  host = [],
  filter = [],
  drop = [],
  ...rest
}: MigrateFlags): Choices {
  const decisions = [...filter.flatMap(parseFilter), ...drop.flatMap(parseDrop)];
  return { ...rest, gateway: parseGateway(gateway), listeners: listener, hosts: host, decisions };
}

function isIngress({ apiVersion, kind }: KubeObject): boolean {
  return (
    kind.toLowerCase() === 'ingress' && [INGRESS.group, 'extensions'].includes(apiVersion.split('/')[0] ?? '')
  );
}

function checkIngress({ object, document, at }: Manifest): void {
  try {
    readOldIngress(object);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { field = [], message } = error.problem;
    throw new InputError(document, [...at, ...field], `Ingress ${object.metadata.name}: ${message}`);
  }
}

/** Files can do without a cluster, unless one was asked for. */
function findCluster(flags: MigrateFlags, hasFiles: boolean): KubeConfig | undefined {
  if (flags.offline) return undefined;
  try {
    return loadKubeConfig(flags);
  } catch (error) {
    if (!hasFiles || flags.kubeconfig || flags.context) throw error;
    warn(`only the files are read (${messageOf(error)})`);
    return undefined;
  }
}

function namespaceOf(objects: KubeObject[], { namespace, ingress: names }: MigrateFlags): string | undefined {
  if (namespace) return namespace;
  const named = objects.filter((it) => isIngress(it) && (names?.includes(it.metadata.name) ?? true));
  const [first, ...others] = new Set(named.flatMap(({ metadata }) => metadata.namespace || []));
  if (others.length > 0) {
    throw new Error(`the Ingresses are in the namespaces ${quote([first, ...others])}; choose one with -n`);
  }
  return first;
}

async function pickIngresses(
  objects: KubeObject[],
  { names, namespace }: { names: string[] | undefined; namespace: string | undefined },
  lookup: ReadThrough | undefined,
): Promise<KubeObject[]> {
  const files = viewOfObjects(objects)(namespace);
  const where = namespace ? ` in namespace ${namespace}` : '';
  if (!names) {
    if (files.list(INGRESS).length === 0) throw new Error(`the input holds no Ingress${where}`);
    return [...files.list(INGRESS)];
  }
  return Promise.all(
    [...new Set(names)].map(async (name) => {
      const query = { type: INGRESS, namespace };
      const ingress = files.find(INGRESS, name) ?? (name ? await lookup?.get({ ...query, name }) : [])?.[0];
      if (ingress) return ingress;
      // The list is only a hint, and the user may not be allowed to read it.
      const live = await lookup?.get(query).catch(() => undefined);
      const given = namespace ? files.list(INGRESS) : objects.filter(isIngress);
      const others = new Set([...given, ...(live ?? [])].map(({ metadata }) => metadata.name));
      const hint =
        others.size > 0
          ? `, only ${truncate([...others].join(', '), 500)}`
          : '; choose the namespace with -n';
      throw new Error(`there is no Ingress ${quote(name)}${where}${hint}`);
    }),
  );
}

function print(migration: Migration): void {
  process.exitCode = EXIT_CODES[migration.result];
  if (migration.result !== 'done') {
    process.stderr.write(`${formatObstacles(migration)}error: no exposure was printed\n`);
    return;
  }
  process.stdout.write(formatManifests(migration));
  // The comments are lost on the way into `kubectl apply`.
  if (!process.stdout.isTTY) warn('read "Left to you", at the top of the output, before DNS moves');
}
