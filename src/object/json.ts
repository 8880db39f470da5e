// Kubernetes has 64-bit integers, and a JavaScript number has 53 bits. The integers in between are `bigint` here.
// Node 20 shows neither a reviver nor a replacer the digits of a number, so they pass as strings with a random prefix.
import { randomUUID } from 'node:crypto';

const MAY_HOLD_LONG_NUMBER = /[:,[]\s*-?(\d{16}|\d[\d.]*[eE])/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/g;
/** YAML forbids these, or reads them as line breaks. The API server reads the body of an apply as YAML. */
const UNSAFE_IN_YAML = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** A decimal number as Kubernetes holds it: exact if it is a 64-bit integer, and otherwise the nearest float. */
export function toNumber(text: string): number | bigint {
  const nearest = Number(text);
  if (Number.isSafeInteger(nearest) || !(Math.abs(nearest) >= 2 ** 53 && Math.abs(nearest) <= 2 ** 63)) {
    return nearest === 0 ? 0 : nearest;
  }
  // kubectl sends a float such as 1e18 without its exponent, and the server reads that as an integer.
  const exact = BigInt(/^-?\d+$/.test(text) ? text : String(nearest));
  return BigInt.asIntN(64, exact) === exact ? exact : nearest;
}

/** `JSON.parse` that keeps every digit of a 64-bit integer. */
export function parseJson(text: string): unknown {
  if (!MAY_HOLD_LONG_NUMBER.test(text)) return JSON.parse(text);
  const prefix = randomUUID();
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER ? `"${prefix}${token}"` : token,
  );
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_key, value: unknown) => {
    if (typeof value !== 'string' || !value.startsWith(prefix)) return value;
    const number = toNumber(value.slice(prefix.length));
    if (Math.abs(Number(number)) === Infinity) throw new Error('a number is too large for Kubernetes');
    return number;
  });
}

/** `JSON.stringify` for values that may hold a `bigint`. The result means the same when it is read as YAML. */
export function toJson(value: unknown, indent?: number): string {
  return stringify(value, indent).replace(UNSAFE_IN_YAML, unicodeEscape);
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

function stringify(value: unknown, indent: number | undefined): string {
  try {
    // A replacer makes this several times slower, so it is kept for the rare value that needs one.
    return JSON.stringify(value ?? null, null, indent);
  } catch {
    const prefix = randomUUID();
    const mark = (_key: string, part: unknown): unknown =>
      typeof part === 'bigint' ? prefix + String(part) : part;
    return JSON.stringify(value, mark, indent).replace(new RegExp(`"${prefix}(-?\\d+)"`, 'g'), '$1');
  }
}
