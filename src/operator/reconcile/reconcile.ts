// One pass over one parent, from top to bottom: evaluate, observe, plan, execute, withdraw, and conclude.
import { PAUSED_ANNOTATION } from '../../api/names.ts';
import type { Problem } from '../../api/problem.ts';
import { ARGOCD, INGRESS, SERVICE } from '../../api/resources.ts';
import type { Desired } from '../../evaluate/desired.ts';
import { evaluate, type Intent } from '../../evaluate/evaluate.ts';
import { isControlledBy, isOfType, type KubeObject } from '../../object/types.ts';
import { planChild } from '../../plan/plan.ts';
import { type ChildId, idOf, isPaused, isSameChild, nameOf, type Step } from '../../plan/steps.ts';
import { planWithdrawal } from '../../plan/withdrawal.ts';
import { desiredStatus, type Findings } from '../report/status.ts';
import { execute } from './execute.ts';
import { observe, observeUnwanted, unreadable } from './observe.ts';
import { type Pass, type PassResult, problemsIn, type StepResult } from './pass.ts';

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

  // Evaluate. Reading a child through the view is also what makes a change to it wake this parent.
  const { intents, advice } = evaluate(parent, view);
  const wanted = intents.flatMap(childrenOf).map(({ object }) => idOf(object));
  for (const { type, name } of wanted) view.find(type, name);
  const controlled = children.controlledBy(parent);
  const conflicts = claims.check(parent, intents.map(childrenOf), controlled, view);
  if (view.isPending) return { is: 'waiting' };

  // Each intent goes its own way, so that a mistake in one Ingress of an ArgoCD does not hold up the others.
  const outcomes = await Promise.all(
    intents.map(async (intent, index): Promise<Outcome> => {
      const own = controlled.filter((live) => answersFor(intent, idOf(live)));
      if (isPaused(parent)) return leftAlone(intent, own, PAUSED);
      if (intent.is === 'refused') return leftAlone(intent, own, trueCause(intent.problem, pass));
      const conflict = conflicts[index];
      const outcome = await converge(intent, own, conflict?.isNewcomer ? conflict.problem : undefined, pass);
      return conflict?.isNewcomer === false
        ? { ...outcome, warnings: [...outcome.warnings, conflict.problem] }
        : outcome;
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

/** Writes the wanted children, and then withdraws what is no longer asked for. */
async function converge(
  intent: Intent,
  controlled: KubeObject[],
  conflict: Problem | undefined,
  pass: Pass,
): Promise<Outcome> {
  const wanted = childrenOf(intent);
  const results = new Map<Desired, StepResult>();
  let needsPolling = false;

  const convergeChild = async (desired: Desired): Promise<void> => {
    const child = idOf(desired.object);
    const problem = pass.view.problemWith(child.type);
    if (problem) return void results.set(desired, { is: 'blocked', problem });
    try {
      const { live, isWatched } = await observe(child, pass);
      needsPolling ||= live !== undefined && !isWatched;
      const step = planChild(desired, live, pass.view);
      results.set(
        desired,
        await execute(unlessWithheld(step, conflict ?? missingService(step, results), pass.parent), pass),
      );
    } catch (error) {
      results.set(desired, unreadable(error, child, pass));
    }
  };
  // Services and policies go first, so that no route points at something that is not there yet.
  const supporting = wanted.filter(({ kind }) => !kind.traffic);
  if (supporting.length > 0) await Promise.all(supporting.map(convergeChild));
  await Promise.all(wanted.filter(({ kind }) => kind.traffic).map(convergeChild));

  const written = wanted.flatMap((desired) => results.get(desired) ?? []);
  const liveWhere = (test: (result: StepResult) => boolean): KubeObject[] =>
    written.filter(test).flatMap(({ live }) => live ?? []);
  const isStuck = (result: StepResult): boolean =>
    result.is === 'blocked' && result.problem.reason !== 'Paused' && !isPassing(result.problem);
  const isUnwanted = (child: ChildId): boolean =>
    answersFor(intent, child) && !wanted.some(({ object }) => isSameChild(idOf(object), child));
  const problems = intent.is === 'exposed' ? intent.problems : [];
  const unwanted = await observeUnwanted(controlled, isUnwanted, pass);
  const { steps, standIns } = planWithdrawal({
    wanted,
    converged: liveWhere(({ is }) => is === 'done'),
    lagging: liveWhere((result) => result.is !== 'done' && !isStuck(result)),
    stuck: liveWhere(isStuck),
    unwanted,
    isObstructed: problems.some(({ isAdvisory }) => !isAdvisory),
  });
  const withdrawn = await Promise.all(steps.map((step) => execute(step, pass)));

  const latest = (live: KubeObject): KubeObject[] => {
    const result = withdrawn[steps.findIndex(({ child }) => isSameChild(child, idOf(live)))];
    return result ? (result.live ? [result.live] : []) : [live];
  };
  return {
    steps: [...written, ...withdrawn],
    current: liveWhere(() => true).flatMap(latest),
    former: unwanted.filter(({ metadata }) => !metadata.deletionTimestamp).flatMap(latest),
    warnings: [...problems, ...standIns.map(awaitingReplacement)],
    needsPolling,
  };
}

function childrenOf(intent: Intent): Desired[] {
  return intent.is === 'exposed' ? intent.children : [];
}

function answersFor({ ingressNames }: Intent, { type, name }: ChildId): boolean {
  return !ingressNames || (type === INGRESS && ingressNames.includes(name));
}

function leftAlone(intent: Intent, controlled: KubeObject[], problem: Problem): Outcome {
  const isWanted = (live: KubeObject): boolean =>
    childrenOf(intent).some(({ object }) => isSameChild(idOf(object), idOf(live)));
  return {
    steps: [{ is: 'blocked', problem }],
    current: controlled.filter(isWanted),
    former: controlled.filter((live) => !isWanted(live)),
    warnings: intent.is === 'exposed' ? intent.problems : [],
  };
}

/** An ArgoCD that cannot be read is not a missing one. */
function trueCause(refusal: Problem, { view }: Pass): Problem {
  const problem = refusal.reason === 'ArgoCDNotFound' ? view.problemWith(ARGOCD) : undefined;
  return problem?.reason === 'ApiUnavailable' ? problem : refusal;
}

/** The write itself will be made shortly, so a second one to narrow the child would only add to the fight. */
function isPassing({ reason }: Problem): boolean {
  return reason === 'Contested' || reason === 'Terminating';
}

/** Why a route may not be written yet: it would newly point at a Service of its own that could not be made. */
function missingService(step: Step, results: Map<Desired, StepResult>): Problem | undefined {
  if (step.action !== 'create' && step.action !== 'patch') return undefined;
  const { kind, object } = step.desired;
  const added = kind.traffic
    ? kind
        .targets(object)
        .filter((name) => step.action === 'create' || !kind.targets(step.live).includes(name))
    : [];
  for (const [{ object: service }, result] of results) {
    if (
      !isOfType(service, SERVICE) ||
      !added.includes(service.metadata.name) ||
      result.live ||
      result.is === 'skipped'
    ) {
      continue;
    }
    return (
      problemsIn(result)[0] ?? {
        reason: 'ServiceNotFound',
        message: `Service ${service.metadata.name} is still to be created`,
      }
    );
  }
  return undefined;
}

function unlessWithheld(step: Step, problem: Problem | undefined, parent: KubeObject): Step {
  if (!problem || step.action === 'refuse') return step;
  const live = step.action !== 'create' && isControlledBy(step.live, parent) ? step.live : undefined;
  return { action: 'refuse', child: step.child, problem, live };
}

function awaitingReplacement(live: KubeObject): Problem {
  const message = `${nameOf(idOf(live))} goes on serving until its replacement is accepted; delete it if it should not`;
  return { reason: 'AwaitingReplacement', message, isAdvisory: true };
}
