// Steps that are right for a child alone, and would do harm beside others.
import type { Problem } from '../../api/problem.ts';
import { BACKEND_TLS_POLICY, SERVICE } from '../../api/resources.ts';
import { kindOf, servedBy } from '../../kinds/all.ts';
import { isControlledBy, type KubeObject } from '../../object/types.ts';
import { type ChildId, type Step, whyUntouchable } from '../../plan/steps.ts';
import type { Conflict } from './host-claims.ts';
import { problemsIn, type StepResult } from './pass.ts';

/** What a pass has done about one wanted child. */
export interface Written {
  child: ChildId;
  result: StepResult;
  /** Its name is taken by an object that no watch shows. */
  isUnwatched?: boolean;
}

/** The rest of a pass, as it bears on one step. */
interface Siblings {
  conflict: Conflict | undefined;
  written: Written[];
  /** The parent's children as the pass found them. */
  controlled: KubeObject[];
}

type WantedStep = Extract<Step, { desired: unknown }>;

/** Refuses a step that would take another parent's host, or leave a route without its Service or its policy. */
export function unlessWithheld(step: Step, { conflict, written, controlled }: Siblings): Step {
  if (!('desired' in step)) return step;
  const problem = conflict?.isNewcomer
    ? conflict.problem
    : (missingService(step, written) ?? partnerLeftBehind(step, written, controlled));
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

/** A route and its BackendTLSPolicy move to another Service together, or the gateway would speak plain HTTP to it. */
function partnerLeftBehind(
  step: WantedStep,
  written: Written[],
  controlled: KubeObject[],
): Problem | undefined {
  if (step.action !== 'patch' || step.child.type === SERVICE || newTargets(step).length === 0) {
    return undefined;
  }
  // The policy is written first. So it can only foresee that a route will not follow, and a route knows for sure.
  if (step.child.type === BACKEND_TLS_POLICY) {
    const covered = step.desired.kind.targets(step.live);
    return controlled
      .filter((child) => servedBy(child).some(({ service = '' }) => covered.includes(service)))
      .map(whyUntouchable)
      .find(Boolean);
  }
  const policy = written.find(({ child }) => child.type === BACKEND_TLS_POLICY)?.result;
  if (policy?.is !== 'blocked' || !policy.live) return undefined;
  const covered = kindOf(policy.live).targets(policy.live);
  return newTargets(step).some((target) => covered.includes(target)) ? undefined : policy.problem;
}

function newTargets(step: WantedStep): string[] {
  const { kind, object } = step.desired;
  const before = step.action === 'create' ? [] : kind.targets(step.live);
  return kind.targets(object).filter((target) => !before.includes(target));
}
