import type { Problem } from '../api/problem.ts';
import { hasCode, isNamespaceTerminating } from '../kube/errors.ts';
import { messageOf, truncate } from '../object/text.ts';
import { nameOf } from '../plan/plan.ts';
import type { Write } from '../plan/describe.ts';
import { delayAfter } from '../runtime/backoff.ts';

/** The parent in the cache is not the one on the server any more. */
export class StaleParentError extends Error {
  constructor() {
    super('the parent has changed');
  }
}

export interface Response {
  message: string;
  retryInMs: number;
  /** Nothing while it may still be a passing fault, which is not worth a change of status. */
  problem: Problem | undefined;
  isRace: boolean;
}

/** What to make of the `count`th failure in a row of one write. */
export function respondTo(error: unknown, step: Write, count: number): Response {
  const message = `cannot ${step.action} ${nameOf(step.child)}: ${truncate(messageOf(error), 1000)}`;
  const respond = (
    reason: Problem['reason'],
    silentTries: number,
    firstMs: number,
    maxMs: number,
  ): Response => ({
    message,
    retryInMs: delayAfter(count, { firstMs, maxMs }),
    problem: count > silentTries ? { reason, message } : undefined,
    isRace: false,
  });

  if (
    error instanceof StaleParentError ||
    hasCode(error, 409) ||
    (hasCode(error, 404) && step.action !== 'create')
  ) {
    return { ...respond('WriteFailed', 8, 5, 10_000), isRace: true };
  }
  if (isNamespaceTerminating(error)) return respond('Terminating', 0, 60_000, 600_000);
  // An admission rule can be lifted without any event that we would see, so even these are tried again.
  if (hasCode(error, 400, 413, 422)) return respond('Rejected', 0, 10_000, 300_000);
  if (hasCode(error, 403)) return respond('WriteFailed', 0, 1000, 30_000);
  return respond('WriteFailed', 3, 100, 30_000);
}
