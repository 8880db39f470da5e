import { Command } from 'commander';
import type { RenderFlags } from '../render.ts';
import { inputOptions } from '../shared-options.ts';

export const renderCommand = inputOptions(new Command('render'))
  .description('print the children of ArgoCDs and ArgoCDExposures as YAML, without a cluster')
  .option('-n, --namespace <name>', 'the namespace of objects that name none')
  .action(async (flags: RenderFlags) => (await import('../render.ts')).render(flags));
