import type { Problem } from '../api/problem.ts';
import type { Difference } from '../drift/compare.ts';
import { keyOfObject } from '../object/keys.ts';
import { formatPath } from '../object/path.ts';
import { quote, shortHash } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { type Account, describeWrite, type Write } from '../plan/describe.ts';
import { nameOf, planChild, type Situation, type Step } from '../plan/plan.ts';
import type { Desired } from '../render/desired.ts';
import type { Logger } from '../runtime/logger.ts';
import type { Children } from './children.ts';
import { Contest } from './contest.ts';
import { type ChildRecord, startAfresh } from './ledger.ts';
import { respondTo } from './write-failures.ts';

/** What came of one step. */
export interface Outcome {
  /** The wanted child as it now is, if it exists and is ours. */
  live?: KubeObject;
  problem?: Problem;
  /** Neither done nor known to be wrong: it is too early to report on the parent. */
  isUndecided?: boolean;
  hasFailed?: boolean;
  retryInMs?: number;
  /** The child could not even be read. The queue's own back-off deals with that. */
  error?: Error;
  /** The write that was made. */
  account?: Account & { kind: string };
}

/** Carries out steps. It never throws, so one child's failure never holds up its siblings. */
export class Executor {
  readonly #children: Children;
  readonly #logger: Logger;
  readonly #isDryRun: boolean;

  constructor(children: Children, logger: Logger, isDryRun: boolean) {
    this.#children = children;
    this.#logger = logger;
    this.#isDryRun = isDryRun;
  }

  async execute(step: Step, record: ChildRecord, situation: Situation): Promise<Outcome> {
    if (step.action === 'refuse') return { problem: step.problem, live: step.live };

    const wanted = step.action === 'delete' ? 'gone' : fingerprint(step.desired);
    if (record.wanted !== wanted) startAfresh(record, wanted);

    if (step.action === 'unchanged') return settle(record, { live: step.live });
    if (step.action === 'patch' && record.keptByServer === signature(step.drift)) {
      return settle(record, { live: step.live, problem: overridden(step, step.drift) });
    }

    const account = describeWrite(step, record.wasSettled === true);
    if (this.#isDryRun) {
      this.#log(`Dry run, not done: ${account.message}`, step, account, situation);
      return {};
    }
    const live = step.action === 'patch' ? step.live : undefined;
    return {
      live,
      ...(heldBack(step, record, account) ?? (await this.#attempt(step, record, account, situation))),
    };
  }

  async #attempt(step: Write, record: ChildRecord, account: Account, situation: Situation): Promise<Outcome> {
    try {
      // Only the parent's own edit is acted on at once. Anything else may be the echo of an edit not seen yet.
      const isOwnEdit = account.reason === 'Created' || account.reason === 'Updated';
      if (!isOwnEdit) await this.#children.confirmParent(situation.parent);
      return settle(record, await this.#write(step, record, account, situation));
    } catch (error) {
      const count = (record.failure?.count ?? 0) + 1;
      const { retryInMs, problem, message, isRace } = respondTo(error, step, count);
      record.failure = { count, problem, retryAt: performance.now() + retryInMs };
      record.isCacheInDoubt = true;
      // A problem is logged when it is reported.
      this.#logger.log(isRace || problem ? 'debug' : 'warn', {
        message,
        parent: keyOfObject(situation.parent),
      });
      return { problem, retryInMs, isUndecided: !problem, hasFailed: !isRace };
    }
  }

  async #write(step: Write, record: ChildRecord, account: Account, situation: Situation): Promise<Outcome> {
    const live = await this.#children.write(step, situation.parent);
    record.exists = live !== undefined;
    const hadEffect =
      step.action !== 'patch' || live?.metadata.resourceVersion !== step.live.metadata.resourceVersion;
    if (hadEffect) this.#log(account.message, step, account, situation);
    const outcome = { live, account: hadEffect ? { ...account, kind: step.child.type.kind } : undefined };

    const [next] = step.action === 'delete' ? [] : planChild(step.desired, live, situation);
    if (next?.action !== 'patch') return outcome;
    if (step.action === 'create') return { ...outcome, isUndecided: true, retryInMs: 0 };
    record.keptByServer = signature(next.drift);
    return { ...outcome, problem: overridden(step, next.drift) };
  }

  #log(message: string, step: Write, { reason, changes }: Account, { parent }: Situation): void {
    this.#logger.info({
      message,
      parent: keyOfObject(parent),
      child: nameOf(step.child),
      action: step.action,
      reason,
      changes,
    });
  }
}

function fingerprint({ object }: Desired): string {
  return shortHash(JSON.stringify(object), 12);
}

function signature(drift: Difference[]): string {
  return JSON.stringify(drift.map(({ path, live }) => [path, live]));
}

/** A field that the server adds is a default. One that it replaces is worth telling. */
function overridden({ child }: Step, kept: Difference[]): Problem | undefined {
  const replaced = kept.find(({ expected }) => expected !== undefined);
  if (!replaced) return undefined;
  const cause = `the server stores ${quote(replaced.live)} for ${formatPath(replaced.path)} when given ${quote(replaced.expected)}`;
  return {
    reason: 'Overridden',
    message: `${nameOf(child)}: ${cause}; look for an admission policy, or an old CRD`,
  };
}

/** Why a write has to wait: it failed a moment ago, or it is a repair that keeps being undone. */
function heldBack(step: Write, record: ChildRecord, repair: Account): Outcome | undefined {
  const now = performance.now();
  const { failure } = record;
  if (failure && now < failure.retryAt) {
    return { problem: failure.problem, isUndecided: !failure.problem, retryInMs: failure.retryAt - now };
  }
  if (!record.wasSettled) return undefined;
  const contest = (record.contest ??= new Contest());
  const changedBy = step.action === 'delete' ? step.live.metadata.managedFields?.[0]?.manager : undefined;
  const changes = repair.changes.length > 0 ? repair.changes : [{ field: 'whether it exists', changedBy }];
  const admittedAt = contest.admit(nameOf(step.child), changes, now);
  return admittedAt > now ? { problem: contest.problem(now), retryInMs: admittedAt - now } : undefined;
}

function settle(record: ChildRecord, outcome: Outcome): Outcome {
  const now = performance.now();
  record.wasSettled = true;
  record.failure = undefined;
  record.contest?.settled(now);
  const problem = record.contest?.problem(now);
  // The fight is reported until it has been quiet for long enough to call it over.
  return record.contest && problem
    ? { ...outcome, problem, retryInMs: record.contest.endsAt - now }
    : outcome;
}
