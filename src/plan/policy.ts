// What the drift engine is told about additions to a child.
import type { Addition, Policy, Verdict } from '../drift/compare.ts';
import type { Desired } from '../evaluate/desired.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { fieldName, isUnder } from '../kinds/child-kind.ts';
import { CLASS_FIELD } from '../kinds/ingress.ts';
import type { KubeObject } from '../object/types.ts';
import { defaultIngressClasses } from '../providers/registry.ts';
import { isOperator, isUpstreamLegacy, wasHeld } from './managers.ts';

export function childPolicy(desired: Desired, live: KubeObject, view: ClusterView): Policy {
  const { admitted, injected, verbatim, defaults = {} } = desired.kind.fields ?? {};
  const isTracked = Boolean(live.metadata.managedFields?.length);

  const isKnownDefault = ({ path, live: value }: Addition): boolean =>
    fieldName(path) === CLASS_FIELD
      ? defaultIngressClasses(view).includes(value as string)
      : defaults[fieldName(path)] === value;

  const judgeSpec = (addition: Addition): Verdict => {
    const { path, owners, ruledOut } = addition;
    if (isKnownDefault(addition)) return 'default';
    if (isUnder(path, verbatim) || owners.some(({ manager }) => wasHeld(manager, addition))) return 'drift';
    // Whoever edits a value takes it over. So in a value that is still ours, only the server can have added a field.
    if (owners.length > 0 && owners.every(({ manager }) => isOperator(manager))) {
      return ruledOut ? 'drift' : 'default';
    }
    if (isUnder(path, injected)) return 'foreign';
    const isServers = isTracked && owners.length === 0 && (!ruledOut || isUnder(path, admitted));
    return isServers ? 'default' : 'drift';
  };

  return (addition) => {
    if (addition.path[0] !== 'metadata') return judgeSpec(addition);
    const { owners } = addition;
    const isLeftover =
      owners.length > 0 &&
      owners.every((entry) => isOperator(entry.manager) || isUpstreamLegacy(entry, desired, live));
    return isLeftover ? 'drift' : 'foreign';
  };
}
