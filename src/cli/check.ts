import { styleText } from 'node:util';
import pLimit from 'p-limit';
import { loadTrust, parseAddress, parsePort, parseTimeoutMs, parseUrl } from '../check/options.ts';
import { jsonReport, summaryOf, textReport, type Unchecked } from '../check/report.ts';
import { type CheckOptions, checkTarget } from '../check/run.ts';
import { type Target, targetOfUrl } from '../check/target.ts';
import type { ClusterFlags } from '../kube/kubeconfig.ts';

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
  const { targets, unchecked } = findTargets(name, flags);
  const results = await pLimit(TARGETS_AT_ONCE).map(targets, (target) => checkTarget(target, options));

  const report = { results, unchecked };
  const hasColors = process.stdout.isTTY && process.stdout.hasColors();
  process.stdout.write(
    flags.output === 'json'
      ? jsonReport(report)
      : textReport(report, (style, text) => (hasColors ? styleText(style, text) : text)),
  );
  const { failed, errors } = summaryOf(report);
  process.exitCode = errors > 0 ? 2 : Number(failed > 0);
}

function findTargets(
  name: string | undefined,
  flags: CheckFlags,
): { targets: Target[]; unchecked: Unchecked[] } {
  if (flags.url === undefined) throw new Error('give --url');
  if (name !== undefined) throw new Error('give a name or --url, not both');
  return { targets: [targetOfUrl(parseUrl(flags.url), flags)], unchecked: [] };
}
