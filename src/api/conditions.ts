import { listAt } from '../object/path.ts';
import type { Condition } from '../object/types.ts';

/** What a condition says, without its type and its bookkeeping. */
export type ConditionValue = Pick<Condition, 'status' | 'reason' | 'message'>;

export function conditionsAt(holder: unknown): Condition[] {
  return listAt(holder, ['conditions']) as Condition[];
}

export function pending(message: string): ConditionValue {
  return { status: 'Unknown', reason: 'Pending', message };
}

/** Repeats another controller's condition, under its own reason. */
export function quoteCondition(condition: Condition, from: string): ConditionValue {
  const { type, status, reason, message } = condition as Partial<Condition> &
    Pick<Condition, 'type' | 'status'>;
  return {
    status,
    reason: reason || (status === 'True' ? type : `Not${type}`),
    message: `${from} says ${type}=${status}${message ? `: ${message}` : ''}`,
  };
}

/** A condition about an earlier generation says nothing about this one. */
export function currentConditions(holder: unknown, generation = 0): Condition[] {
  return conditionsAt(holder).filter(
    ({ observedGeneration = generation }) => observedGeneration >= generation,
  );
}
