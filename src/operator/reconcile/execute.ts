// Carries out one step. It never throws, so one child's failure never holds up its siblings.
import type { Problem } from '../../api/problem.ts';
import type { Difference } from '../../drift/compare.ts';
import { labelOf } from '../../object/keys.ts';
import { formatPath } from '../../object/path.ts';
import { quote, shortHash } from '../../object/text.ts';
import type { KubeObject } from '../../object/types.ts';
import { planChild } from '../../plan/plan.ts';
import { nameOf, type Step, type Write } from '../../plan/steps.ts';
import { summarize, type WriteSummary } from '../../plan/summary.ts';
import { SkippedWrite } from '../dry-run.ts';
import type { ChildState } from './child-state.ts';
import { endOf, type Undone } from './contest.ts';
import type { Slot } from './ledger.ts';
import type { Pass, StepResult } from './pass.ts';
import { type FailureResponse, responseToWriteError } from './write-failures.ts';

export async function execute(step: Step, pass: Pass): Promise<StepResult> {
  if (step.action === 'refuse') return { is: 'blocked', problem: step.problem, live: step.live };

  const state = pass.ledger.record(slotOf(step), { type: 'planned', goal: goalOf(step) });
  if (step.action === 'unchanged') return settle(step, step.live, step.problems, pass);
  if (step.action === 'patch' && state.keptByServer === signature(step.drift)) {
    return settle(step, step.live, [...step.problems, ...overridden(step, step.drift)], pass);
  }

  const summary = summarize(step, state.wasAsAsked === true);
  const live = step.action === 'create' ? undefined : step.live;
  return { live, ...(delayOf(step, summary, pass) ?? (await attempt(step, summary, pass))) };
}

/** Has the server judge a patch without storing it. Resolves with what stands in its way, if anything does. */
export async function tryOut(step: Step, pass: Pass): Promise<StepResult | undefined> {
  if (step.action === 'refuse') return execute(step, pass);
  if (step.action !== 'patch') return undefined;
  const backOff = backOffOf(pass.ledger.record(slotOf(step), { type: 'planned', goal: goalOf(step) }));
  if (backOff) return backOff;
  try {
    await pass.children.tryOut(step, pass.parent);
    return undefined;
  } catch (error) {
    if (error instanceof SkippedWrite) return undefined;
    return recordFailure(slotOf(step), error, (count) => responseToWriteError(error, step, count), pass);
  }
}

function backOffOf({ failure }: ChildState): StepResult | undefined {
  const remainingMs = failure ? failure.retryAt - performance.now() : 0;
  return remainingMs > 0 ? notYet(failure?.problem, remainingMs) : undefined;
}

/** Why a write has to wait: it failed a moment ago, or it is a repair that keeps being undone. */
function delayOf(step: Write, summary: WriteSummary, { ledger }: Pass): StepResult | undefined {
  const state = ledger.stateOf(slotOf(step));
  const backOff = backOffOf(state);
  if (backOff || !state.wasAsAsked) return backOff;
  const now = performance.now();
  const { contest } = ledger.record(slotOf(step), {
    type: 'undone',
    child: nameOf(step.child),
    changes: undoneBy(step, summary),
    now,
  });
  return contest && contest.repairAt > now ? notYet(contest.problem, contest.repairAt - now) : undefined;
}

async function attempt(step: Write, summary: WriteSummary, pass: Pass): Promise<StepResult> {
  const { parent, children } = pass;
  let live: KubeObject | undefined;
  try {
    // Two watches can be seen in either order, so what looks like drift may be the result of an edit not seen yet.
    if (summary.cause !== 'edit') await children.confirmParent(parent);
    live = await children.write(step, parent);
  } catch (error) {
    if (error instanceof SkippedWrite) return skip(step, summary, pass);
    return recordFailure(slotOf(step), error, (count) => responseToWriteError(error, step, count), pass);
  }
  const hadEffect =
    step.action === 'create' || live?.metadata.resourceVersion !== step.live.metadata.resourceVersion;
  if (hadEffect) log(step, summary, pass);
  return { ...verify(step, live, pass), write: hadEffect ? summary : undefined };
}

