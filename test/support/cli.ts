import { resolve } from 'node:path';
import { runProcess } from './processes.ts';

export const BIN = resolve('dist/argocd-ingress.cjs');

/** Runs the built command to its end. It sees no cluster but the one that `kubeconfig` names. */
export function cli(args, { input, kubeconfig = resolve('no-kubeconfig'), env } = {}) {
  const settings = { PATH: process.env.PATH, KUBECONFIG: kubeconfig, ...env };
  return runProcess(process.execPath, [BIN, ...args], { input, env: settings });
}
