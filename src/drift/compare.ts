import { isRecord, type Path, valueAt } from '../object/path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object/types.ts';
import { Ownership } from './ownership.ts';

/** `default`: the server filled it in or spelled it differently. `foreign`: another controller's business. */
export type Verdict = 'drift' | 'default' | 'foreign';

export interface Difference {
  path: Path;
  expected: unknown;
  live: unknown;
  /** The field manager behind the live value. A removal leaves no record of who made it. */
  manager: string | undefined;
  verdict: Verdict;
}

/** A value that the live object has and the expected one does not. */
export interface Addition {
  path: Path;
  live: unknown;
  owners: ManagedFieldsEntry[];
  /** The expected object has the key, set to `undefined`, or the list, with fewer items. */
  ruledOut: boolean;
}

/** The caller's knowledge of who may add what. Values that the expected object sets are not up to it. */
export type Policy = (addition: Addition) => Verdict;

interface Place {
  path: Path;
  expected: unknown;
  live: unknown;
  ownership: Ownership;
  ruledOut: boolean;
}

/** Every difference in labels, annotations and the fields outside `metadata` and `status`. */
export function compare(expected: KubeObject, live: KubeObject, policy: Policy): Difference[] {
  const differences: Difference[] = [];

  const visit = (place: Place): void => {
    if (place.expected === place.live) return;
    const parts = partsOf(place);
    if (parts) {
      parts.forEach(visit);
      return;
    }
    const { path, ruledOut } = place;
    const { owners } = place.ownership;
    differences.push({
      path,
      expected: place.expected,
      live: place.live,
      manager: owners.at(-1)?.manager,
      verdict: place.expected === undefined ? policy({ path, live: place.live, owners, ruledOut }) : 'drift',
    });
  };
  visit({
    path: [],
    expected: content(expected),
    live: content(live),
    ownership: Ownership.of(live),
    ruledOut: false,
  });
  return differences;
}

function content(object: KubeObject): object {
  const { labels = {}, annotations = {} } = object.metadata;
  return { ...object, apiVersion: undefined, status: undefined, metadata: { labels, annotations } };
}

/** The places one level down, or nothing where the two values are to be reported whole. */
function partsOf({ path, expected, live, ownership }: Place): Place[] | undefined {
  if (isRecord(expected) && isRecord(live)) {
    return [...new Set([...Object.keys(expected), ...Object.keys(live)])].map((key) => ({
      path: [...path, key],
      expected: valueAt(expected, [key]),
      live: valueAt(live, [key]),
      ownership: ownership.field(key),
      ruledOut: Object.hasOwn(expected, key),
    }));
  }
  if (Array.isArray(expected) && Array.isArray(live)) {
    return Array.from({ length: Math.max(expected.length, live.length) }, (_, index) => ({
      path: [...path, index],
      expected: valueAt(expected, [index]),
      live: valueAt(live, [index]),
      ownership: ownership.item(live[index]),
      ruledOut: true,
    }));
  }
  return undefined;
}
