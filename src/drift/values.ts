import { isRecord, type Path } from '../object/path.ts';

/** The same text for equal values, whatever the order of their keys. A null is an absent value. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isRecord(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => (value[key] ?? undefined) !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)
    .join()}}`;
}

export function isSame(one: unknown, other: unknown): boolean {
  return (
    one === other ||
    (typeof one === 'object' && typeof other === 'object' && canonical(one) === canonical(other))
  );
}

export function isEmpty(value: unknown): boolean {
  return value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

/**
 * An unset divisor is stored as "0", and the kubelet reads both as 1.
 * No schema or dry run shows that, since it happens only where the value is used.
 */
export function isUnitDivisor(path: Path, value: unknown): boolean {
  const isDivisor = path.at(-1) === 'divisor' && path.at(-2) === 'resourceFieldRef';
  return isDivisor && [undefined, '0', '1', 0, 1].includes(value as string);
}
