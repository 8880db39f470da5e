// client-node's runner gives a plugin no KUBERNETES_EXEC_INFO and no terminal, and waits for ever if it asks a question.
import type { Cluster } from '@kubernetes/client-node/dist/config_types.js';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { valueAt } from '../object/path.ts';
import { messageOf } from '../object/text.ts';

/** A user's `exec` in a kubeconfig. */
export interface ExecConfig {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  provideClusterInfo?: boolean;
  /** The cluster's extension for its plugins. */
  clusterConfig?: unknown;
}

/** The `status` of an ExecCredential. */
export interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

export async function runPlugin(
  exec: ExecConfig,
  cluster: Cluster,
  ca: Buffer | undefined,
): Promise<ExecStatus> {
  const plugin = `the credential plugin ${exec.command}`;
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) {
    throw new Error(`${plugin} has interactiveMode Always, and standard input is not a terminal`);
  }
  const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(exec, cluster, ca) : undefined };
  const child = spawn(exec.command, exec.args ?? [], {
    env: {
      ...process.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec }),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    const hint = exec.installHint ? `. ${exec.installHint.trim().replace(/\s+/g, ' ')}` : '';
    throw new Error(`cannot run ${plugin}: ${messageOf(error)}${hint}`);
  });
  if (child.exitCode !== 0) {
    throw new Error(`${plugin} ended with ${String(child.exitCode ?? child.signalCode)}`);
  }

  const status = valueAt(JSON.parse(output), ['status']) as ExecStatus | undefined;
  if (!status?.token && !status?.clientCertificateData) {
    throw new Error(`${plugin} gave neither a token nor a certificate`);
  }
  return status;
}

function clusterInfo(exec: ExecConfig, cluster: Cluster, ca: Buffer | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': ca?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
    config: exec.clusterConfig ?? null,
  };
}
