export interface Backoff {
  firstMs: number;
  maxMs: number;
}

/** Doubles with each failure. The jitter keeps things that failed together from retrying together. */
export function delayAfter(failures: number, { firstMs, maxMs }: Backoff): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs) * (1 - Math.random() / 10);
}
