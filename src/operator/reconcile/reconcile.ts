// One pass over one parent, from top to bottom: evaluate, observe, plan, execute, withdraw, and conclude.
import { PAUSED_ANNOTATION } from '../../api/names.ts';
import type { Problem } from '../../api/problem.ts';
import { ARGOCD, INGRESS, SERVICE } from '../../api/resources.ts';
import type { Desired } from '../../evaluate/desired.ts';
import { evaluate, type Intent, problemsAsLive } from '../../evaluate/evaluate.ts';
import { servedBy } from '../../kinds/all.ts';
import type { KubeObject } from '../../object/types.ts';
import { planChild } from '../../plan/plan.ts';
import {
  type ChildId,
  idOf,
  isPaused,
  isSameChild,
  nameOf,
  type Step,
  whyUntouchable,
} from '../../plan/steps.ts';
import { planRefusedWithdrawal, planWithdrawal } from '../../plan/withdrawal.ts';
import { desiredStatus, type Findings } from '../report/status.ts';
import { execute } from './execute.ts';
import type { Conflict } from './host-claims.ts';
import { observe, observeUnwanted, unreadable } from './observe.ts';
import { type Pass, type PassResult, problemsIn, type StepResult } from './pass.ts';
import { routeLeftBehind, type Siblings, unlessWithheld, type Written } from './withhold.ts';

const PAUSED: Problem = {
  reason: 'Paused',
  message: `paused; remove the annotation ${PAUSED_ANNOTATION} to resume`,
};

/** What came of one intent. */
interface Outcome extends Pick<Findings, 'current' | 'former' | 'warnings'> {
  steps: StepResult[];
  /** A wanted name is taken by an object that no watch shows. */
  needsPolling?: boolean;
}

export async function reconcile(pass: Pass): Promise<PassResult> {
  const { parent, view, ledger, children, claims } = pass;

  // Evaluate and claim. Reading a child through the view is what makes a change to it wake this parent.
  const { intents, advice } = evaluate(parent, view);
  const wanted = intents.flatMap(childrenOf).map(({ object }) => idOf(object));
  for (const { type, name } of wanted) view.find(type, name);
  const controlled = children.controlledBy(parent);
  const conflicts = claims.check(parent, intents.map(childrenOf), controlled, view);
  if (view.isPending) return { is: 'waiting' };

  // Each intent goes its own way, so that a mistake in one Ingress of an ArgoCD does not hold up the others.
  const outcomes = await Promise.all(
    intents.map(async (intent, index) => {
      const own = controlled.filter((live) => answersFor(intent, idOf(live)));
      if (isPaused(parent)) return paused(intent, own);
      return intent.is === 'refused'
        ? refused(intent.problem, own, pass)
        : converge(intent, own, conflicts[index], pass);
    }),
  ).finally(() => claims.settle(parent, children.controlledBy(parent), view));
  ledger.tidy(wanted, performance.now());

  // Conclude.
  const steps = outcomes.flatMap((outcome) => outcome.steps);
  const needsPolling = outcomes.some((outcome) => outcome.needsPolling);
  const findings: Findings = {
    intents,
    problems: [...new Set(steps.flatMap(problemsIn))],
    warnings: [...outcomes.flatMap(({ warnings }) => warnings), ...advice],
    current: outcomes.flatMap(({ current }) => current),
    former: outcomes.flatMap(({ former }) => former),
  };
  const status = desiredStatus(parent, findings, view);
  const isSettled = !pass.view.isPending && steps.every((step) => step.is !== 'retrying');
  return isSettled
    ? { is: 'settled', steps, needsPolling, findings, status }
    : { is: 'unsettled', steps, needsPolling };
}

async function converge(
  intent: Intent,
  controlled: KubeObject[],
  conflict: Conflict | undefined,
  pass: Pass,
): Promise<Outcome> {
  const wanted = childrenOf(intent);

  // Observe, plan and execute. Services go first and routes last, so that nothing points at something that is not there.
  const written: Written[] = [];
  const siblings = { conflict, wanted, written, controlled };
  for (const group of [
    wanted.filter(({ kind }) => kind.type === SERVICE),
    wanted.filter(({ kind }) => kind.type !== SERVICE && !kind.traffic),
    wanted.filter(({ kind }) => kind.traffic),
  ]) {
    written.push(...(await Promise.all(group.map((desired) => convergeChild(desired, siblings, pass)))));
  }
  const results = written.map(({ result }) => result);
  const held = results.flatMap(problemsIn).flatMap((problem) => problem.held ?? []);
  const warnings = [
    ...problemsAsLive(intent, held, pass.view),
    ...(conflict?.isNewcomer === false ? [conflict.problem] : []),
  ];
  const liveWhere = (standing?: Standing): KubeObject[] =>
    results.flatMap((result) =>
      result.live && (!standing || standingOf(result) === standing) ? [result.live] : [],
    );

  // Withdraw.
  const unwanted = await observeUnwanted(
    controlled,
    (child) => answersFor(intent, child) && !wants(intent, child),
    pass,
  );
  const { steps, standIns } = planWithdrawal({
    wanted,
    converged: liveWhere('converged'),
    lagging: liveWhere('lagging'),
    stuck: liveWhere('stuck'),
    unwanted,
    isObstructed: warnings.some(({ isAdvisory }) => !isAdvisory),
  });
  const withdrawal = await executeAll(steps, pass);

  return {
    steps: [...results, ...withdrawal.results],
    current: withdrawal.remaining(liveWhere()),
    former: withdrawal.remaining(unwanted),
    warnings: [...warnings, ...standIns.map(awaitingReplacement)],
    needsPolling: written.some(({ isUnwatched }) => isUnwatched),
  };
}

