import { Command, Option } from 'commander';
import type { CheckFlags } from '../check.ts';
import { clusterOptions } from '../shared-options.ts';
import { load } from '../load.ts';

export const checkCommand = clusterOptions(new Command('check'))
  .description('prove with real requests that Argo CD answers at its address')
  .argument('[name]', 'an ArgoCD or ArgoCDExposure, as NAME or KIND/NAME (default: all in the namespace)')
  .option('-n, --namespace <name>', "where to look for them (default: the context's)")
  .addOption(new Option('--url <url>', 'check this URL, and read no cluster').conflicts('namespace'))
  .addOption(
    new Option(
      '--endpoint <name>',
      'what --url is to serve (default: webhook for /api/webhook, else server)',
    ).choices(['server', 'grpc', 'webhook']),
  )
  .option('--grpc', 'require native gRPC beside the UI at --url')
  .option('--address <ip[:port]>', 'connect here in place of DNS, to try a new gateway')
  .option('--http-port <port>', "the plain-HTTP port (default: the Gateway's, or 80 beside 443)")
  .option('--ca-file <file>', "PEM certificates to trust beside the system's")
  .option('--timeout <seconds>', 'how long to wait for each URL', '5')
  .addOption(
    new Option('-o, --output <format>', 'the form of the report').choices(['text', 'json']).default('text'),
  )
  .addHelpText(
    'after',
    '\nExit code: 0 if all works, 1 for a failure, 2 if it could not be checked. No credentials are sent to Argo CD.',
  )
  .action((name: string | undefined, flags: CheckFlags) => load('check').check(name, flags));
