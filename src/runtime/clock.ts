/** Monotonic milliseconds. `performance.now()` loads all of `perf_hooks`, which a short command would feel. */
export function uptimeMs(): number {
  return process.uptime() * 1000;
}