async function convergeChild(desired: Desired, siblings: Siblings, pass: Pass): Promise<Written> {
  const child = idOf(desired.object);
  const problem = pass.view.problemWith(child.type);
  if (problem) return { child, result: { is: 'blocked', problem } };
  let observation;
  try {
    observation = await observe(child, pass);
  } catch (error) {
    return { child, result: unreadable(error, child, pass) };
  }
  const { live, isWatched } = observation;
  const step = unlessWithheld(planChild(desired, live, pass.view), siblings);
  const result = (await routeLeftBehind(step, siblings, pass)) ?? (await execute(step, pass));
  return { child, result, isUnwatched: live !== undefined && !isWatched };
}

/** Nothing is built or repaired. But a host or path that the parent has stopped listing is still withdrawn. */
async function refused(problem: Problem, controlled: KubeObject[], pass: Pass): Promise<Outcome> {
  // An ArgoCD that cannot be read is not a missing one.
  const outage = problem.reason === 'ArgoCDNotFound' ? pass.view.problemWith(ARGOCD) : undefined;
  const { results, remaining } = await executeAll(planRefusedWithdrawal(pass.parent, controlled), pass);
  const former = remaining(controlled);
  const blocker = outage?.reason === 'ApiUnavailable' ? outage : stillServed(problem, former);
  return { steps: [{ is: 'blocked', problem: blocker }, ...results], current: [], former, warnings: [] };
}

/** Someone who has just asked for a restriction must not take a refusal to mean that nothing is exposed. */
function stillServed(problem: Problem, former: KubeObject[]): Problem {
  const serving = former.filter((child) => servedBy(child).length > 0).map((child) => nameOf(idOf(child)));
  if (serving.length === 0) return problem;
  return { ...problem, message: `${problem.message}. Still serving as before: ${serving.sort().join(', ')}` };
}

function paused(intent: Intent, controlled: KubeObject[]): Outcome {
  return {
    steps: [{ is: 'blocked', problem: PAUSED }],
    current: controlled.filter((live) => wants(intent, idOf(live))),
    former: controlled.filter((live) => !wants(intent, idOf(live))),
    warnings: intent.is === 'exposed' ? intent.problems : [],
  };
}

/** `remaining` gives children as the steps have left them. */
async function executeAll(
  steps: Step[],
  pass: Pass,
): Promise<{ results: StepResult[]; remaining: (children: KubeObject[]) => KubeObject[] }> {
  const results = await Promise.all(steps.map((step) => execute(step, pass)));
  const afterwards = (live: KubeObject): KubeObject | undefined => {
    const index = steps.findIndex(({ child }) => isSameChild(child, idOf(live)));
    return index < 0 ? live : results[index]?.live;
  };
  return { results, remaining: (children) => children.flatMap((live) => afterwards(live) ?? []) };
}

type Standing = 'converged' | 'lagging' | 'stuck';

function standingOf(result: StepResult): Standing {
  if (result.is !== 'blocked') return result.is === 'done' ? 'converged' : 'lagging';
  // A contested child is repaired shortly, and narrowing it first would only add to the fight.
  const isContested = result.problem.reason === 'Contested';
  return isContested || (result.live && whyUntouchable(result.live)) ? 'lagging' : 'stuck';
}

function childrenOf(intent: Intent): Desired[] {
  return intent.is === 'exposed' ? intent.children : [];
}

function wants(intent: Intent, child: ChildId): boolean {
  return childrenOf(intent).some(({ object }) => isSameChild(idOf(object), child));
}

function answersFor({ ingressNames }: Intent, { type, name }: ChildId): boolean {
  return !ingressNames || (type === INGRESS && ingressNames.includes(name));
}

function awaitingReplacement(live: KubeObject): Problem {
  const message = `${nameOf(idOf(live))} goes on serving until its replacement is accepted; delete it if it should not`;
  return { reason: 'AwaitingReplacement', message, isAdvisory: true };
}
