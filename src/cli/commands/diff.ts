import { Command, Option } from 'commander';
import type { DiffFlags } from '../diff.ts';
import { clusterOptions, collect, fileOption } from '../shared-options.ts';

export const diffCommand = clusterOptions(new Command('diff'))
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
  .action(async (flags: DiffFlags) => (await import('../diff.ts')).diff(flags));
