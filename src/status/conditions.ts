import type { Problem } from '../api/problem.ts';
import { listAt } from '../object/path.ts';
import { truncate } from '../object/text.ts';
import type { Condition, KubeObject } from '../object/types.ts';

const MAX_MESSAGE = 32_768;

export type Answer = Pick<Condition, 'status' | 'reason' | 'message'>;

export function conditionsAt(holder: unknown): Condition[] {
  return listAt(holder, ['conditions']) as Condition[];
}

/** `Synced` is about the children being as asked. Warnings ride along in its message and leave it true. */
export function syncedAnswer(problems: Problem[], warnings: Problem[]): Answer {
  const [first] = problems;
  const parts = [
    ...(first ? new Set(problems.map(({ message }) => message)) : ['Every child is in sync']),
    ...warnings.map(({ reason, message }) => `Warning (${reason}): ${message}`),
  ];
  return {
    status: first ? 'False' : 'True',
    reason: first?.reason ?? 'InSync',
    message: `${parts.join('. ')}.`,
  };
}

/** The parent's conditions with one of ours set, or removed if there is no answer. All others stay in place. */
export function withCondition(
  conditions: Condition[],
  type: string,
  answer: Answer | undefined,
  parent: KubeObject,
): Condition[] {
  if (!answer) return conditions.filter((condition) => condition.type !== type);
  const before = conditions.find((condition) => condition.type === type);
  const since = before?.status === answer.status ? before.lastTransitionTime : undefined;
  const condition: Condition = {
    type,
    status: answer.status,
    reason: answer.reason,
    message: truncate(answer.message, MAX_MESSAGE),
    observedGeneration: parent.metadata.generation,
    lastTransitionTime: since ?? new Date().toISOString().replace(/\.\d+/, ''),
  };
  return before
    ? conditions.map((other) => (other === before ? condition : other))
    : [...conditions, condition];
}
