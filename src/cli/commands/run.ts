import { Command, InvalidArgumentError, Option } from 'commander';
import type { RunFlags } from '../run.ts';
import { clusterOptions } from '../shared-options.ts';
import { load } from '../load.ts';

export const runCommand = clusterOptions(new Command('run'))
  .description('run the operator')
  .addOption(
    new Option('-n, --namespace <names>', 'watch only these namespaces, separated by commas').env(
      'WATCH_NAMESPACE',
    ),
  )
  .option('--label-selector <selector>', 'manage only the ArgoCDs and ArgoCDExposures that match')
  .option('--leader-elect [boolean]', 'write only while holding a Lease', parseSwitch, false)
  .option(
    '--leader-election-namespace <name>',
    "where the Lease lives (default: the pod's or context's namespace)",
  )
  .option('--metrics-bind-address <address>', 'where to serve /metrics; 0 turns it off', ':8080')
  .option(
    '--health-probe-bind-address <address>',
    'where to serve /healthz and /readyz; 0 turns it off',
    ':8081',
  )
  .option(
    '--discovery [boolean]',
    "read a server's settings from its Deployment and argocd-cmd-params-cm",
    parseSwitch,
    true,
  )
  .option('--dry-run [boolean]', 'log the plan and write nothing', parseSwitch, false)
  .addOption(
    new Option('--log-level <level>', 'the least severe level to log')
      .choices(['debug', 'info', 'warn', 'error'])
      .default('info'),
  )
  .action((flags: RunFlags) => load('run').run(flags));

/** Go programs take `--leader-elect=false`, and manifests written for them pass it. */
function parseSwitch(value: string): boolean {
  if (value !== 'true' && value !== 'false') throw new InvalidArgumentError('Use true or false.');
  return value === 'true';
}
