import * as z from 'zod';
import { type Path, valueAt, withoutNulls } from '../object/path.ts';
import { quote } from '../object/text.ts';
import { PAUSED_ANNOTATION } from './names.ts';
import { Refusal } from './problem.ts';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const QUALIFIED = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';

const TYPE_NAMES: Record<string, string> = {
  array: 'list',
  object: 'map',
  record: 'map',
  int: 'whole number',
};

export const KEY_PATTERN = `^(${SUBDOMAIN}/)?${QUALIFIED}$`;

function matching(pattern: string, maxLength: number, rule: string): z.ZodString {
  // `abort` keeps an over-long value away from the pattern.
  return z.string().max(maxLength, { abort: true }).regex(new RegExp(pattern), `must be ${rule}`);
}

export const dnsLabel = matching(`^${LABEL}$`, 63, 'a name of lower-case letters, digits and "-"');
export const objectName = matching(
  `^${SUBDOMAIN}$`,
  253,
  'a name of lower-case letters, digits, "-" and "."',
);
export const labelValue = matching(
  `^(${QUALIFIED})?$`,
  63,
  'a label value of letters, digits, "-", "_" and "."',
);
export const metadataKey = matching(KEY_PATTERN, 317, 'a key such as "example.com/name"');
export const urlPath = matching('^/\\S*$', 1024, 'a path that starts with "/" and has no spaces');
export const host = matching(
  `^(\\*\\.)?${SUBDOMAIN}$`,
  253,
  'a lower-case DNS name with no scheme, port, path or spaces',
).refine((name) => !/^\d+(\.\d+){3}$/.test(name), 'must be a DNS name, not an IP address');

/** A child that was born paused could never be changed again. */
export const annotations = z
  .record(metadataKey, z.string())
  .refine(
    (map) => !(PAUSED_ANNOTATION in map),
    `must not hold ${PAUSED_ANNOTATION}; set it on the object to pause`,
  );

/** Makes the error for an unknown field list the known ones. */
const PARSE_OPTIONS: z.core.ParseContext<z.core.$ZodIssue> = {
  error: ({ code, inst }) =>
    code === 'unrecognized_keys' && inst instanceof z.ZodObject
      ? `no such field; there are ${Object.keys(inst.shape).join(', ')}`
      : undefined,
};

/** Reads one part of an object, or refuses with the first field that is wrong. */
export function readField<Value>(object: unknown, at: Path, schema: z.ZodType<Value>): Value {
  const input = withoutNulls(valueAt(object, at)) ?? undefined;
  const result = schema.safeParse(input, PARSE_OPTIONS);
  if (result.success) return result.data;

  const issue = result.error.issues[0] as z.core.$ZodIssue;
  const path = issue.path as Path;
  if (issue.code === 'unrecognized_keys') {
    throw new Refusal([...at, ...path, ...issue.keys.slice(0, 1)], 'InvalidSpec', issue.message);
  }
  throw new Refusal([...at, ...path], 'InvalidSpec', explain(issue, valueAt(input, path)));
}

function explain(issue: z.core.$ZodIssue, value: unknown): string {
  if (issue.code === 'invalid_key') return issue.issues[0]?.message ?? issue.message;
  if (value === undefined && issue.code === 'invalid_type') return 'is required';
  const shown = typeof value === 'object' ? (Array.isArray(value) ? 'a list' : 'a map') : quote(value);
  if (issue.code === 'invalid_type') {
    const expected = TYPE_NAMES[issue.expected];
    return `must be a ${expected ?? issue.expected}, not ${shown}`;
  }
  return typeof value === 'object'
    ? issue.message
    : `${shown} ${issue.message.replace(/^(?!must)/, 'is wrong. ')}`;
}
