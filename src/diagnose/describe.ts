// A difference in words.
import type { Difference } from '../drift/compare.ts';
import { toJson } from '../object/json.ts';
import { printable, truncate } from '../object/text.ts';
import { HIDDEN } from './secrets.ts';

const MAX_VALUE_LENGTH = 200;

/** The manifest's value and the live one. Two long texts are shown from just before the place where they part. */
export function contrast({ expected, live }: Pick<Difference, 'expected' | 'live'>): [string, string] {
  if (typeof expected !== 'string' || typeof live !== 'string') return [show(expected), show(live)];
  let shared = 0;
  while (shared < expected.length && expected[shared] === live[shared]) shared++;
  if (shared < MAX_VALUE_LENGTH / 2) return [show(expected), show(live)];
  return [`...${show(expected.slice(shared - 40))}`, `...${show(live.slice(shared - 40))}`];
}

function show(value: unknown): string {
  if (value === undefined) return '(unset)';
  return value === HIDDEN ? HIDDEN : printable(truncate(toJson(value), MAX_VALUE_LENGTH));
}
