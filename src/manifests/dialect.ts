import { DEFAULT_SCHEMA, dump, FAILSAFE_SCHEMA, loadAll, Type } from 'js-yaml';

export const MAX_DEPTH = 100;

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(0x[\da-fA-F_]+|0o[0-7_]+|0b[01_]+|\d[\d_]*)$/;
const FLOAT = /^[-+]?(\.\d+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?$/;

function scalar(tag: string, matches: (text: string) => boolean, construct: (text: string) => unknown): Type {
  const resolve = (text: string | null): boolean => matches(text ?? '');
  return new Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve, construct });
}

function toInteger(text: string): number {
  const digits = text.replace(/[-+_]/g, '').replace(/^0(?=[0-7]+$)/, '0o');
  return text.startsWith('-') ? 0 - Number(digits) : Number(digits);
}

/** YAML as kubectl reads it: `yes` is true, `0644` is octal, and a date stays a string. */
const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => /^(|~|null|Null|NULL)$/.test(text),
      () => null,
    ),
    scalar(
      'bool',
      (text) => TRUE.test(text) || FALSE.test(text),
      (text) => TRUE.test(text),
    ),
    scalar('int', (text) => INTEGER.test(text), toInteger),
    scalar(
      'float',
      (text) => FLOAT.test(text),
      (text) => Number(text.replaceAll('_', '')),
    ),
    scalar(
      'merge',
      (text) => text === '<<',
      (text) => text,
    ),
  ],
  explicit: [
    scalar(
      'binary',
      () => true,
      (text) => Buffer.from(text, 'base64').toString(),
    ),
  ],
});

/** A string that kubectl would read as a number gets quotes, even if it is not one in standard YAML. */
const PRINT_SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [scalar('number', (text) => INTEGER.test(text) || FLOAT.test(text), Number)],
});

export function parseYaml(text: string): unknown[] {
  // `json` lets the last of two equal keys win, as it does in kubectl and Helm.
  return loadAll(text, null, { schema: KUBECTL_SCHEMA, json: true });
}

export function printYaml(value: unknown): string {
  return dump(value, {
    schema: PRINT_SCHEMA,
    noRefs: true,
    lineWidth: -1,
    quotingType: '"',
  });
}
