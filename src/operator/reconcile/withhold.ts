// Steps that are right for a child alone, and would do harm beside others.
import type { Problem } from '../../api/problem.ts';
import { SERVICE } from '../../api/resources.ts';
import { isControlledBy } from '../../object/types.ts';
import type { ChildId, Step } from '../../plan/steps.ts';
import type { Conflict } from './host-claims.ts';
import { problemsIn, type StepResult } from './pass.ts';

/** What a pass has done about one wanted child. */
export interface Written {
  child: ChildId;
  result: StepResult;
  /** Its name is taken by an object that no watch shows. */
  isUnwatched?: boolean;
}

/** Refuses a step that would take another parent's host, or point a route or a policy at a Service that is not in place. */
export function unlessWithheld(step: Step, conflict: Conflict | undefined, siblings: Written[]): Step {
  if (!('desired' in step)) return step;
  const problem = conflict?.isNewcomer ? conflict.problem : missingService(step, siblings);
  if (!problem) return step;
  const live =
    step.action !== 'create' && isControlledBy(step.live, step.desired.exposure.parent)
      ? step.live
      : undefined;
  return { action: 'refuse', child: step.child, problem, live };
}

function missingService(step: Extract<Step, { desired: unknown }>, siblings: Written[]): Problem | undefined {
  const { kind, object } = step.desired;
  const isNewTarget = (name: string): boolean =>
    kind.targets(object).includes(name) &&
    (step.action === 'create' || !kind.targets(step.live).includes(name));
  const missing = siblings.find(
    ({ child, result }) =>
      child.type === SERVICE && !result.live && result.is !== 'skipped' && isNewTarget(child.name),
  );
  if (!missing) return undefined;
  return (
    problemsIn(missing.result)[0] ?? {
      reason: 'ServiceNotFound',
      message: `Service ${missing.child.name} is still to be created`,
    }
  );
}
