import pLimit from 'p-limit';
import { Cluster } from '../diff/cluster.ts';
import { DryRuns } from '../diff/dry-runs.ts';
import { ignoreDifferences } from '../diff/ignore-differences.ts';
import { type Inspection, Inspector, withSafeCures } from '../diff/inspect.ts';
import { jsonReport } from '../diff/json-report.ts';
import { exitCodeOf } from '../diff/summary.ts';
import { caveats, textReport, warningsBesideFix } from '../diff/text-report.ts';
import { KubeClient } from '../kube/client.ts';
import { Connection } from '../kube/connection.ts';
import { type ClusterFlags, defaultNamespace, loadKubeConfig } from '../kube/kubeconfig.ts';
import type { Document } from '../manifests/documents.ts';
import type { Manifest } from '../manifests/parse.ts';
import { readInput } from './input.ts';
import type { InputFlags } from './shared-options.ts';
import { paint, showProgress } from './terminal.ts';
import { USER_AGENT } from './version.ts';
import { warn } from './warn.ts';

export interface DiffFlags extends ClusterFlags, InputFlags {
  namespace?: string;
  output: 'text' | 'json' | 'manifests' | 'ignore-differences';
  all?: boolean;
  foreignManager?: string[];
  failOn?: string[];
}

/** Enough to keep every connection busy, and few enough that what was read is still fresh at its dry run. */
const OBJECTS_AT_ONCE = 64;
/** A TLS handshake costs as much as several requests, so a small job gets few connections. */
const CONNECTIONS = { min: 3, max: 12, objectsForEach: 16 };
const PROGRESS_EVERY_MS = 400;

export async function diff(flags: DiffFlags): Promise<void> {
  const { documents, manifests } = await readInput(flags);
  // An empty input is most often a `helm template` that failed, which must not pass for "no drift".
  if (manifests.length === 0) throw new Error('the input holds no Kubernetes objects');

  const config = loadKubeConfig(flags);
  const client = new KubeClient(new Connection(() => config), {
    userAgent: USER_AGENT,
    exactIntegers: true,
    connections: connectionsFor(manifests.length),
  });
  const cluster = new Cluster(client, flags.namespace ?? defaultNamespace(config), manifests);
  const inspections = await inspectAll(
    new Inspector({ cluster, dryRuns: new DryRuns(client) }, manifests, flags.foreignManager ?? []),
    manifests,
  );

  process.stdout.write(await outputOf(flags, documents, inspections));
  process.exitCode = exitCodeOf(inspections, flags.failOn ?? ['drift']);
}

function connectionsFor(objects: number): number {
  const { min, max, objectsForEach } = CONNECTIONS;
  return Math.min(max, Math.max(min, Math.ceil(objects / objectsForEach)));
}

async function inspectAll(inspector: Inspector, manifests: Manifest[]): Promise<Inspection[]> {
  const limit = pLimit(OBJECTS_AT_ONCE);
  const progress = setInterval(() => {
    const done = manifests.length - limit.pendingCount - limit.activeCount;
    // Until the first answer, a credential plugin may be asking a question on this line.
    if (done > 0) showProgress(`Checked ${done} of ${manifests.length} objects`);
  }, PROGRESS_EVERY_MS);
  try {
    return withSafeCures(await limit.map(manifests, (manifest) => inspector.inspect(manifest)));
  } finally {
    clearInterval(progress);
    limit.clearQueue();
    showProgress('');
  }
}

async function outputOf(flags: DiffFlags, documents: Document[], inspections: Inspection[]): Promise<string> {
  if (flags.output === 'json') return jsonReport(inspections);
  if (flags.output === 'text') return textReport(inspections, flags.all ?? false, paint);

  [...inspections.flatMap(warningsBesideFix), ...caveats(inspections)].forEach(warn);
  if (flags.output === 'ignore-differences') return ignoreDifferences(inspections);
  return (await import('../diff/fixed-manifests.ts')).fixedManifests(documents, inspections, warn);
}
