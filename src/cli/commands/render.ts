import { Command } from 'commander';
import type { RenderFlags } from '../render.ts';
import { inputOptions } from '../shared-options.ts';
import { load } from '../load.ts';

export const renderCommand = inputOptions(new Command('render'))
  .description('print the children of ArgoCDs and ArgoCDExposures as YAML, without a cluster')
  .option('-n, --namespace <name>', 'the namespace of objects that name none')
  .action((flags: RenderFlags) => load('render').render(flags));
