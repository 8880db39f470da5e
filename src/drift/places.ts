// Walks the expected, defaulted and live forms of an object side by side.
import { isRecord, type Path, valueAt } from '../object/path.ts';
import { isInOrder, orderMatters, pairItems } from './lists.ts';
import { keyOf, type Ownership } from './ownership.ts';
import type { Schema } from './schema.ts';
import { isEmpty, isSame } from './values.ts';

/** One step down. A list item may have another position in the expected object than in the live one. */
export interface TrailStep {
  live: string | number;
  expected: string | number;
  /** What identifies the item, in a keyed list. */
  key?: Record<string, unknown>;
}

/** A reorder is harmless if the list is a set. */
export type Reorder = 'meaningful' | 'harmless';

/** One position in an object, with its value in each of the three forms. */
export interface Place {
  above?: { place: Place; step: TrailStep };
  expected: unknown;
  /** What the server would store for `expected`. */
  defaulted: unknown;
  live: unknown;
  ownership: Ownership;
  schema: Schema | undefined;
  isBuiltIn: boolean;
  /** The difference here is the order of the list's items. */
  reorder?: Reorder;
  /** The expected object has the key, though perhaps with no value; or has the list, with fewer items. */
  isMentioned: boolean;
  /** It lies inside an atomic value that the expected object sets. */
  isInsideAtomic: boolean;
}

export function trailOf(place: Place): TrailStep[] {
  return place.above ? [...trailOf(place.above.place), place.above.step] : [];
}

/** The places one level down, or nothing where the values can only be compared whole. */
export function partsOf(place: Place): { parts: Place[]; reorder?: Reorder } | undefined {
  const { defaulted, live } = place;
  if (isRecord(defaulted) && isRecord(live)) return { parts: fieldsOf(place, live) };
  if (Array.isArray(defaulted) && Array.isArray(live)) return itemsOf(place, defaulted, live);
  return undefined;
}

type Part = Pick<Place, 'expected' | 'defaulted' | 'live' | 'ownership' | 'isMentioned'>;

function below(place: Place, step: TrailStep, part: Part): Place {
  // An empty map is recorded just as an atomic one is, though applying it replaces nothing.
  const isAtomic = place.ownership.isAtomic && place.expected !== undefined && !isEmpty(place.expected);
  return {
    above: { place, step },
    expected: part.expected ?? undefined,
    defaulted: part.defaulted ?? undefined,
    live: part.live ?? undefined,
    ownership: part.ownership,
    schema: typeof step.live === 'string' ? place.schema?.field(step.live) : place.schema?.items,
    isBuiltIn: place.isBuiltIn,
    isMentioned: part.isMentioned,
    isInsideAtomic: place.isInsideAtomic || isAtomic,
  };
}

function fieldsOf(place: Place, live: Record<string, unknown>): Place[] {
  const expected = isRecord(place.expected) ? place.expected : {};
  const differing = [...new Set([...Object.keys(expected), ...Object.keys(live)])].filter(
    (field) => !isSame(valueAt(expected, [field]), valueAt(live, [field])),
  );
  return differing.map((field) =>
    below(
      place,
      { live: field, expected: field },
      {
        expected: valueAt(expected, [field]),
        defaulted: valueAt(place.defaulted, [field]),
        live: valueAt(live, [field]),
        ownership: place.ownership.field(field),
        isMentioned: Object.hasOwn(expected, field),
      },
    ),
  );
}

/** Items are matched by their defaulted form, since a key such as a port's protocol may itself be a default. */
function itemsOf(
  place: Place,
  defaulted: unknown[],
  live: unknown[],
): { parts: Place[]; reorder: Reorder | undefined } {
  const expected: unknown[] = Array.isArray(place.expected) ? place.expected : [];
  const { keys: recordedKeys, item } = place.ownership.list();
  const keys = recordedKeys ?? (place.ownership.isAtomic ? undefined : place.schema?.keys);
  const toLive = pairItems(defaulted, live, keys);
  // The server keeps the order of what it is given, unless admission adds items.
  const toExpected =
    defaulted.length === expected.length ? [...expected.keys()] : pairItems(defaulted, expected, undefined);

  const part = (index: number | undefined, position: number | undefined): Place => {
    const origin = index === undefined ? undefined : toExpected[index];
    const at = position ?? index ?? 0;
    const values = {
      expected: expected[origin ?? -1],
      defaulted: defaulted[index ?? -1],
      live: live[position ?? -1],
    };
    const step = {
      live: at,
      expected: origin ?? at,
      key: keys && keyOf(values.live ?? values.defaulted, keys),
    };
    return below(place, step, {
      ...values,
      ownership: item(values.live),
      isMentioned: place.expected !== undefined,
    });
  };
  const isUnchanged = (index: number, position: number | undefined): boolean =>
    isSame(expected[toExpected[index] ?? -1], live[position ?? -1]);
  const paired = new Set(toLive);
  const added = [...live.keys()].filter((position) => !paired.has(position));
  return {
    parts: [
      ...toLive.flatMap((position, index) => (isUnchanged(index, position) ? [] : part(index, position))),
      ...added.map((position) => part(undefined, position)),
    ],
    reorder: isInOrder(toLive) ? undefined : reorderOf(place, live),
  };
}

function reorderOf(place: Place, items: unknown[]): Reorder {
  const { ownership, schema, isBuiltIn } = place;
  const isAtomic = schema?.listType
    ? schema.listType === 'atomic'
    : ownership.isAtomic || ownership.owners.length === 0;
  const fields = trailOf(place).flatMap(({ live }) => (typeof live === 'string' ? live : []));
  return orderMatters(fields, items, { isAtomic, isBuiltIn }) ? 'meaningful' : 'harmless';
}

/** The trail of a path that is the same in both objects. */
export function trailTo(path: Path): TrailStep[] {
  return path.map((step) => ({ live: step, expected: step }));
}
