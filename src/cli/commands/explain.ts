import { Command, Option } from 'commander';
import type { ExplainFlags } from '../explain.ts';
import { collect } from '../shared-options.ts';
import { load } from '../load.ts';

export const explainCommand = new Command('explain')
  .description('tell why an Application is OutOfSync, and what cures it')
  .argument('[application...]', 'NAME or NAMESPACE/NAME')
  .option('--all', 'every Application that the token may read')
  .option('-l, --selector <labels>', 'the Applications with these labels')
  .option('-p, --project <name>', 'the Applications of this project; may be repeated', collect)
  .option('-N, --app-namespace <name>', 'the namespace of the Applications')
  .option(
    '--include-synced',
    'with --all, -l or -p, also search what is Synced for drift that Argo CD misses',
  )
  .addOption(
    new Option('-o, --output <format>', 'a report, or a merge patch for one Application')
      .choices(['text', 'json', 'patch'])
      .default('text'),
  )
  .optionsGroup('Connection, as for the argocd CLI:')
  .option('--server <address>', "the Argo CD server (default: ARGOCD_SERVER, then the config file's)")
  .option('--auth-token <token>', "the token (default: ARGOCD_AUTH_TOKEN, then the config file's)")
  .option('--config <file>', "the argocd CLI's config file (default: ~/.config/argocd/config)")
  .option('--argocd-context <name>', 'the context of the config file')
  .option('--plaintext', 'use HTTP, with no TLS')
  .option('--insecure', "do not verify the server's certificate")
  .option('--server-crt <file>', "the server's certificate, or its CA's")
  .option('--client-crt <file>', 'a client certificate')
  .option('--client-crt-key <file>', 'the key of the client certificate')
  .option('--grpc-web-root-path <path>', 'the path that Argo CD is served under')
  .option('-H, --header <header>', '"Name: value", for a proxy; may be repeated', collect)
  .addOption(new Option('--grpc-web', 'has no effect: the REST API is always used').hideHelp())
  // These are declared so that their refusal can say what to do.
  .addOption(new Option('--core').hideHelp())
  .addOption(new Option('--port-forward').hideHelp())
  .addOption(new Option('-n, --namespace <name>').hideHelp())
  .addHelpText(
    'after',
    '\nExit code: 0 if all are Synced, 1 if any is OutOfSync, 2 if one could not be checked. Nothing is changed.',
  )
  .action((names: string[], flags: ExplainFlags) => load('explain').explain(names, flags));
