import pLimit from 'p-limit';
import { loadTrust, parseAddress, parsePort, parseTimeoutMs, parseUrl } from '../check/options.ts';
import { exitCodeOf, jsonReport, textReport } from '../check/report.ts';
import { type CheckOptions, checkTarget } from '../check/run.ts';
import { type Plan, targetOfUrl } from '../check/target.ts';
import type { ClusterFlags } from '../kube/kubeconfig.ts';
import { paint } from './terminal.ts';
import { USER_AGENT } from './version.ts';
import { warn } from './warn.ts';

export interface CheckFlags extends ClusterFlags {
  namespace?: string;
  url?: string;
  endpoint?: 'server' | 'grpc' | 'webhook';
  grpc?: boolean;
  address?: string;
  httpPort?: string;
  caFile?: string;
  timeout: string;
  output: 'text' | 'json';
}

/** Each opens up to ten connections. */
const TARGETS_AT_ONCE = 16;

export async function check(name: string | undefined, flags: CheckFlags): Promise<void> {
  const options: CheckOptions = {
    address: flags.address === undefined ? undefined : parseAddress(flags.address),
    httpPort: flags.httpPort === undefined ? undefined : parsePort('--http-port', flags.httpPort),
    timeoutMs: parseTimeoutMs(flags.timeout),
    caFile: flags.caFile,
    trust: loadTrust(flags.caFile),
  };
  const { targets, unchecked } = await planFor(name, flags);
  const results = await pLimit(TARGETS_AT_ONCE).map(targets, (target) => checkTarget(target, options));

  const report = { results, unchecked };
  process.stdout.write(flags.output === 'json' ? jsonReport(report) : textReport(report, paint));
  process.exitCode = exitCodeOf(report);
}

async function planFor(name: string | undefined, flags: CheckFlags): Promise<Plan> {
  if (flags.url !== undefined) {
    if (name !== undefined) throw new Error('give a name or --url, not both');
    return { targets: [targetOfUrl(parseUrl(flags.url), flags)], unchecked: [] };
  }
  if (flags.endpoint ?? flags.grpc) {
    throw new Error('--endpoint and --grpc go with --url; a parent says what it serves');
  }

  // --url has no use for the Kubernetes client, and does not wait for it to load.
  const { readPlan } = await import('../check/parents/read.ts');
  return readPlan({ ...flags, name, userAgent: USER_AGENT }, warn);
}
