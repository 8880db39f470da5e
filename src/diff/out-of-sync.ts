// Which defaults Argo CD takes for drift under ServerSideApply=true.
// It imitates the apply locally: an atomic value is replaced by the manifest's, and only the
// defaulting code that is compiled into Argo CD runs afterwards.
import type { Difference } from '../drift/compare.ts';
import { isEmpty, isUnitDivisor } from '../drift/values.ts';
import { isRecord, valueAt } from '../object/path.ts';
import { groupOf, type KubeObject } from '../object/types.ts';

const COMPILED_IN =
  /^(|apps|autoscaling|batch|policy|(admissionregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export function leavesArgoOutOfSync(live: KubeObject, difference: Difference): boolean {
  const { verdict, path, expected, isInsideAtomic } = difference;
  if (verdict !== 'default') return false;
  if (!COMPILED_IN.test(groupOf(live.apiVersion))) {
    // A null merges into a map as an empty one does.
    const isSet = expected !== undefined && !(expected === null && isRecord(difference.live));
    return isSet || isInsideAtomic === true;
  }

  // What follows comes from how Go prints a value, not from defaulting code, so Argo CD cannot put it back.
  const field = path.at(-1);
  if (isUnitDivisor(path, difference.live)) {
    return expected === null ? difference.live !== '0' : String(difference.expected) !== difference.live;
  }
  const isEmbeddedType =
    (field === 'apiVersion' || field === 'kind') &&
    valueAt(live, [...path.slice(0, -1), 'metadata']) !== undefined;
  return isInsideAtomic === true && expected === undefined && (isEmbeddedType || isEmpty(difference.live));
}
