import { type ConditionValue, conditionsAt } from '../../api/conditions.ts';
import { ARGOCD_CONDITION_PREFIX } from '../../api/names.ts';
import { ARGOCD } from '../../api/resources.ts';
import { truncate } from '../../object/text.ts';
import { type Condition, isOfType, type KubeObject } from '../../object/types.ts';

const MAX_MESSAGE = 32_768;

export type ConditionName = 'Synced' | 'Ready';

function typeOf(parent: KubeObject, name: ConditionName): string {
  return isOfType(parent, ARGOCD) ? ARGOCD_CONDITION_PREFIX + name : name;
}

/** What the operator last wrote on a parent. */
export function conditionOf(parent: KubeObject, name: ConditionName): Condition | undefined {
  return conditionsAt(parent.status).find(({ type }) => type === typeOf(parent, name));
}

/** `conditions` with one of ours set, or removed if it has no value. All others stay in place. */
export function withCondition(
  conditions: Condition[],
  parent: KubeObject,
  name: ConditionName,
  value: ConditionValue | undefined,
): Condition[] {
  const type = typeOf(parent, name);
  if (!value) return conditions.filter((condition) => condition.type !== type);
  const before = conditions.find((condition) => condition.type === type);
  const since = before?.status === value.status ? before.lastTransitionTime : undefined;
  const condition: Condition = {
    type,
    status: value.status,
    reason: value.reason,
    message: truncate(value.message, MAX_MESSAGE),
    observedGeneration: parent.metadata.generation,
    lastTransitionTime: since ?? new Date().toISOString().replace(/\.\d+/, ''),
  };
  return before
    ? conditions.map((other) => (other === before ? condition : other))
    : [...conditions, condition];
}
