import { type Command, Option } from 'commander';

export function clusterOptions(command: Command): Command {
  return command
    .option(
      '--kubeconfig <file>',
      'the kubeconfig to use (default: KUBECONFIG, ~/.kube/config, then in-cluster)',
    )
    .option('--context <name>', 'the kubeconfig context to use');
}

export interface InputFlags {
  filename?: string[];
  kustomize?: string;
}

/** The options that `readInput` reads. */
export function inputOptions(command: Command): Command {
  return command
    .showHelpAfterError('(files go after -f; --help lists the options)')
    .option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated', collect)
    .addOption(
      new Option('-k, --kustomize <folder>', 'a Kustomize folder, built by kubectl or kustomize').conflicts(
        'filename',
      ),
    )
    .addOption(new Option('-R, --recursive', 'as in kubectl; subfolders are always read').hideHelp());
}

export function collect(value: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}
