import { type Document as Tree, isMap, isNode, isScalar, isSeq, type Node, parseDocument } from 'yaml';
import { formatPath, type Path } from '../object/path.ts';
import { countLineBreaks, type Document } from './documents.ts';

/** For a longer document, the syntax tree would take seconds and gigabytes. */
const MAX_LOCATED_LENGTH = 2 ** 20;

/** Parses a document a second time, for positions. That is slow, so it is left for errors and edits. */
export function syntaxTree(document: Document): Tree {
  return parseDocument(document.text, { uniqueKeys: false });
}

/** The node below `node`, and where its key starts. Of two equal keys, the last one counts. */
export function stepInto(
  node: unknown,
  step: string | number,
): { node: unknown; start?: number } | undefined {
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return isNode(item) ? { node: item, start: item.range?.[0] } : undefined;
  }
  const pair = isMap(node)
    ? node.items.findLast(({ key }) => isScalar(key) && String(key.value) === step)
    : undefined;
  return pair && { node: pair.value, start: (pair.key as Node).range?.[0] };
}

/** `file:line` of a path, or of as much of it as was written. */
export function locate(document: Document, path: Path): string {
  if (document.text.length > MAX_LOCATED_LENGTH) {
    return `${document.file}:${document.line}${path.length > 0 ? `, at ${formatPath(path)}` : ''}`;
  }
  const root = syntaxTree(document).contents;
  let node: unknown = root;
  let offset = root?.range?.[0] ?? 0;
  for (const step of path) {
    const below = stepInto(node, step);
    if (!below) break;
    node = below.node;
    offset = below.start ?? offset;
  }
  return `${document.file}:${document.line + countLineBreaks(document.text.slice(0, offset))}`;
}
