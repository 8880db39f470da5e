import type { Problem } from '../../api/problem.ts';
import { hasCode, isNamespaceTerminating } from '../../kube/errors.ts';
import { messageOf, truncate } from '../../object/text.ts';
import { nameOf, type Write } from '../../plan/steps.ts';
import { delayAfter } from '../../runtime/backoff.ts';

/** The parent in the cache is not the one on the server any more. */
export class StaleParentError extends Error {
  constructor() {
    super('the parent has changed');
  }
}

export interface FailureResponse {
  message: string;
  retryInMs: number;
  /** Nothing while it may still be a passing fault, which is not worth a change of status. */
  problem: Problem | undefined;
  /** Someone else wrote first, which is no fault. */
  isRace: boolean;
}

interface RetryPolicy {
  reason: Problem['reason'];
  silentTries: number;
  firstMs: number;
  maxMs: number;
}

const RACE: RetryPolicy = { reason: 'WriteFailed', silentTries: 8, firstMs: 5, maxMs: 10_000 };
const TERMINATING: RetryPolicy = { reason: 'Terminating', silentTries: 0, firstMs: 60_000, maxMs: 600_000 };
/** An admission rule can be lifted without any event that the operator would see, so even this is tried again. */
const INVALID: RetryPolicy = { reason: 'Rejected', silentTries: 0, firstMs: 10_000, maxMs: 300_000 };
const FORBIDDEN: RetryPolicy = { reason: 'WriteFailed', silentTries: 0, firstMs: 1000, maxMs: 30_000 };
const FAULT: RetryPolicy = { reason: 'WriteFailed', silentTries: 3, firstMs: 100, maxMs: 30_000 };

/** What to make of the `count`th failure in a row of one write. */
export function responseToWriteError(error: unknown, step: Write, count: number): FailureResponse {
  const message = `cannot ${step.action} ${nameOf(step.child)}: ${truncate(messageOf(error), 1000)}`;
  return respond(policyFor(error, step), message, count);
}

export function responseToFault(message: string, count: number): FailureResponse {
  return respond(FAULT, message, count);
}

function policyFor(error: unknown, { action }: Write): RetryPolicy {
  if (
    error instanceof StaleParentError ||
    hasCode(error, 409) ||
    (hasCode(error, 404) && action !== 'create')
  ) {
    return RACE;
  }
  if (isNamespaceTerminating(error)) return TERMINATING;
  if (hasCode(error, 400, 413, 422)) return INVALID;
  return hasCode(error, 403) ? FORBIDDEN : FAULT;
}

function respond(policy: RetryPolicy, message: string, count: number): FailureResponse {
  const problem = count > policy.silentTries ? { reason: policy.reason, message } : undefined;
  return { message, retryInMs: delayAfter(count, policy), problem, isRace: policy === RACE };
}
