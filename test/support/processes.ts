import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { eventually } from './wait.ts';

const OUTPUT_KEPT = 4_000_000;
const running = new Set();

process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** Starts a program that never outlives this process, and keeps the end of what it prints. */
export function startProcess(command, args, options = {}) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  running.add(child);
  let output = '';
  const keep = (text) => {
    output += text;
    if (output.length > 2 * OUTPUT_KEPT) output = output.slice(-OUTPUT_KEPT);
  };
  child.stdout?.setEncoding('utf8').on('data', keep);
  child.stderr?.setEncoding('utf8').on('data', keep);
  child.on('error', (error) => keep(error.message));
  const exited = new Promise((resolve) => child.on('close', (code, signal) => resolve(code ?? signal)));
  void exited.then(() => running.delete(child));

  return {
    child,
    /** Resolves with the exit code, or the name of the signal. */
    exited,
    output: () => output,
    isRunning: () => running.has(child),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}

/** Runs a program to its end, without blocking the servers that this process hosts. */
export async function runProcess(command, args, { input = '', ...options } = {}) {
  const started = startProcess(command, args, { ...options, stdio: 'pipe' });
  const result = { stdout: '', stderr: '' };
  started.child.stdout.on('data', (text) => (result.stdout += text));
  started.child.stderr.on('data', (text) => (result.stderr += text));
  // A program may exit without reading its input.
  started.child.stdin.on('error', () => {}).end(input);
  const code = await started.exited;
  return { code, ...result };
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Runs a program that must succeed, and resolves with what it printed. */
export async function outputOf(command, args, options) {
  const { code, stdout, stderr } = await runProcess(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} ended with ${code}:\n${stderr}`);
  return stdout;
}

/** Waits until `check` passes. If the program ends first or it never does, the error has the program's output. */
export async function untilReady(started, check, timeoutMs = 80_000) {
  try {
    await eventually(() => started.isRunning() && check(), timeoutMs);
    if (!started.isRunning()) throw new Error('it ended');
  } catch (cause) {
    throw new Error(`${started.child.spawnfile}: ${cause.message}\n${started.output().slice(-8000)}`, {
      cause,
    });
  }
}

/** Resolves if something accepts connections at `port` on loopback. */
export async function accepts(port) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
}
