import { assign, type Assignment } from '../manifests/edit.ts';
import type { Document } from '../manifests/parse.ts';
import type { Inspection } from './inspect.ts';

/** The input with the defaults that Argo CD trips over written in. They get their live values, so no pod restarts. */
export function fixedManifests(
  documents: Document[],
  inspections: Inspection[],
  warn: (message: string) => void,
): string {
  const assignments = new Map<Document, Assignment[]>();
  for (const inspection of inspections) {
    const { document, at } = inspection.manifest;
    const list = assignments.get(document) ?? [];
    for (const { trail, live } of inspection.findings.filter(({ isOutOfSync }) => isOutOfSync)) {
      list.push({ path: [...at, ...trail.map((step) => step.expected)], value: live });
    }
    if (list.length > 0) assignments.set(document, list);
  }

  const texts = documents.map((document) => {
    const list = assignments.get(document);
    const { text, isReprinted } = list ? assign(document, list) : { text: document.text, isReprinted: false };
    if (isReprinted) {
      warn(
        `${document.file}:${document.line}: this document could not be edited in place, so its comments and anchors are gone`,
      );
    }
    return text;
  });
  // Only where one file meets the next can a separator be missing.
  return texts
    .map((text, index) => {
      const before = texts[index - 1];
      if (before === undefined || documents[index]?.line !== 1) return text;
      return `${before.endsWith('\n') ? '' : '\n'}${text.startsWith('---') ? '' : '---\n'}${text}`;
    })
    .join('');
}
