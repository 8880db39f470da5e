// Which field managers are the operator's, and how it comes to own the fields that a parent asks for.
import { FIELD_MANAGER, UPSTREAM_FIELD_MANAGER } from '../api/names.ts';
import { Ownership } from '../drift/ownership.ts';
import { canonical } from '../drift/values.ts';
import type { Desired } from '../evaluate/desired.ts';
import { fieldName } from '../kinds/child-kind.ts';
import { isRecord, type Path, valueAt } from '../object/path.ts';
import { shortHash } from '../object/text.ts';
import type { FieldSet, KubeObject, ManagedFieldsEntry } from '../object/types.ts';

/**
 * While it holds a person's settings, the operator writes under this name and a digest of each setting.
 * A list is owned whole, so after a write to it nothing else would tell that person's items from the parent's.
 */
const HOLDING = `${FIELD_MANAGER}:holding:`;
/** A manager's name has room for this many digests. With more, it has `*`, which stands for every one. */
const MOST_DIGESTS = 19;

/** A class that is not held is the default one. With no owner it counts as the server's, and outlasts a new default. */
const DISOWNED = { spec: { ingressClassName: true } };

interface Value {
  path: Path;
  live: unknown;
}

export function isOperator(manager = ''): boolean {
  return manager === FIELD_MANAGER || manager.startsWith(HOLDING);
}

export function managerFor(held: Value[]): string {
  if (held.length === 0) return FIELD_MANAGER;
  return HOLDING + (held.length > MOST_DIGESTS ? '*' : held.map(digestOf).join('.'));
}

/** The name for a write that must neither end a hold nor forestall one. */
export function neutralManager(live: KubeObject): string {
  return isManaged(live) ? FIELD_MANAGER : `${HOLDING}*`;
}

/** Whether the operator wrote a value only to keep what a person had set. */
export function wasHeld(manager: string | undefined, value: Value): boolean {
  const digests = manager?.startsWith(HOLDING) ? manager.slice(HOLDING.length).split('.') : [];
  return digests.some((digest) => digest === '*' || digest === digestOf(value));
}

/** False until the operator's first write to a child, and for as long as it holds anything there. */
export function isManaged(live: KubeObject): boolean {
  return entriesOf(live).some(({ manager }) => manager === FIELD_MANAGER);
}

/**
 * Whether an entry holds what argocd-operator left on a child that this operator has never written.
 * Many controllers are called `manager`, so the name counts only on an ArgoCD's own Ingress, and only until then.
 */
export function isUpstreamLegacy(
  entry: ManagedFieldsEntry,
  { exposure }: Desired,
  live: KubeObject,
): boolean {
  const madeTheChild = Boolean(
    entry.fieldsV1?.['f:spec'] ?? entry.fieldsV1?.['f:metadata']?.['f:ownerReferences'],
  );
  const isUntouched = !entriesOf(live).some(({ manager }) => isOperator(manager));
  return entry.manager === UPSTREAM_FIELD_MANAGER && exposure.isUpstreams && madeTheChild && isUntouched;
}

/**
 * The `managedFields` in which `manager` owns all that the parent asks for, or nothing if it does already.
 * Only a field that the operator owns is removed when the parent stops asking for it.
 */
export function takenOver(
  desired: Desired,
  live: KubeObject,
  manager: string,
): ManagedFieldsEntry[] | undefined {
  const { object, exposure } = desired;
  const annotations = exposure.initialAnnotations ? exposure.annotations : object.metadata.annotations;
  const metadata = { labels: object.metadata.labels, annotations };
  const isHoldOver = manager === FIELD_MANAGER && !isManaged(live);
  if (!isHoldOver && ownsEveryKey(metadata, live)) return undefined;

  const asked = { metadata, spec: object.spec };
  let ours: FieldSet = { 'f:metadata': keysOf(metadata) };
  const others = entriesOf(live).flatMap((entry) => {
    if (entry.subresource) return entry;
    const fields = entry.fieldsV1 ?? {};
    const isAllOurs = isOperator(entry.manager) || isUpstreamLegacy(entry, desired, live);
    const { taken, left } = isAllOurs ? { taken: fields, left: {} } : split(fields, asked);
    ours = union(ours, taken);
    const rest = manager === FIELD_MANAGER ? split(left, DISOWNED).left : left;
    return Object.keys(rest).length > 0 ? { ...entry, fieldsV1: rest } : [];
  });
  return [
    ...others,
    { manager, operation: 'Update', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', fieldsV1: ours },
  ];
}

function entriesOf(live: KubeObject): ManagedFieldsEntry[] {
  return live.metadata.managedFields ?? [];
}

function digestOf({ path, live }: Value): string {
  return shortHash(fieldName(path) + canonical(live), 4);
}

/** A key that is missing or wrong is taken over by the write that repairs it. */
function ownsEveryKey(metadata: Record<string, object | undefined>, live: KubeObject): boolean {
  const ownership = Ownership.of(live).field('metadata');
  const isOwned = (map: string, key: string, value: unknown): boolean =>
    valueAt(live.metadata, [map, key]) !== value ||
    ownership
      .field(map)
      .field(key)
      .owners.some(({ manager }) => isOperator(manager));
  return (
    entriesOf(live).some(({ manager }) => isOperator(manager)) &&
    Object.entries(metadata).every(([map, values = {}]) =>
      Object.entries(values).every(([key, value]) => isOwned(map, key, value)),
    )
  );
}

function keysOf(metadata: Record<string, object | undefined>): FieldSet {
  const maps = Object.entries(metadata).filter(([, values = {}]) => Object.keys(values).length > 0);
  return Object.fromEntries(
    maps.map(([map, values = {}]) => [
      `f:${map}`,
      Object.fromEntries(Object.keys(values).map((key) => [`f:${key}`, {}])),
    ]),
  );
}

/** Divides a manager's fields into those that `asked` has a value for, and the rest. */
function split(fields: FieldSet, asked: unknown): { taken: FieldSet; left: FieldSet } {
  const result = { taken: {} as FieldSet, left: {} as FieldSet };
  for (const [step, below = {}] of Object.entries(fields)) {
    const value = step.startsWith('f:') ? valueAt(asked, [step.slice(2)]) : undefined;
    if (!isRecord(value) || Object.keys(below).length === 0) {
      result[value === undefined ? 'left' : 'taken'][step] = below;
      continue;
    }
    const parts = split(below, value);
    // An empty set would claim the whole map.
    for (const side of ['taken', 'left'] as const) {
      if (Object.keys(parts[side]).length > 0) result[side][step] = parts[side];
    }
  }
  return result;
}

function union(one: FieldSet, other: FieldSet): FieldSet {
  const merged = Object.entries(other).map(([step, below = {}]): [string, FieldSet] => [
    step,
    union(one[step] ?? {}, below),
  ]);
  return { ...one, ...Object.fromEntries(merged) };
}
