// A template that renders nothing leaves a bare key. To the server and the drift engine, its null is
// an absent value. To Argo CD it is a value, and one that the live object will never have.
import type { Difference } from '../drift/compare.ts';
import { pairItems } from '../drift/lists.ts';
import type { TrailStep } from '../drift/places.ts';
import { isRecord, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

type Null = Pick<Difference, 'path' | 'trail' | 'expected' | 'live' | 'manager'>;

/** The nulls of the manifest, in maps that the live object has too. */
export function nullsOf(manifest: KubeObject, live: KubeObject): Null[] {
  const { labels, annotations, finalizers, ownerReferences } = manifest.metadata;
  const metadata = { labels, annotations, finalizers, ownerReferences };
  return trailsIn({ ...manifest, status: undefined, metadata }, live, []).map((trail) => {
    const path = trail.map((step) => step.live);
    return { path, trail, expected: null, live: valueAt(live, path), manager: undefined };
  });
}

function hasNull(value: unknown): boolean {
  return value === null || (typeof value === 'object' && Object.values(value).some(hasNull));
}

function trailsIn(expected: unknown, live: unknown, trail: TrailStep[]): TrailStep[][] {
  if (!hasNull(expected)) return [];
  if (Array.isArray(expected) && Array.isArray(live)) {
    return pairItems(expected, live, undefined).flatMap((position, index) =>
      position === undefined
        ? []
        : trailsIn(expected[index], live[position], [...trail, { live: position, expected: index }]),
    );
  }
  if (!isRecord(expected) || !isRecord(live)) return [];
  return Object.entries(expected).flatMap(([field, value]) => {
    const below = [...trail, { live: field, expected: field }];
    return value === null ? [below] : trailsIn(value, valueAt(live, [field]), below);
  });
}
