/** Resolves with whether the time passed without `signal` cutting it short. */
export function nap(ms: number, signal: AbortSignal): Promise<boolean> {
  if (signal.aborted) return Promise.resolve(false);
  // Not node:timers/promises, which fake timers cannot drive.
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve(!signal.aborted);
    };
    const timer = setTimeout(wake, ms);
    signal.addEventListener('abort', wake);
  });
}
