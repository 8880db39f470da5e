import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Runs `check` until it stops throwing, and resolves with what it returned. */
export async function eventually(check, timeoutMs = 20_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(40);
    }
  }
}
