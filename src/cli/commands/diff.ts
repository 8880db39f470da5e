import { Command, InvalidArgumentError, Option } from 'commander';
import { CAUSES } from '../../diagnose/finding.ts';
import type { DiffFlags } from '../diff.ts';
import { load } from '../load.ts';
import { clusterOptions, collect, inputOptions } from '../shared-options.ts';

const FAIL_ON = ['drift', 'out-of-sync', 'unconfirmed', 'none', ...CAUSES];

function collectFailOn(value: string, earlier: string[] | undefined): string[] {
  const names = value.split(',');
  if (names.some((name) => !FAIL_ON.includes(name))) {
    throw new InvalidArgumentError(`Choose from ${FAIL_ON.join(', ')}.`);
  }
  return [...(earlier ?? []), ...names];
}

export const diffCommand = clusterOptions(inputOptions(new Command('diff')))
  .description('compare manifests with the cluster, and tell real drift from server defaults')
  .option('-n, --namespace <name>', "the namespace of objects that name none (default: the context's)")
  .addOption(
    new Option('-o, --output <format>', 'a report, or a fix for Argo CD')
      .choices(['text', 'json', 'manifests', 'ignore-differences'])
      .default('text'),
  )
  .option('--all', 'also list the defaults and foreign fields that do no harm')
  .option('--foreign-manager <name>', 'a field manager whose changes are not drift; may be repeated', collect)
  .option(
    '--fail-on <list>',
    'what gives exit code 1: drift (the default), out-of-sync, unconfirmed, a cause, or none',
    collectFailOn,
  )
  .addHelpText(
    'after',
    '\nExit code: 0 for no drift, 1 for drift or what --fail-on names, 2 for an error. The cluster is never changed.',
  )
  .action((flags: DiffFlags) => load('diff').diff(flags));
