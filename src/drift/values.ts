import { isRecord, type Path } from '../object/path.ts';

/** The same text for equal values, whatever the order of their keys. A null is an absent value. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isRecord(value)) return typeof value === 'bigint' ? String(value) : JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => (value[key] ?? undefined) !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)
    .join()}}`;
}

/** Deep equality, in which a null is an absent value. */
export function isSame(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((item, index) => isSame(item, other[index]));
  }
  if (!isRecord(one) || !isRecord(other)) return isSameScalar(one, other);
  for (const key in one) if (!isSame(one[key], other[key])) return false;
  for (const key in other) if (!Object.hasOwn(one, key) && !isSame(undefined, other[key])) return false;
  return true;
}

function isSameScalar(one: unknown, other: unknown): boolean {
  // A float field, such as a CRD's `maximum`, rounds a 64-bit integer.
  if (typeof one === 'bigint' && typeof other === 'number') return Number(one) === other;
  if (typeof one === 'number' && typeof other === 'bigint') return one === Number(other);
  return (one ?? null) === (other ?? null);
}

export function isEmpty(value: unknown): boolean {
  return value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

/** A value that Go's `omitempty` may leave out. */
export function isZero(value: unknown): boolean {
  return value === false || value === 0 || isEmpty(value);
}

/** A zero, or a map of nothing but zeros. */
export function isBlank(value: unknown): boolean {
  return isZero(value) || (isRecord(value) && Object.values(value).every(isBlank));
}

/**
 * An unset divisor is stored as "0", and the kubelet reads both as 1.
 * No schema or dry run shows that, since it happens only where the value is used.
 */
export function isUnitDivisor(path: Path, value: unknown): boolean {
  const isDivisor = path.at(-1) === 'divisor' && path.at(-2) === 'resourceFieldRef';
  return isDivisor && [undefined, '0', '1', 0, 1].includes(value as string);
}
