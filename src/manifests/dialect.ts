// YAML as kubectl reads it: `yes` is true, `0644` is octal, and a date stays a string.
import { DEFAULT_SCHEMA, dump, loadAll, type LoadOptions, Schema, Type } from 'js-yaml';
import { ValueBudget } from './limits.ts';
import { DialectError, MERGE_TAG, NodeListener } from './nodes.ts';
import { RESOLVERS, resolveTagged } from './scalars.ts';

/** Surely a string: it starts with a letter, and is longer than any keyword or has no keyword's first letter. */
const PLAIN_WORD = /^([A-Za-z].{5}|[a-eg-mp-su-x])/;
/** kubectl takes these for line breaks, where editors and YAML 1.2 take them for text. */
const OLD_LINE_BREAK = /[\x85\u2028\u2029]/;

function plainScalar(name: string, resolve: (text: string) => unknown): Type {
  return new Type(name, {
    kind: 'scalar',
    resolve: (text: string) => resolve(text) !== undefined,
    construct: resolve,
  });
}

const PLAIN_SCALARS = Object.entries(RESOLVERS).map(([name, resolve]) => plainScalar(name, resolve));

const READ_SCHEMA = new Schema({
  implicit: [
    // Nearly every scalar is a word, so testing for that first skips the slower patterns.
    new Type('word', { kind: 'scalar', resolve: (text: string) => PLAIN_WORD.test(text) }),
    ...PLAIN_SCALARS,
    new Type(MERGE_TAG, { kind: 'scalar', resolve: (text) => text === '<<' }),
  ],
  // The empty prefix matches every tag.
  explicit: [
    new Type('', {
      kind: 'scalar',
      multi: true,
      // On the line below its tag, js-yaml has already resolved a scalar, and its spelling is lost.
      resolve: (text: unknown, tag = '') =>
        typeof (text ?? '') === 'string' && resolveTagged((text ?? '') as string, tag) !== undefined,
      construct: (text: string | null, tag = '') => resolveTagged(text ?? '', tag),
    }),
    new Type('', { kind: 'sequence', multi: true }),
    new Type('', { kind: 'mapping', multi: true }),
  ],
});

/** A string gets quotes if either kubectl or standard YAML would read it as something else. */
const PRINT_SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [
    ...PLAIN_SCALARS,
    new Type('document-end', { kind: 'scalar', resolve: (text: string) => text.startsWith('...') }),
    new Type('bigint', {
      kind: 'scalar',
      resolve: () => false,
      predicate: (value: unknown) => typeof value === 'bigint',
      represent: String,
    }),
  ],
});

export interface ParsedYaml {
  value: unknown;
  hasAnchors: boolean;
}

/** Reads the text between two `---` lines. */
export function parseYamlDocument(text: string, budget = new ValueBudget()): ParsedYaml {
  budget.precheck(text);
  const nodes = new NodeListener(text, budget);
  const options: LoadOptions & { maxTotalMergeKeys: number } = {
    schema: READ_SCHEMA,
    // Lets the last of two equal keys win, as it does in kubectl and Helm.
    json: true,
    maxTotalMergeKeys: Math.max(10_000, text.length),
    listener: nodes.listener,
  };
  const oldLineBreak = text.search(OLD_LINE_BREAK);
  if (oldLineBreak >= 0) {
    throw new DialectError(
      oldLineBreak,
      'kubectl takes U+0085, U+2028 and U+2029 for line breaks; remove the character, or escape it in double quotes',
    );
  }
  const [value = null, ...others] = loadAll(text, null, options);
  nodes.checkEmptyItems(text);
  if (others.some((other) => other !== null)) {
    throw new DialectError(
      0,
      'kubectl would skip the documents after this one; start each with a --- line, ended by LF or CRLF',
    );
  }
  return { value, hasAnchors: nodes.hasAnchors };
}

export function printYaml(value: unknown): string {
  return dump(value, { schema: PRINT_SCHEMA, noRefs: true, lineWidth: -1, quotingType: '"' });
}
