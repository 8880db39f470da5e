// Steps that are right for a child alone, and would do harm beside others.
import type { Problem } from '../../api/problem.ts';
import { BACKEND_TLS_POLICY, SERVICE } from '../../api/resources.ts';
import type { Desired } from '../../evaluate/desired.ts';
import { servedBy } from '../../kinds/all.ts';
import { valueAt } from '../../object/path.ts';
import { isControlledBy, type KubeObject } from '../../object/types.ts';
import { planChild } from '../../plan/plan.ts';
import { type ChildId, idOf, isSameChild, nameOf, type Step } from '../../plan/steps.ts';
import { tryOut } from './execute.ts';
import type { Conflict } from './host-claims.ts';
import { type Pass, problemsIn, type StepResult } from './pass.ts';

/** What a pass has done about one wanted child. */
export interface Written {
  child: ChildId;
  result: StepResult;
  /** Its name is taken by an object that no watch shows. */
  isUnwatched?: boolean;
}

/** The rest of a pass, as it bears on one step. */
export interface Siblings {
  conflict: Conflict | undefined;
  wanted: Desired[];
  written: Written[];
  /** The parent's children as the pass found them. */
  controlled: KubeObject[];
}

type WantedStep = Extract<Step, { desired: unknown }>;

/** Refuses a step that would take another parent's host, or leave a route without its Service or its policy. */
export function unlessWithheld(step: Step, siblings: Siblings): Step {
  if (!('desired' in step)) return step;
  const { conflict, written } = siblings;
  const problem = conflict?.isNewcomer
    ? conflict.problem
    : (missingService(step, written) ?? policyLeftBehind(step, siblings));
  if (!problem) return step;
  const live =
    step.action !== 'create' && isControlledBy(step.live, step.desired.exposure.parent)
      ? step.live
      : undefined;
  return { action: 'refuse', child: step.child, problem, live };
}

function missingService(step: WantedStep, written: Written[]): Problem | undefined {
  const missing = written.find(
    ({ child, result }) =>
      child.type === SERVICE &&
      !result.live &&
      result.is !== 'skipped' &&
      newTargets(step).includes(child.name),
  );
  if (!missing) return undefined;
  return (
    problemsIn(missing.result)[0] ?? {
      reason: 'ServiceNotFound',
      message: `Service ${missing.child.name} is still to be created`,
    }
  );
}

/**
 * A route and its BackendTLSPolicy move to another Service or port together, or the gateway would speak plain HTTP to it.
 * The policy is written first, so the route's patch is tried out before that. Resolves with why the policy must wait.
 */
export async function routeLeftBehind(
  step: Step,
  { wanted, controlled }: Siblings,
  pass: Pass,
): Promise<StepResult | undefined> {
  if (step.child.type !== BACKEND_TLS_POLICY || step.action !== 'patch') return undefined;
  const route = wanted.find(({ object }) => servedBy(object).length > 0);
  const live = route && controlled.find((child) => isSameChild(idOf(child), idOf(route.object)));
  if (!route || !isMoving(step.desired, step.live) || !isMoving(route, live)) return undefined;
  const obstacle = await tryOut(planChild(route, live, pass.view), pass);
  return obstacle && { ...obstacle, live: step.live };
}

function policyLeftBehind(step: WantedStep, { wanted, written }: Siblings): Problem | undefined {
  const policy = wanted.find(({ kind }) => kind.type === BACKEND_TLS_POLICY);
  const result = written.find(({ child }) => child.type === BACKEND_TLS_POLICY)?.result;
  if (!policy || !result || result.is === 'done' || result.is === 'skipped') return undefined;
  if (step.action !== 'patch' || !isMoving(step.desired, step.live) || !isMoving(policy, result.live)) {
    return undefined;
  }
  const message = `${nameOf(idOf(policy.object))} is still to be moved`;
  return problemsIn(result)[0] ?? { reason: 'WriteFailed', message };
}

/** Whether a route or a policy is to name another Service or port than it does now. */
function isMoving({ object }: Desired, live: KubeObject | undefined): boolean {
  const backendOf = ({ spec }: KubeObject): unknown =>
    valueAt(spec, ['targetRefs', 0]) ?? valueAt(spec, ['rules', 0, 'backendRefs', 0]);
  return (
    live !== undefined &&
    ['name', 'port', 'sectionName'].some(
      (field) => valueAt(backendOf(object), [field]) !== valueAt(backendOf(live), [field]),
    )
  );
}

function newTargets(step: WantedStep): string[] {
  const { kind, object } = step.desired;
  const before = step.action === 'create' ? [] : kind.targets(step.live);
  return kind.targets(object).filter((target) => !before.includes(target));
}
