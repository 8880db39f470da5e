// Matches the findings with Argo CD's own diff of the object.
import { type Difference, differingPlaces, located } from '../drift/compare.ts';
import { formatPath } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Diagnosis, Evidence, Finding } from './finding.ts';
import { LAST_APPLIED } from './history.ts';
import { nullsOf } from './nulls.ts';

export function withArgoDiff(
  findings: Finding[],
  live: KubeObject,
  { normalizedLive, predictedLive }: NonNullable<Evidence['argo']>,
): Diagnosis {
  const { managedFields } = live.metadata;
  const places = differingPlaces({
    expected: predictedLive,
    live: { ...normalizedLive, metadata: { ...normalizedLive.metadata, managedFields } },
  });
  const droppedNulls = nullsOf(predictedLive, normalizedLive).filter((it) => it.live === undefined);
  const argoDiff = [...places.map(located), ...droppedNulls]
    .filter(({ path }) => path[2] !== LAST_APPLIED)
    .map((difference): Difference => ({ ...difference, verdict: 'drift' }));

  const isShown = overlapsOneOf(argoDiff);
  const isExplained = overlapsOneOf(findings.filter(({ path }) => path.length > 0));
  return {
    findings: findings.map((it) => ({
      ...it,
      isInArgoDiff: it.path.length === 0 || it.cause === 'SyncRefused' || isShown(it),
    })),
    unexplained: argoDiff.filter((it) => !isExplained(it)),
  };
}

/** Two differences overlap if one lies at or inside the other. A reorder overlaps only a reorder of the same list. */
function overlapsOneOf(differences: Difference[]): (difference: Difference) => boolean {
  const ownKey = ({ path, isReorder }: Difference): string => formatPath(path) + (isReorder ? ' order' : '');
  const keysAround = (it: Difference): string[] =>
    it.isReorder ? [ownKey(it)] : it.path.map((_, index) => formatPath(it.path.slice(0, index + 1)));
  const own = new Set(differences.map(ownKey));
  const around = new Set(differences.flatMap(keysAround));
  return (it) => around.has(ownKey(it)) || keysAround(it).some((key) => own.has(key));
}