function skip(step: Write, summary: WriteSummary, pass: Pass): StepResult {
  if (pass.ledger.stateOf(slotOf(step)).skipped !== summary.message) {
    pass.ledger.record(slotOf(step), { type: 'skipped', write: summary.message });
    log(step, { ...summary, message: `Dry run, not done: ${summary.message}` }, pass);
  }
  return { is: 'skipped', problems: step.action === 'patch' ? step.problems : [] };
}

/** Compares what the server stored with what it was asked to, since admission may have changed it. */
function verify(step: Write, live: KubeObject | undefined, pass: Pass): StepResult {
  const next = 'desired' in step ? planChild(step.desired, live, pass.view) : undefined;
  const kept = step.action === 'patch' && next?.action === 'patch' ? next.drift : undefined;
  pass.ledger.record(slotOf(step), {
    type: 'written',
    exists: live !== undefined,
    keptByServer: kept && signature(kept),
  });
  const problems = [...(next && 'problems' in next ? next.problems : []), ...overridden(step, kept ?? [])];
  const result = settle(step, live, problems, pass);
  return step.action === 'create' && next?.action === 'patch'
    ? { is: 'retrying', retryInMs: 0, live }
    : result;
}

function settle(step: Step, live: KubeObject | undefined, problems: Problem[], { ledger }: Pass): StepResult {
  const now = performance.now();
  const { contest } = ledger.record(slotOf(step), { type: 'settled', now });
  if (!contest?.problem) return { is: 'done', live, problems };
  // The fight is reported until it has been quiet for long enough to call it over.
  return { is: 'done', live, problems: [...problems, contest.problem], retryInMs: endOf(contest) - now };
}

export function recordFailure(
  slot: Slot,
  error: unknown,
  respond: (count: number) => FailureResponse,
  { parent, ledger, logger }: Pass,
): StepResult {
  const count = (ledger.stateOf(slot).failure?.count ?? 0) + 1;
  const { retryInMs, problem, message, isRace } = respond(count);
  ledger.record(slot, {
    type: 'failed',
    failure: { count, problem, retryAt: performance.now() + retryInMs },
  });
  // A problem is logged when it is reported.
  logger.log(isRace || problem ? 'debug' : 'warn', { message, parent: labelOf(parent), error });
  return { ...notYet(problem, retryInMs), hasFailed: !isRace };
}

function notYet(
  problem: Problem | undefined,
  retryInMs: number,
): StepResult & { is: 'blocked' | 'retrying' } {
  return problem ? { is: 'blocked', problem, retryInMs } : { is: 'retrying', retryInMs };
}

function slotOf({ action, child }: Step): Slot {
  return action === 'narrow' ? { ...child, isNarrowing: true } : child;
}

function goalOf(step: Exclude<Step, { action: 'refuse' }>): string {
  if (step.action === 'delete') return 'gone';
  return shortHash(JSON.stringify(step.action === 'narrow' ? step.withdrawn : step.desired.object), 12);
}

function undoneBy(step: Write, { changes }: WriteSummary): Undone[] {
  if (changes.length > 0) return changes;
  if (step.action === 'patch') return [{ field: 'who owns its fields' }];
  if (step.action === 'narrow') return [{ field: 'its hosts and paths' }];
  return [
    {
      field: 'whether it exists',
      changedBy: step.action === 'delete' ? step.live.metadata.managedFields?.[0]?.manager : undefined,
    },
  ];
}

function signature(drift: Difference[]): string {
  return JSON.stringify(drift.map(({ path, live }) => [path, live]));
}

/** A field that the server adds is a default. One that it replaces is worth telling. */
function overridden({ child }: Step, kept: Difference[]): Problem[] {
  const replaced = kept.find(({ expected }) => expected !== undefined);
  if (!replaced) return [];
  const cause = `the server stores ${quote(replaced.live)} for ${formatPath(replaced.path)} when given ${quote(replaced.expected)}`;
  return [
    {
      reason: 'Overridden',
      message: `${nameOf(child)}: ${cause}; look for an admission policy, or an old CRD`,
    },
  ];
}

function log(
  { action, child }: Write,
  { message, reason, changes }: WriteSummary,
  { parent, logger }: Pass,
): void {
  logger.log('info', {
    message,
    parent: labelOf(parent),
    child: nameOf(child),
    action: action === 'narrow' ? 'patch' : action,
    reason,
    changes,
  });
}
