// Lays Argo CD's own comparison over the findings.
import { type Difference, differingPlaces, located } from '../drift/compare.ts';
import { type Path, startsWith, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Evidence, Finding } from './finding.ts';
import { LAST_APPLIED } from './history.ts';
import { trailsOfNulls } from './nulls.ts';

export function withArgoDiff(
  findings: Finding[],
  live: KubeObject,
  { normalizedLive, predictedLive }: NonNullable<Evidence['argo']>,
): { findings: Finding[]; unexplained: Difference[] } {
  const { managedFields } = live.metadata;
  const places = differingPlaces({
    expected: predictedLive,
    live: { ...normalizedLive, metadata: { ...normalizedLive.metadata, managedFields } },
  });
  const nulls = trailsOfNulls(predictedLive, normalizedLive)
    .map((trail) => ({
      trail,
      path: trail.map((step) => step.live),
      expected: null,
      live: undefined,
      manager: undefined,
    }))
    .filter(({ path }) => valueAt(normalizedLive, path) === undefined);
  const held = [...places.map(located), ...nulls]
    .filter(({ path }) => path[2] !== LAST_APPLIED)
    .map((difference): Difference => ({ ...difference, verdict: 'drift' }));

  const overlaps = (one: Difference, other: Difference): boolean =>
    one.isReorder || other.isReorder
      ? one.isReorder === other.isReorder && isSamePath(one.path, other.path)
      : startsWith(one.path, other.path) || startsWith(other.path, one.path);
  const isAboutField = ({ cause, path }: Finding): boolean => path.length > 0 && cause !== 'SyncRefused';
  return {
    findings: findings.map((finding) => ({
      ...finding,
      isInArgoDiff: isAboutField(finding) ? held.some((it) => overlaps(it, finding)) : true,
    })),
    unexplained: held.filter(
      (it) => !findings.some((finding) => finding.path.length > 0 && overlaps(it, finding)),
    ),
  };
}

function isSamePath(one: Path, other: Path): boolean {
  return one.length === other.length && startsWith(one, other);
}
