import { MAX_DEPTH } from './limits.ts';

interface Extent {
  size: number;
  depth: number;
}

/**
 * Roughly how many characters a parsed value has once its aliases are written out.
 * A shared value is measured once, so an alias bomb takes no longer than its text.
 */
export function expandedSize(root: unknown): number {
  const measured = new Map<object, Extent>();

  const measure = (value: unknown, level: number): Extent => {
    if (typeof value !== 'object' || value === null) {
      return { size: typeof value === 'string' ? value.length + 1 : 1, depth: 0 };
    }
    let extent = measured.get(value);
    if (level + (extent?.depth ?? 1) > MAX_DEPTH) {
      throw new Error(`nested deeper than the limit of ${MAX_DEPTH} levels`);
    }
    if (extent) return extent;
    extent = { size: 1, depth: 1 };
    for (const [key, part] of Object.entries(value)) {
      const inner = measure(part, level + 1);
      extent.size += inner.size + (Array.isArray(value) ? 0 : key.length);
      extent.depth = Math.max(extent.depth, inner.depth + 1);
    }
    measured.set(value, extent);
    return extent;
  };
  return measure(root, 0).size;
}
