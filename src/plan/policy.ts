// What the drift engine is told about additions to a child.
import { FIELD_MANAGER, UPSTREAM_FIELD_MANAGER } from '../api/names.ts';
import type { Addition, Policy, Verdict } from '../drift/compare.ts';
import { type Path, startsWith } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { ChildKind } from '../render/child.ts';
import { CLASS_FIELD } from '../render/ingress.ts';

/** Until its first write here, the operator answers for what upstream set. That write takes the fields over. */
export function inheritsFromUpstream(live: KubeObject): boolean {
  return !live.metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER);
}

export function childPolicy(
  kind: ChildKind,
  live: KubeObject,
  defaultIngressClasses: () => string[],
): Policy {
  const isTracked = Boolean(live.metadata.managedFields?.length);
  const authors = inheritsFromUpstream(live) ? [FIELD_MANAGER, UPSTREAM_FIELD_MANAGER] : [FIELD_MANAGER];

  const judgeSpec = ({ path, live: value, owners, ruledOut }: Addition): Verdict => {
    const isOurs = owners.length > 0 && owners.every(({ manager }) => manager === FIELD_MANAGER);
    if (startsWith(path, CLASS_FIELD) && defaultIngressClasses().includes(value as string)) return 'default';
    // Whoever edits a value takes it over. So in a value that is still ours, only the server can have added a field.
    if (isOurs) return ruledOut ? 'drift' : 'default';
    if (isUnder(path, kind.injected)) return 'foreign';
    const isServers = isTracked && owners.length === 0 && (!ruledOut || isUnder(path, kind.admitted));
    return isServers ? 'default' : 'drift';
  };

  return (addition) => {
    if (addition.path[0] !== 'metadata') return judgeSpec(addition);
    const { owners } = addition;
    const isLeftover = owners.length > 0 && owners.every(({ manager = '' }) => authors.includes(manager));
    return isLeftover ? 'drift' : 'foreign';
  };
}

export function isUnder(path: Path, fields: Path[] = []): boolean {
  return fields.some((field) => startsWith(path, field));
}
