// Under which of its diff strategies Argo CD shows a difference as OutOfSync.
import { isBuiltIn } from '../drift/built-in.ts';
import { isEmpty, isUnitDivisor } from '../drift/values.ts';
import { isRecord, valueAt } from '../object/path.ts';
import { groupOf, type KubeObject } from '../object/types.ts';
import { type Finding, STRATEGIES, type Strategy } from './finding.ts';

type Judged = Omit<Finding, 'outOfSyncUnder'>;

/** Argo CD has the Go types and the defaulting code of the built-in kinds, but for these two groups. */
export function isCompiledIntoArgo(object: KubeObject): boolean {
  return isBuiltIn(object) && !/^api(extensions|registration)\./.test(groupOf(object.apiVersion));
}

export function outOfSyncUnder(live: KubeObject, finding: Judged): Strategy[] {
  const tripped: Record<Strategy, boolean> = {
    ClientSide: tripsClientSide(live, finding),
    ServerSideApply: tripsServerSideApply(live, finding),
    ServerSideDiff: tripsServerSideDiff(finding),
  };
  return STRATEGIES.filter((strategy) => tripped[strategy]);
}

/** A three-way merge: it sees what the manifest sets, and the length of a list that it replaces whole. */
function tripsClientSide(live: KubeObject, finding: Judged): boolean {
  const { cause, path, trail, expected } = finding;
  if (cause === 'PendingChange') return true;
  const isTyped = isCompiledIntoArgo(live);
  if (cause === 'DiscardedField') return !isTyped;
  if (expected === null) return false;
  if (expected !== undefined) {
    return cause === 'ServerDefault' ? !isTyped && path[0] !== 'metadata' : !isFilledBlank(live, finding);
  }
  if (typeof path.at(-1) === 'number') return !isTyped || !trail.at(-1)?.key;
  return (
    isTyped && cause !== 'ServerDefault' && trail.some((step) => typeof step.live === 'number' && !step.key)
  );
}

/** An empty text that the Go type leaves out, so that Argo CD never sees it. */
function isFilledBlank(live: KubeObject, { expected, path }: Judged): boolean {
  return isCompiledIntoArgo(live) && expected === '' && path.at(-1) !== 'caBundle' && path[0] === 'spec';
}

/** A local imitation of the apply: atomic values are replaced, and only Argo CD's own defaulting code runs after. */
function tripsServerSideApply(live: KubeObject, finding: Judged): boolean {
  const { cause, path, expected, isInsideAtomic = false } = finding;
  if (cause === 'PendingChange') return true;
  // A null merges into a map as an empty one does.
  const isSet = expected !== undefined && !(expected === null && isRecord(finding.live));
  if (cause !== 'ServerDefault' || !isCompiledIntoArgo(live)) return isSet || isInsideAtomic;
  if (finding.verdict === 'foreign') return isSet;

  // What follows comes from how Go prints a value, not from defaulting code, so Argo CD cannot put it back.
  if (isUnitDivisor(path, finding.live)) {
    return expected === null ? finding.live !== '0' : String(finding.expected) !== finding.live;
  }
  const isEmbeddedType =
    ['apiVersion', 'kind'].includes(String(path.at(-1))) &&
    valueAt(live, [...path.slice(0, -1), 'metadata']) !== undefined;
  return isInsideAtomic && expected === undefined && (isEmbeddedType || isEmpty(finding.live));
}

/** A dry run of the apply: it shows all that the write itself does, and nothing of what others do afterwards. */
function tripsServerSideDiff({ verdict, cause, expected, isInsideAtomic = false }: Judged): boolean {
  if (verdict === 'default' || cause === 'ServerDefault') return false;
  return cause === 'PendingChange' || (expected ?? undefined) !== undefined || isInsideAtomic;
}
