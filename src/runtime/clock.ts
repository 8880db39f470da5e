/** Monotonic milliseconds. `performance.now()` loads all of `perf_hooks`, which slows the start of a short command. */
export function uptimeMs(): number {
  return process.uptime() * 1000;
}
