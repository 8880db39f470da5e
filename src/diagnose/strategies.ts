// Under which of its diff strategies Argo CD shows a difference as OutOfSync.
import { isBuiltIn } from '../drift/built-in.ts';
import { isEmpty, isUnitDivisor } from '../drift/values.ts';
import { isRecord, startsWith, valueAt } from '../object/path.ts';
import { groupOf, type KubeObject } from '../object/types.ts';
import { type Finding, STRATEGIES, type Strategy } from './finding.ts';
import { isOmittedZero } from './zeros.ts';

export interface Classified extends Omit<Finding, 'outOfSyncUnder'> {
  /** If the manifest leaves the field out, the server gives it a default. */
  hasDefault?: boolean;
  /** The path of the atomic list or map that it is in. */
  atomicValue?: string;
}

/** Argo CD has the Go types and the defaulting code of the built-in kinds, but for these two groups. */
export function isCompiledIntoArgo(object: KubeObject): boolean {
  return isBuiltIn(object) && !/^api(extensions|registration)\./.test(groupOf(object.apiVersion));
}

/** `all` are the differences of the same object. */
export function outOfSyncUnder(live: KubeObject, finding: Classified, all: Classified[]): Strategy[] {
  const { cause, path, expected, isReorder } = finding;
  if (
    isUnitDivisor(path, expected ?? undefined) &&
    isUnitDivisor(path, finding.live) &&
    isCompiledIntoArgo(live)
  ) {
    return forDivisor(finding, all);
  }
  // Argo CD's prediction copies each of these two fields into the other, as the server does.
  if (
    expected === undefined &&
    /^serviceAccount(Name)?$/.test(String(path.at(-1))) &&
    isCompiledIntoArgo(live)
  ) {
    return [];
  }
  if (isReorder || cause === 'DiscardedField') return [...STRATEGIES];
  if (cause === 'PendingChange') {
    // A server-side diff takes the default that replaces a removed value for a webhook's doing, and hides it.
    return expected === undefined && finding.hasDefault && !finding.isInsideAtomic
      ? ['ClientSide', 'ServerSideApply']
      : [...STRATEGIES];
  }
  const tripped: Record<Strategy, boolean> = {
    ClientSide: tripsClientSide(live, finding),
    ServerSideApply: tripsServerSideApply(live, finding),
    ServerSideDiff: tripsServerSideDiff(live, finding),
  };
  return STRATEGIES.filter((strategy) => tripped[strategy]);
}

/** Go serializes an unset divisor as "0". That is no default, so Argo CD's defaulting code does not predict it. */
function forDivisor({ path, expected, live }: Classified, all: Classified[]): Strategy[] {
  if (Number(expected ?? 0) !== Number(live)) return [...STRATEGIES];
  if (expected !== undefined) return [];
  const end = path.findIndex((step) => step === 'sources' || step === 'items') + 1;
  if (end === 0) return ['ServerSideApply'];
  // A volume's list has no keys. To put any other default into it, Argo CD replaces it with the one that Go prints.
  const isReprinted = all.some(
    (it) =>
      it.cause === 'ServerDefault' &&
      it.expected === undefined &&
      it.path.at(-1) !== 'divisor' &&
      startsWith(it.path, path.slice(0, end)),
  );
  return isReprinted ? [] : ['ClientSide', 'ServerSideApply'];
}

/** A three-way merge: it sees what the manifest mentions, and the whole of a list that it cannot merge. */
function tripsClientSide(live: KubeObject, finding: Classified): boolean {
  const { cause, verdict, path, trail, expected } = finding;
  const isTyped = isCompiledIntoArgo(live);
  if (expected === undefined) {
    // Argo CD drops the empty value from the manifest and not from the last-applied one, which reads as a removal.
    if (isTyped && finding.isInClearedMap) return true;
    if (typeof path.at(-1) === 'number') return !isTyped || !trail.at(-1)?.key;
    return (
      isTyped && cause !== 'ServerDefault' && trail.some((step) => typeof step.live === 'number' && !step.key)
    );
  }
  if (cause !== 'ServerDefault' || verdict === 'foreign') return true;
  return isTyped ? isBareDataKey(finding) : expected !== null;
}

/** Argo CD reads a bare key in `data` as "", and a client-side apply leaves it out. */
function isBareDataKey({ path, expected, live }: Classified): boolean {
  return path[0] === 'data' && live === undefined && (path.length > 1 || !isEmpty(expected));
}

/** A local imitation of the apply: atomic values are replaced, and only Argo CD's own defaulting code runs after. */
function tripsServerSideApply(live: KubeObject, finding: Classified): boolean {
  const { cause, verdict, path, trail, expected, isInsideAtomic = false } = finding;
  if (cause !== 'ServerDefault') return isAsked(live, finding) || isInsideAtomic;
  if (verdict === 'foreign') return expected !== undefined;
  if (!isCompiledIntoArgo(live)) {
    // Without the default of its key, an item is taken for another one.
    const isKey = Object.hasOwn(trail.at(-2)?.key ?? {}, path.at(-1) ?? '');
    return isAsked(live, finding) || isInsideAtomic || isKey;
  }
  return isInsideAtomic && expected === undefined && comesFromSerialization(live, finding);
}

/** Like a divisor, these come from Go's serialization. An admission policy's empty selectors are true defaults. */
function comesFromSerialization(object: KubeObject, { path, live }: Classified): boolean {
  const field = String(path.at(-1));
  const isEmbeddedType =
    ['apiVersion', 'kind'].includes(field) &&
    valueAt(object, [...path.slice(0, -1), 'metadata']) !== undefined;
  return isEmbeddedType || (isEmpty(live) && !['namespaceSelector', 'objectSelector'].includes(field));
}

/** A dry run of the apply: it shows all that the write itself does, and nothing of what others do afterwards. */
function tripsServerSideDiff(live: KubeObject, finding: Classified): boolean {
  const { verdict, cause, isInsideAtomic = false } = finding;
  if (verdict === 'default' || cause === 'ServerDefault') return false;
  return isAsked(live, finding) || isInsideAtomic;
}

/** Whether the value is still in the manifest once Argo CD has read it. */
function isAsked(object: KubeObject, { path, expected, live }: Classified): boolean {
  // A null merges into a map as an empty one does.
  if (expected === undefined || (expected === null && isRecord(live))) return false;
  // Argo CD keeps a role's empty rules, as a null.
  return !isCompiledIntoArgo(object) || path[0] === 'rules' || !isOmittedZero(path, expected);
}
