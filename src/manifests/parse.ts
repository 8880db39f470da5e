import { YAMLException } from 'js-yaml';
import { formatPath, isRecord, type Path, textAt, valueAt } from '../object/path.ts';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { parseYaml } from './dialect.ts';
import { expandedSize, MAX_ALIAS_GROWTH_MIB } from './expansion.ts';
import type { Source } from './sources.ts';

/** One YAML document as it was written, its `---` included. A source's documents add up to its text. */
export interface Document {
  file: string;
  line: number;
  text: string;
}

export interface Manifest {
  object: KubeObject;
  document: Document;
  /** Where the object is in its document: nowhere deeper, unless it is an item of a `List`. */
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

export function splitDocuments({ file, text }: Source): Document[] {
  let line = 1;
  // A directive belongs to the `---` below it. Joining files with `cat` leaves byte order marks inside.
  return text
    .replace(/^\uFEFF/gm, '')
    .split(/^(?<!^%(?:YAML|TAG) .*\r?\n)(?=---(?:\s|$))/m)
    .map((part) => {
      const document = { file, line, text: part };
      for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) line++;
      return document;
    });
}

/** The objects in some documents. `wanted` picks among them before they are checked any further. */
export function parseManifests(
  documents: Document[],
  wanted: (kind: string) => boolean = () => true,
): Manifest[] {
  let growth = 0;
  return documents.flatMap((document) => {
    const { values, size } = parseDocument(document);
    growth += Math.max(0, size - document.text.length);
    if (growth > MAX_ALIAS_GROWTH_MIB * 2 ** 20) {
      throw new Error(
        `${document.file}:${document.line}: aliases add more than the limit of ${MAX_ALIAS_GROWTH_MIB} MiB`,
      );
    }
    return values.flatMap((value) => objectsIn(value, document, [], wanted));
  });
}

function parseDocument(document: Document): { values: unknown[]; size: number } {
  try {
    const values = parseYaml(document.text);
    // Without an anchor nothing can grow, and the parser has checked the depth.
    return { values, size: document.text.includes('&') ? expandedSize(values) : 0 };
  } catch (error) {
    const isSyntax = error instanceof YAMLException;
    // The parser quotes the text that it stumbles on, which may be a Secret's value. So no cause is kept, either.
    const cause = isSyntax ? error.reason.replace(/\s*(["!]|: ).*/s, '') : messageOf(error);
    // eslint-disable-next-line preserve-caught-error
    throw new Error(`${document.file}:${document.line + (isSyntax ? error.mark.line : 0)}: ${cause}`);
  }
}

function objectsIn(
  value: unknown,
  document: Document,
  at: Path,
  wanted: (kind: string) => boolean,
): Manifest[] {
  if (value === null || value === undefined) return [];
  const itemsOf = (items: unknown[], path: Path): Manifest[] =>
    items.flatMap((item, index) => objectsIn(item, document, [...path, index], wanted));

  if (Array.isArray(value)) return itemsOf(value, at);
  const kind = textAt(value, ['kind']);
  if (!isRecord(value) || !kind) {
    throw new InputError(document, at, 'not a Kubernetes object: it has no kind');
  }
  if (kind.endsWith('List') && 'items' in value) {
    return Array.isArray(value.items) ? itemsOf(value.items, [...at, 'items']) : [];
  }
  // A hook with a `generateName` is named anew at each sync, so there is nothing to match it with.
  const isHook = !valueAt(value, ['metadata', 'name']) && valueAt(value, ['metadata', 'generateName']);
  return wanted(kind) && !isHook ? [checked({ object: value as unknown as KubeObject, document, at })] : [];
}

function checked(manifest: Manifest): Manifest {
  const { object, document, at } = manifest;
  const namespace = valueAt(object, ['metadata', 'namespace']) ? [['metadata', 'namespace']] : [];
  const wrong = [['apiVersion'], ['metadata', 'name'], ...namespace].find((field) => !textAt(object, field));
  if (!wrong) return manifest;
  throw new InputError(
    document,
    [...at, ...wrong],
    `${object.kind}: ${formatPath(wrong)} must be a non-empty string`,
  );
}
