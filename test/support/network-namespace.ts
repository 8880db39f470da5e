import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { startProcess } from './processes.ts';
import { relay } from './tunnels.ts';

// The PID namespace makes the kernel end everything inside when `unshare` is killed.
const UNSHARE = ['--user', '--map-root-user', '--net', '--pid', '--kill-child'];
const WITH_LOOPBACK = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];

/** Whether this user can make a network namespace. That takes Linux, `unshare`, `ip` and user namespaces. */
export function canIsolate() {
  return spawnSync('unshare', [...UNSHARE, ...WITH_LOOPBACK, 'true']).status === 0;
}

/**
 * Starts a program in a network namespace of its own, where nothing can reach what it listens on.
 * It can still dial `ports` on 127.0.0.1: those lead to the same ports on this machine's loopback.
 */
export function startIsolated(command, args, { ports, env }) {
  const init = [process.execPath, resolve('test/support/network-namespace-init.js'), ports.join()];
  const started = startProcess('unshare', [...UNSHARE, ...WITH_LOOPBACK, ...init, command, ...args], {
    env,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  started.child.on('message', (port, listener) => {
    listener.on('connection', (socket) => relay(socket, port));
    void started.exited.then(() => listener.close());
  });
  // `unshare` ignores SIGTERM while it waits for its child.
  return { ...started, stop: () => started.stop('SIGKILL') };
}
