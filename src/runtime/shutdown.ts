import type { Logger } from './logger.ts';

/** Within the 30 s that Kubernetes gives a pod. */
const GRACE_MS = 25_000;

/** The first SIGTERM or SIGINT asks for an orderly end. A second one does not wait for it. */
export function stopSignal(logger: Logger): AbortSignal {
  const stopping = new AbortController();
  const stop = (signal: string): void => {
    if (stopping.signal.aborted) exit(1);
    logger.info(`${signal}: finishing the work in flight`);
    stopping.abort();
    setTimeout(() => exit(1), GRACE_MS);
  };
  process.on('SIGTERM', stop).on('SIGINT', stop);
  return stopping.signal;
}

/** Ends the process once the log has been written out. */
export function exit(code: number): void {
  process.exitCode ??= code;
  setImmediate(() => process.stdout.write('', () => process.exit()));
}
