import { curesOf } from '../diagnose/cures.ts';
import type { Finding } from '../diagnose/finding.ts';
import { formatTrail } from '../drift/compare.ts';
import { toJson } from '../object/json.ts';
import { formatPath } from '../object/path.ts';
import { type Inspection, needsFix } from './inspect.ts';
import { isFalseDrift, summaryOf } from './summary.ts';

export function jsonReport(inspections: Inspection[]): string {
  const objects = inspections.map((inspection) => {
    const { manifest, namespace, status, reason, caveat, findings } = inspection;
    const { object, document } = manifest;
    const drift = findings.filter(({ verdict }) => verdict === 'drift');
    const gravest = drift.find(({ cause }) => cause === 'SyncRefused' || cause === 'DiscardedField');
    return {
      apiVersion: object.apiVersion,
      kind: object.kind,
      namespace,
      name: object.metadata.name,
      source: `${document.file}:${document.line}`,
      status,
      cause: (gravest ?? drift[0] ?? findings.find(needsFix))?.cause,
      reason,
      caveat,
      differences: findings.map((finding) => differenceOf(finding, inspection)),
    };
  });
  return `${toJson({ summary: summaryOf(inspections), objects }, 2)}\n`;
}

function differenceOf(finding: Finding, { manifest, settings }: Inspection): object {
  const { verdict, cause, trail, expected, live, manager, detail, nearest, outOfSyncUnder } = finding;
  const cures =
    verdict === 'drift' || outOfSyncUnder.length > 0 ? curesOf(manifest.object, finding, settings) : [];
  return {
    verdict,
    cause,
    path: formatTrail(trail),
    expected: expected ?? null,
    live: live ?? null,
    manager: manager ?? null,
    detail,
    nearest: nearest && formatPath(nearest),
    unconfirmed: finding.isUnconfirmed ?? false,
    outOfSync: isFalseDrift(finding),
    outOfSyncUnder,
    cures: cures.map(({ type }) => type),
  };
}
