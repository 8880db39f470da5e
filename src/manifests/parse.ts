import { YAMLException } from 'js-yaml';
import { formatPath, isRecord, type Path, textAt, valueAt } from '../object/path.ts';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { countLineBreaks, type Document, parseDocument } from './documents.ts';
import { expandedSize } from './expansion.ts';
import { MAX_ALIAS_GROWTH_MIB, ValueBudget } from './limits.ts';
import { DialectError } from './nodes.ts';

export interface Manifest {
  object: KubeObject;
  document: Document;
  /** The object's path in its document. It is empty unless the object is an item of a list. */
  at: Path;
}

/** A mistake in the input, at a path inside one document. */
export class InputError extends Error {
  readonly document: Document;
  readonly path: Path;

  constructor(document: Document, path: Path, message: string) {
    super(message);
    this.document = document;
    this.path = path;
  }
}

type Wanted = (kind: string) => boolean;

/** The objects in some documents. `wanted` picks among them before they are checked any further. */
export function parseManifests(documents: Document[], wanted: Wanted = () => true): Manifest[] {
  const budget = new ValueBudget();
  let growth = 0;
  const valueOf = (document: Document): unknown => {
    try {
      const { value, hasAnchors } = parseDocument(document, budget);
      // Without an anchor nothing can grow, and the parser has checked the depth.
      if (hasAnchors) growth += Math.max(0, expandedSize(value) - document.text.length);
      if (growth <= MAX_ALIAS_GROWTH_MIB * 2 ** 20) return value;
      throw new Error(`aliases add more than the limit of ${MAX_ALIAS_GROWTH_MIB} MiB`);
    } catch (error) {
      throw withLocation(error, document);
    }
  };
  return documents.flatMap((document) => objectsIn(valueOf(document), document, [], wanted));
}

/** Likely causes of a syntax error, which the parser's own message does not name. */
const PASTING_MISTAKES: [RegExp, string][] = [
  [/^```/m, 'the document has a Markdown fence'],
  [/^[ \t]*\/\//m, 'neither JSON nor YAML has // comments'],
  [/(^ *|:)\xa0/m, 'the document has a no-break space where a space belongs'],
];

/** The parser quotes the text that it stumbles on, which may be a Secret's value. So no cause is kept. */
function withLocation(error: unknown, { file, line, text }: Document): Error {
  if (error instanceof YAMLException) {
    const cause = error.reason.replace(/\s*(["!]|: ).*/s, '');
    const [, hint = ''] = PASTING_MISTAKES.find(([pattern]) => pattern.test(text)) ?? [];
    return new Error(`${file}:${line + error.mark.line}: ${cause}${hint && ` (${hint})`}`);
  }
  const before = error instanceof DialectError ? text.slice(0, error.offset) : '';
  return new Error(`${file}:${line + countLineBreaks(before)}: ${messageOf(error)}`);
}

function objectsIn(value: unknown, document: Document, at: Path, wanted: Wanted): Manifest[] {
  if (value === null) return [];
  const objectsInEach = (items: unknown[], path: Path): Manifest[] =>
    items.flatMap((item, index) => objectsIn(item, document, [...path, index], wanted));

  if (Array.isArray(value)) return objectsInEach(value, at);
  const kind = textAt(value, ['kind']);
  if (!isRecord(value) || !kind) {
    throw new InputError(document, at, 'not a Kubernetes object: it has no kind');
  }
  const manifest = { object: value as unknown as KubeObject, document, at };
  if ('items' in value) return objectsInEach(itemsOf(manifest, value.items ?? []), [...at, 'items']);
  // A hook with a `generateName` is named anew at each sync, so there is nothing to match it with.
  const isHook = !valueAt(value, ['metadata', 'name']) && valueAt(value, ['metadata', 'generateName']);
  return wanted(kind) && !isHook ? [checked(manifest)] : [];
}

function itemsOf({ object: { apiVersion, kind }, document, at }: Manifest, items: unknown): unknown[] {
  if (!kind.endsWith('List') || !Array.isArray(items)) {
    const cause = kind.endsWith('List')
      ? 'must be a list'
      : 'makes kubectl apply the items, and not this object';
    throw new InputError(document, [...at, 'items'], `${kind}: the field items ${cause}`);
  }
  // The API server leaves the type out of the items of a typed list, such as a ConfigMapList.
  return items.map((item: unknown) =>
    isRecord(item) && !item.kind && !item.apiVersion
      ? { ...item, apiVersion, kind: kind.slice(0, -'List'.length) }
      : item,
  );
}

function checked(manifest: Manifest): Manifest {
  const { object, document, at } = manifest;
  const hasNamespace = (valueAt(object, ['metadata', 'namespace']) ?? '') !== '';
  const required = [
    ['apiVersion'],
    ['metadata', 'name'],
    ...(hasNamespace ? [['metadata', 'namespace']] : []),
  ];
  const wrong = required.find((field) => !textAt(object, field));
  if (!wrong) return manifest;
  throw new InputError(
    document,
    [...at, ...wrong],
    `${object.kind}: ${formatPath(wrong)} must be a non-empty string`,
  );
}
