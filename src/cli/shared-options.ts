import { type Command, Option } from 'commander';

export function clusterOptions(command: Command): Command {
  return command
    .option(
      '--kubeconfig <file>',
      'the kubeconfig to use (default: KUBECONFIG, ~/.kube/config, then in-cluster)',
    )
    .option('--context <name>', 'the kubeconfig context to use');
}

export function fileOption(): Option {
  return new Option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated')
    .argParser(collect)
    .makeOptionMandatory();
}

export function collect(value: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}
