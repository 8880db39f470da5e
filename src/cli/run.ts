import { dnsLabel } from '../api/formats.ts';
import { Election, leaseNameFor } from '../operator/election.ts';
import { liveness, readiness } from '../operator/report/health.ts';
import { OperatorMetrics } from '../operator/report/metrics.ts';
import { IngressOperator } from '../operator/operator.ts';
import { KubeClient } from '../kube/client.ts';
import { Connection } from '../kube/connection.ts';
import { type ClusterFlags, defaultNamespace, loadKubeConfig } from '../kube/kubeconfig.ts';
import { parseLabelSelector } from '../kube/selector.ts';
import { messageOf, quote } from '../object/text.ts';
import { keepFootprintSmall } from '../runtime/footprint.ts';
import { type Pages, serve } from '../runtime/http-server.ts';
import { makeLogger } from '../runtime/logger.ts';
import { exit, stopSignal } from '../runtime/shutdown.ts';
import { USER_AGENT, VERSION } from './version.ts';

export interface RunFlags extends ClusterFlags {
  namespace?: string;
  labelSelector?: string;
  leaderElect: boolean;
  leaderElectionNamespace?: string;
  metricsBindAddress: string;
  healthProbeBindAddress: string;
  discovery: boolean;
  dryRun: boolean;
  logLevel: string;
}

export async function run(flags: RunFlags): Promise<void> {
  keepFootprintSmall();
  const namespaces = parseNamespaces(flags.namespace);
  const labelSelector = parseLabelSelector(flags.labelSelector);
  const config = loadKubeConfig(flags);
  const { host } = new URL(config.cluster.server);
  const logger = makeLogger(flags.logLevel);
  const metrics = new OperatorMetrics();
  const stopping = stopSignal(logger);

  const connection = new Connection(() => loadKubeConfig(flags));
  const makeClient = (beforeSend?: (method: string) => void): KubeClient =>
    new KubeClient(connection, {
      userAgent: USER_AGENT,
      beforeSend,
      onAnswer: (method, code) => metrics.requested(host, method, code),
    });

  const lease = {
    namespace: flags.leaderElectionNamespace ?? defaultNamespace(config),
    name: leaseNameFor(namespaces, labelSelector),
  };
  // A dry run that held the Lease would keep the real operator from working.
  const election = flags.leaderElect && !flags.dryRun ? new Election(makeClient(), lease, logger) : undefined;
  if (election) metrics.exposeLeadership(lease.name, () => election.isLeading);
  const client = makeClient((method) => {
    if (method !== 'GET' && election && !election.isLeading) throw new Error('this process no longer leads');
  });
  const operator = new IngressOperator({
    client,
    logger,
    metrics,
    namespaces,
    labelSelector,
    hasDiscovery: flags.discovery,
    isDryRun: flags.dryRun,
  });

  await serveEndpoints(flags, operator, metrics);
  logger.info(`starting argocd-ingress ${VERSION} against ${host}${flags.dryRun ? ', as a dry run' : ''}`);
  await operator.start();
  const work = (): Promise<void> => operator.workUntil(stopping);
  try {
    await (election ? election.whileLeading(work, stopping) : work());
    exit(0);
  } catch (error) {
    logger.error(messageOf(error), { error });
    exit(1);
  }
}

function parseNamespaces(list = ''): string[] {
  const names = [...new Set(list.split(',').map((name) => name.trim()))].filter(Boolean);
  const invalid = names.find((name) => !dnsLabel.safeParse(name).success);
  if (invalid) {
    throw new Error(`--namespace or WATCH_NAMESPACE: ${quote(invalid)} is not the name of a namespace`);
  }
  return names;
}

async function serveEndpoints(
  flags: RunFlags,
  operator: IngressOperator,
  { registry }: OperatorMetrics,
): Promise<void> {
  const { informers } = operator.caches;
  const probes: Pages = {
    '/healthz': () => liveness(informers, performance.now()),
    '/readyz': () => readiness(informers),
  };
  const scrape: Pages = {
    '/metrics': async () => ({ ok: true, body: await registry.metrics(), contentType: registry.contentType }),
  };
  await serve('--health-probe-bind-address', flags.healthProbeBindAddress, probes);
  await serve('--metrics-bind-address', flags.metricsBindAddress, scrape);
}
