import { DEFAULT_SCHEMA, dump, FAILSAFE_SCHEMA, loadAll, Type } from 'js-yaml';

export const MAX_DEPTH = 100;

/** A word that is too long for `false` or `null`, or starts as no keyword does. */
const PLAIN_WORD = /^([A-Za-z].{5}|[a-eg-mp-su-x])/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(0x[\da-fA-F_]+|0o[0-7_]+|0b[01_]+|\d[\d_]*)$/;
const FLOAT = /^[-+]?(\.\d+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?$/;

function either(one: RegExp, other: RegExp): RegExp {
  return new RegExp(`${one.source}|${other.source}`);
}

function scalar(tag: string, pattern: RegExp, construct: (text: string) => unknown): Type {
  const resolve = (text: string | null): boolean => pattern.test(text ?? '');
  return new Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve, construct });
}

function toInteger(text: string): number {
  const digits = text.replace(/[-+_]/g, '').replace(/^0(?=[0-7]+$)/, '0o');
  return text.startsWith('-') ? 0 - Number(digits) : Number(digits);
}

/** YAML as kubectl reads it: `yes` is true, `0644` is octal, and a date stays a string. */
const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    // Nearly every scalar is one, and is spared the other patterns.
    scalar('word', PLAIN_WORD, String),
    scalar('null', /^(|~|null|Null|NULL)$/, () => null),
    scalar('bool', either(TRUE, FALSE), (text) => TRUE.test(text)),
    scalar('int', INTEGER, toInteger),
    scalar('float', FLOAT, (text) => Number(text.replaceAll('_', ''))),
    scalar('merge', /^<<$/, String),
  ],
  explicit: [scalar('binary', /^/, (text) => Buffer.from(text, 'base64').toString())],
});

/** A string that kubectl would read as a number gets quotes, even if it is not one in standard YAML. */
const PRINT_SCHEMA = DEFAULT_SCHEMA.extend({ implicit: [scalar('number', either(INTEGER, FLOAT), Number)] });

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
