// A template that renders nothing leaves a bare key. To the server and the drift engine, its null is
// an absent value. To Argo CD it is a value, and one that the live object will never have.
import type { Difference } from '../drift/compare.ts';
import { pairItems } from '../drift/lists.ts';
import type { TrailStep } from '../drift/places.ts';
import { isRecord, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

/** Adds the nulls that the server dropped, and marks the defaults that it put in the place of one. */
export function withNulls(differences: Difference[], expected: KubeObject, live: KubeObject): Difference[] {
  const { labels, annotations, finalizers, ownerReferences } = expected.metadata;
  const content = {
    ...expected,
    status: undefined,
    metadata: { labels, annotations, finalizers, ownerReferences },
  };
  if (!JSON.stringify(content).includes(':null')) return differences;

  const nulls = trailsOfNulls(content, live, []).map((trail) => ({
    trail,
    path: trail.map((step) => step.live),
  }));
  const paths = new Set(nulls.map(({ path }) => JSON.stringify(path)));
  return [
    ...differences.map((difference) =>
      difference.verdict === 'default' && paths.has(JSON.stringify(difference.path))
        ? { ...difference, expected: null }
        : difference,
    ),
    ...nulls
      .filter(({ path }) => valueAt(live, path) === undefined)
      .map((place): Difference => ({
        ...place,
        expected: null,
        live: undefined,
        manager: undefined,
        verdict: 'default',
      })),
  ];
}

function trailsOfNulls(expected: unknown, live: unknown, trail: TrailStep[]): TrailStep[][] {
  if (Array.isArray(expected) && Array.isArray(live)) {
    return pairItems(expected, live, undefined).flatMap((position, index) =>
      position === undefined
        ? []
        : trailsOfNulls(expected[index], live[position], [...trail, { live: position, expected: index }]),
    );
  }
  if (!isRecord(expected) || !isRecord(live)) return [];
  return Object.entries(expected).flatMap(([field, value]) => {
    const below = [...trail, { live: field, expected: field }];
    return value === null ? [below] : trailsOfNulls(value, valueAt(live, [field]), below);
  });
}
