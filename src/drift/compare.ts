import { toJson } from '../object/json.ts';
import { formatStep, isRecord, type Path, textAt } from '../object/path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object/types.ts';
import { isBuiltIn } from './built-in.ts';
import { Ownership } from './ownership.ts';
import { partsOf, type Place, trailOf, type TrailStep } from './places.ts';
import type { Schema } from './schema.ts';
import { isEmpty, isSame, isUnitDivisor } from './values.ts';

/** `default`: the server filled it in or spelled it differently. `foreign`: another controller manages it. */
export type Verdict = 'drift' | 'default' | 'foreign';

export interface Difference {
  /** In the live object. */
  path: Path;
  trail: TrailStep[];
  expected: unknown;
  live: unknown;
  /** The field manager behind the live value. A removal leaves no record of who made it. */
  manager: string | undefined;
  verdict: Verdict;
  /** It lies inside a list or map that a server-side apply replaces whole. */
  isInsideAtomic?: boolean;
  /** Only the order of a list differs. The values are the items' names, where they have any. */
  isReorder?: boolean;
}

export interface Comparison {
  expected: KubeObject;
  live: KubeObject;
  /** What the server would store if given `expected`, where it has been asked. */
  defaulted?: KubeObject;
  /** Without it, the keys of a list are read from `managedFields`. */
  schema?: Schema;
}

/** A value that the live object has and the expected one does not. */
export interface Addition {
  path: Path;
  live: unknown;
  /** What the server would put there. */
  defaulted: unknown;
  owners: ManagedFieldsEntry[];
  /** The expected object has the key, with no value; or has the list, with fewer items. */
  ruledOut: boolean;
}

/** Decides who may add what. It is not asked about a value that the expected object sets. */
export type Policy = (addition: Addition) => Verdict;

/** Every difference outside `status` and the parts of `metadata` that the server keeps. */
export function compare(comparison: Comparison, policy: Policy): Difference[] {
  return differingPlaces(comparison)
    .filter(({ reorder }) => reorder !== 'harmless')
    .map((place) => (place.reorder ? { ...located(place), verdict: 'drift' } : differenceAt(place, policy)));
}

/** Where the objects differ, harmless reorders included, for a caller that gives its own verdicts. */
export function differingPlaces(comparison: Comparison): Place[] {
  const { expected, live, defaulted = expected, schema } = comparison;
  const places: Place[] = [];
  const visit = (place: Place): void => {
    if (place.expected === place.live) return;
    // What the server adds as a whole is one difference, not one for each of its fields.
    const isWhole = place.expected === undefined && isSame(place.defaulted, place.live);
    const { parts, reorder } = (isWhole ? undefined : partsOf(place)) ?? {};
    if (reorder) places.push({ ...place, reorder });
    if (parts) parts.forEach(visit);
    else if (!isSame(place.expected, place.live)) places.push(place);
  };

  const content = (object: KubeObject): object => contentOf(object, expected, live);
  visit({
    expected: content(expected),
    defaulted: content(defaulted),
    live: content(live),
    ownership: Ownership.of(live),
    schema,
    isBuiltIn: isBuiltIn(live),
    isMentioned: true,
    isInsideAtomic: false,
  });
  return places;
}

/** As in `spec.containers[name=web].args[0]`. */
export function formatTrail(trail: TrailStep[]): string {
  const parts = trail.map(({ live, key }, index) => {
    if (!key) return formatStep(live, index);
    const plain = (value: unknown): string => toJson(value).replace(/^"([-\w./]+)"$/, '$1');
    return `[${Object.entries(key)
      .map(([field, value]) => `${field}=${plain(value)}`)
      .join(',')}]`;
  });
  return parts.join('');
}

function contentOf(object: KubeObject, expected: KubeObject, live: KubeObject): object {
  // Labels are compared one by one, even against none. But `labels: {}`, which is never stored, is a difference.
  const mapOf = (field: 'labels' | 'annotations'): object | undefined =>
    object.metadata[field] ?? (isEmpty(expected.metadata[field]) && !live.metadata[field] ? undefined : {});
  const metadata = {
    labels: mapOf('labels'),
    annotations: mapOf('annotations'),
    finalizers: expected.metadata.finalizers && object.metadata.finalizers,
    ownerReferences: expected.metadata.ownerReferences && object.metadata.ownerReferences,
  };
  return { ...object, apiVersion: undefined, status: undefined, metadata };
}

export function located(place: Place): Omit<Difference, 'verdict'> {
  const { expected, live, ownership, isInsideAtomic } = place;
  const trail = trailOf(place);
  const manager = live === undefined && !ownership.isAtomic ? undefined : ownership.owners.at(-1)?.manager;
  const difference = { path: trail.map((step) => step.live), trail, expected, live, manager, isInsideAtomic };
  if (!place.reorder) return difference;
  const names = (list: unknown): unknown => (list as unknown[]).map((item) => textAt(item, ['name']) ?? item);
  return { ...difference, expected: names(place.defaulted), live: names(live), isReorder: true };
}

function differenceAt(place: Place, policy: Policy): Difference {
  const difference = located(place);
  const { path } = difference;
  const { expected, defaulted, live } = place;
  if ((isUnitDivisor(path, expected) && isUnitDivisor(path, live)) || isDroppedMapOfNulls(place)) {
    return { ...difference, verdict: 'default' };
  }

  // A chart leaves a field empty for a controller to fill, and the server then stores nothing.
  const isLeftOpen =
    expected === undefined || (isEmpty(expected) && defaulted === undefined && live !== undefined);
  if (!isLeftOpen) return { ...difference, verdict: isSame(defaulted, live) ? 'default' : 'drift' };
  const addition = { path, live, defaulted, owners: place.ownership.owners, ruledOut: place.isMentioned };
  return { ...difference, verdict: policy(addition) };
}

/** The server stores a bare key of a string map as "", but a client-side apply leaves it out. */
export function isDroppedMapOfNulls({ expected, defaulted, live }: Place): boolean {
  if (live !== undefined || !isRecord(expected) || isEmpty(expected) || !isSame(expected, {})) return false;
  return isSame(defaulted, Object.fromEntries(Object.keys(expected).map((key) => [key, ''])));
}
