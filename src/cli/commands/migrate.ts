import { Command, Option } from 'commander';
import type { MigrateFlags } from '../migrate.ts';
import { clusterOptions, collect, inputOptions } from '../shared-options.ts';
import { load } from '../load.ts';

export const migrateCommand = clusterOptions(inputOptions(new Command('migrate')))
  .description('print the exposures that replace an Ingress on a Gateway')
  .option(
    '--ingress <name>',
    'an Ingress in the files or the cluster; may be repeated (default: all in the files)',
    collect,
  )
  .option('-n, --namespace <name>', "the namespace of the Ingresses (default: their own, or the context's)")
  .requiredOption('--gateway <namespace/name>', 'the Gateway that takes over')
  .option(
    '--listener <name>',
    'a listener that serves Argo CD; may be repeated (default: looked up)',
    collect,
  )
  .option('--redirect-listener <name>', 'the HTTP listener that redirects to HTTPS (default: looked up)')
  .option(
    '--filter <annotation=Kind.group/name>',
    'the filter that replaces an annotation; may be repeated',
    collect,
  )
  .option('--drop <name>', 'an annotation or a path to go without; may be repeated', collect)
  .option('--host <name>', 'the host, for a rule that has none or a wildcard; may be repeated', collect)
  .addOption(
    new Option('--server-mode <mode>', "the server's mode, where it cannot be seen").choices([
      'insecure',
      'tls',
    ]),
  )
  .addOption(
    new Option('--passthrough', 'let a server with TLS on end it itself').conflicts([
      'backendHostname',
      'backendCa',
    ]),
  )
  .option('--backend-hostname <name>', 'a name in the certificate of a server with TLS on')
  .option('--backend-ca <configmap>', "a ConfigMap with that certificate's CA under ca.crt, or System")
  .addOption(
    new Option('--offline', 'read only the files, and no cluster').conflicts(['kubeconfig', 'context']),
  )
  .addHelpText(
    'after',
    '\nExit code: 0 with exposures, 1 if a restriction would be lost or an exposure would not work, 2 if more must be said. The cluster is never changed.',
  )
  .action((flags: MigrateFlags) => load('migrate').migrateIngresses(flags));
