import { curesOf } from '../diagnose/cures.ts';
import type { Finding } from '../diagnose/finding.ts';
import { isMasked } from '../diagnose/secrets.ts';
import { formatTrail } from '../drift/compare.ts';
import { isBlank } from '../drift/values.ts';
import { type Document, joinDocuments } from '../manifests/documents.ts';
import { assign, type Assignment } from '../manifests/edit.ts';
import { isRecord, valueAt } from '../object/path.ts';
import { type Inspection, isFixable } from './inspect.ts';
import { nameOf } from './summary.ts';

type Warn = (message: string) => void;

/** The input with the values that Argo CD trips over written in as they are live, so no pod restarts. */
export function fixedManifests(documents: Document[], inspections: Inspection[], warn: Warn): string {
  const assignments = new Map<Document, Assignment[]>();
  for (const inspection of inspections) {
    const { document } = inspection.manifest;
    const list = assignments.get(document) ?? [];
    for (const finding of inspection.findings) list.push(...assignmentFor(finding, inspection, warn));
    if (list.length > 0) assignments.set(document, list);
  }

  const masked = maskedDocuments(inspections, warn);
  const fixed = documents
    .filter((document) => !masked.has(document))
    .map((document) => {
      const list = assignments.get(document);
      const { text, isReprinted } = list
        ? assign(document, list)
        : { text: document.text, isReprinted: false };
      if (isReprinted) {
        warn(
          `${document.file}:${document.line}: this document could not be edited in place, so its comments and anchors are gone`,
        );
      }
      return { ...document, text };
    });
  return joinDocuments(fixed);
}

function assignmentFor(finding: Finding, inspection: Inspection, warn: Warn): Assignment[] {
  if (!isFixable(finding)) return [];
  const { manifest, settings } = inspection;
  const steps = finding.trail.map((step) => step.expected);
  const path = [...manifest.at, ...steps];
  const hasHolder = isRecord(valueAt(manifest.object, steps.slice(0, -1)));
  const [best] = curesOf(manifest.object, finding, settings);
  if (best?.type === 'SetInManifest' && hasHolder) return [{ path, value: finding.live }];
  // Only an empty value is removed. Whether a real setting may go is for its author to decide.
  if (best?.type === 'RemoveFromManifest' && finding.verdict !== 'drift' && isBlank(finding.expected)) {
    return [{ path, value: undefined }];
  }
  warn(
    `${nameOf(inspection)}: ${formatTrail(finding.trail)} is left as it is (${finding.cause}); the report has its cures`,
  );
  return [];
}

/** A sync of Argo CD's masks would overwrite the real values. */
function maskedDocuments(inspections: Inspection[], warn: Warn): Set<Document> {
  const masked = inspections.filter(({ manifest }) => isMasked(manifest.object));
  for (const inspection of masked) {
    const problem = `${nameOf(inspection)} holds Argo CD's masks in place of its values`;
    if (inspection.manifest.at.length > 0) {
      throw new Error(`${problem}; take it out of its list, or use the manifests in git`);
    }
    warn(`${problem}, and is left out; keep its manifest as it is in git`);
  }
  return new Set(masked.map(({ manifest }) => manifest.document));
}
