// Sets values in a YAML document by editing its text, so that everything else stays byte for byte.
import { isDeepStrictEqual } from 'node:util';
import { isAlias, isMap, isNode, isScalar, type Node, type YAMLMap } from 'yaml';
import { parseJson, toJson } from '../object/json.ts';
import { type Path, valueAt } from '../object/path.ts';
import { printYaml } from './dialect.ts';
import { type Document, parseDocument } from './documents.ts';
import { stepInto, syntaxTree } from './locate.ts';

export interface Assignment {
  path: Path;
  /** `undefined` removes the field. */
  value: unknown;
}

interface Splice {
  start: number;
  end: number;
  text: string;
  depth: number;
}

/** `isReprinted` says that the text could not be edited in place, and has lost its comments and anchors. */
export function assign(
  document: Document,
  assignments: Assignment[],
): { text: string; isReprinted: boolean } {
  const tree = syntaxTree(document);
  const splices = new Map<string, Splice>();
  for (const { path, value } of assignments) {
    const follow = (node: unknown): unknown => (isAlias(node) ? node.resolve(tree) : node);
    const holder = path
      .slice(0, -1)
      .reduce<unknown>((node, step) => follow(stepInto(node, step)?.node), tree.contents);
    const splice = isMap(holder) ? spliceFor(document.text, holder, String(path.at(-1)), value) : undefined;
    // Two aliases of one anchor ask for the same edit.
    if (splice) splices.set(`${splice.start} ${splice.text}`, { ...splice, depth: path.length });
  }

  let text = '';
  let done = 0;
  // Where an inner and an outer map end on the same line, the inner one's new keys come first.
  for (const splice of [...splices.values()].sort(
    (one, other) => one.start - other.start || other.depth - one.depth,
  )) {
    text += document.text.slice(done, splice.start) + splice.text;
    done = splice.end;
    // An empty value ends where its comment starts, and a comment needs a space before it.
    if (/^[ \t]#/.test(document.text.slice(done - 1, done + 1))) text += ' ';
  }
  text += document.text.slice(done);

  const wanted = withAssignments(parseDocument(document).value, assignments);
  if (readsAs({ ...document, text }, wanted)) return { text, isReprinted: false };
  return { text: (document.text.startsWith('---') ? '---\n' : '') + printYaml(wanted), isReprinted: true };
}

/** Values are written as JSON, which is YAML too, and means the same in every place and dialect. */
function spliceFor(
  source: string,
  map: YAMLMap,
  key: string,
  value: unknown,
): Omit<Splice, 'depth'> | undefined {
  if (value === undefined) return removal(source, map, key);
  const literal = toJson(value);
  const existing = stepInto(map, key)?.node;
  if (isNode(existing) && existing.range) {
    const [start, end] = existing.range;
    return {
      start,
      end,
      text: isScalar(existing) && start === end && source[start - 1] === ':' ? ` ${literal}` : literal,
    };
  }

  return insertion(source, map, key, literal);
}

function insertion(
  source: string,
  map: YAMLMap,
  key: string,
  literal: string,
): Omit<Splice, 'depth'> | undefined {
  const last = map.items.at(-1);
  const lastEnd = ((last?.value ?? last?.key) as Node | undefined)?.range?.[1];
  const [mapStart = 0] = map.range ?? [];
  if (map.flow) {
    const at = lastEnd ?? mapStart + 1;
    return { start: at, end: at, text: `${last ? ', ' : ''}${toJson(key)}: ${literal}` };
  }
  if (lastEnd === undefined) return undefined;
  const newline = source.includes('\r\n') ? '\r\n' : '\n';
  const indent = ' '.repeat(mapStart - source.lastIndexOf('\n', mapStart) - 1);
  const line = `${indent}${printYaml(key).trim()}: ${literal}`;
  const at = source.indexOf('\n', lastEnd - 1) + 1;
  return at > 0
    ? { start: at, end: at, text: line + newline }
    : { start: source.length, end: source.length, text: newline + line };
}

function removal(source: string, map: YAMLMap, key: string): Omit<Splice, 'depth'> | undefined {
  const spans = map.items.map((pair) => ({
    start: (pair.key as Node).range?.[0] ?? 0,
    end: ((pair.value ?? pair.key) as Node).range?.[1] ?? 0,
  }));
  const index = spans.findIndex(({ start }) => start === stepInto(map, key)?.start);
  const [before, span, after] = [spans[index - 1], spans[index], spans[index + 1]];
  if (!span) return undefined;
  // Without its only key, a block map would be read as a null.
  if (!map.flow && spans.length === 1) return { ...span, text: '{}' };
  const lineStart = source.lastIndexOf('\n', span.start) + 1;
  if (!map.flow && source.slice(lineStart, span.start).trim() === '') {
    return { start: lineStart, end: source.indexOf('\n', span.end - 1) + 1 || source.length, text: '' };
  }
  if (before) return { start: before.end, end: span.end, text: '' };
  return { start: span.start, end: after?.start ?? span.end, text: '' };
}

function withAssignments(original: unknown, assignments: Assignment[]): unknown {
  // Through JSON, so that what aliases shared is separate.
  const copy = parseJson(toJson(original));
  for (const { path, value } of assignments) {
    Object.assign(valueAt(copy, path.slice(0, -1)) as object, { [String(path.at(-1))]: value });
  }
  return parseJson(toJson(copy));
}

function readsAs(document: Document, wanted: unknown): boolean {
  try {
    return isDeepStrictEqual(parseDocument(document).value, wanted);
  } catch {
    return false;
  }
}
