import { Command, InvalidArgumentError, Option } from 'commander';

import type { DiffFlags } from './diff.ts';
import type { RenderFlags } from './render.ts';
import type { RunFlags } from './run.ts';
import { clusterOptions, collect, fileOption } from './shared-options.ts';
import { VERSION } from './version.ts';

const EXIT_ERROR = 2;

// Each command is imported when it is called, so that none pays for the libraries of another.
const program = new Command('argocd-ingress')
  .description('Keeps the Ingresses and Gateway API routes of Argo CD in sync.')
  .version(VERSION)
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : EXIT_ERROR));

clusterOptions(program.command('run'))
  .description('run the operator')
  .addOption(
    new Option('--namespace <names>', 'watch only these namespaces, separated by commas').env(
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
  .option('--dry-run [boolean]', 'log the plan and write nothing', parseSwitch, false)
  .addOption(
    new Option('--log-level <level>', 'the least severe level to log')
      .choices(['debug', 'info', 'warn', 'error'])
      .default('info'),
  )
  .action(async (flags: RunFlags) => (await import('./run.ts')).run(flags));

program
  .command('render')
  .description('print the children of ArgoCDs and ArgoCDExposures as YAML, without a cluster')
  .addOption(fileOption())
  .option('-n, --namespace <name>', 'the namespace of objects that name none')
  .action(async (flags: RenderFlags) => (await import('./render.ts')).render(flags));

clusterOptions(program.command('diff'))
  .description('compare manifests with the cluster, and tell real drift from server defaults')
  .addOption(fileOption())
  .option('-n, --namespace <name>', "the namespace of objects that name none (default: the context's)")
  .addOption(
    new Option('-o, --output <format>', 'a report, or a fix for Argo CD')
      .choices(['text', 'json', 'manifests', 'ignore-differences'])
      .default('text'),
  )
  .option('--all', 'also list the defaults and foreign fields that do no harm')
  .option('--foreign-manager <name>', 'a field manager whose changes are not drift; may be repeated', collect)
  .addHelpText(
    'after',
    '\nExit code: 0 for no drift, 1 for drift, 2 for an error. The cluster is never changed.',
  )
  .action(async (flags: DiffFlags) => (await import('./diff.ts')).diff(flags));

/** Go programs take `--leader-elect=false`, and manifests written for them pass it. */
function parseSwitch(value: string): boolean {
  if (value !== 'true' && value !== 'false') throw new InvalidArgumentError('Use true or false.');
  return value === 'true';
}

// A reader such as `head` may stop early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

program.parseAsync().catch(async (error: unknown) => {
  const { describeFailure } = await import('./failure.ts');
  process.stderr.write(`error: ${describeFailure(error)}\n`, () => process.exit(EXIT_ERROR));
});
