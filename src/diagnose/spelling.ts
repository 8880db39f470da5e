// Values that Go reads and prints back in another form.
import type { Place } from '../drift/places.ts';
import { isUnitDivisor } from '../drift/values.ts';
import type { Path } from '../object/path.ts';

/** Where the built-in types hold quantities. Custom resources embed the same types. */
const QUANTITY_PATH =
  /(^|\.)(resources\.(limits|requests)|spec\.(hard|capacity)|overhead|spec\.limits\.\d+\.\w+)\..+$|\.(sizeLimit|divisor|target\.(averageValue|value))$/;
const DECIMAL_EXPONENTS: Record<string, number> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
const SECONDS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
/** Go prints every unit from the largest one down to seconds. */
const GO_DURATION = /^((\d+h)?\d+m)?[\d.]+s$|^[\d.]+(ms|µs|ns)$/;

export function isRespelled({ expected, live, schema, isBuiltIn }: Place, path: Path): boolean {
  if (isUnitDivisor(path, expected) && isUnitDivisor(path, live)) return true;
  if (path[0] === 'metadata' || typeof live !== 'string') return false;
  if (schema?.mayBeQuantity === true || QUANTITY_PATH.test(path.join('.'))) {
    const nanos = quantityNanos(expected);
    if (nanos !== undefined) return nanos === quantityNanos(live);
  }
  // No built-in kind holds a Go duration, and an environment variable's value is plain text.
  if (isBuiltIn || path.includes('env') || !GO_DURATION.test(live)) return false;
  const seconds = durationSeconds(expected);
  return seconds !== undefined && seconds === durationSeconds(live);
}

/** The server decodes base64 and encodes it again, without the line breaks that `base64` and block scalars add. */
export function isUnwrapped({ expected, live, isBuiltIn }: Place, path: Path, kind: string): boolean {
  const isBytes = path[0] === (kind === 'Secret' ? 'data' : 'binaryData') || path.at(-1) === 'caBundle';
  return isBuiltIn && isBytes && typeof expected === 'string' && expected.replace(/[\r\n]/g, '') === live;
}

/** Exact, since a float cannot tell large quantities apart. */
function quantityNanos(value: unknown): bigint | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  const match =
    /^\+?(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE])i|[eE]([-+]?\d{1,2})|([numkMGTPE]))?$/.exec(
      String(value),
    );
  if (!match) return undefined;
  const [, whole = '', fraction = '', binary, exponent, decimal = ''] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? 'KMGTPE'.indexOf(binary) + 1 : 0);
  const shift = 9 + Number(exponent ?? DECIMAL_EXPONENTS[decimal] ?? 0) - fraction.length;
  return shift >= 0 ? digits * 10n ** BigInt(shift) : digits / 10n ** BigInt(-shift);
}

function durationSeconds(value: unknown): string | undefined {
  if (typeof value !== 'string' || value.length > 64) return undefined;
  const parts = [...value.matchAll(/(\d*\.?\d+)(ns|us|µs|ms|s|m|h)/gy)];
  if (parts.length === 0 || parts.map(([text]) => text).join('') !== value) return undefined;
  return parts
    .reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 0), 0)
    .toFixed(9);
}
