import { setTimeout as sleep } from 'node:timers/promises';

/** Resolves with whether the time passed without `signal` cutting it short. */
export function nap(ms: number, signal: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}
