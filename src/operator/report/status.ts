// From what a pass found to what the parent's status should say.
import { isDeepStrictEqual } from 'node:util';
import { type ConditionValue, conditionsAt, pending } from '../../api/conditions.ts';
import type { ExposureStatus } from '../../api/exposure-status.ts';
import type { Problem } from '../../api/problem.ts';
import { ARGOCD } from '../../api/resources.ts';
import type { Intent } from '../../evaluate/evaluate.ts';
import type { ClusterView } from '../../instance/cluster-view.ts';
import { kindOf } from '../../kinds/all.ts';
import { textAt, valueAt } from '../../object/path.ts';
import { isOfType, type KubeObject } from '../../object/types.ts';
import { type ConditionName, withCondition } from './conditions.ts';
import { describeLive } from './live.ts';

/** What one pass over a parent came to. */
export interface Findings {
  intents: Intent[];
  /** Why children are not as asked. */
  problems: Problem[];
  /** What is wrong even though they are. */
  warnings: Problem[];
  /** The wanted children that exist, as they now are. */
  current: KubeObject[];
  /** The children that an earlier spec asked for, and that still exist. */
  former: KubeObject[];
}

/** Everything that the operator has to say on a parent, apart from when it said it. */
export interface DesiredStatus {
  /** `undefined` for an ArgoCD that enables no Ingress, whose conditions are then removed. */
  conditions: Record<ConditionName, ConditionValue> | undefined;
  fields: Omit<ExposureStatus, 'conditions'>;
}

export function desiredStatus(parent: KubeObject, findings: Findings, view: ClusterView): DesiredStatus {
  const conditions = { Synced: synced(findings), Ready: ready(findings) };
  if (isOfType(parent, ARGOCD)) {
    return {
      conditions: findings.intents.some(({ is }) => is !== 'disabled') ? conditions : undefined,
      fields: {},
    };
  }
  return {
    conditions,
    fields: {
      observedGeneration: parent.metadata.generation,
      ...describeLive(parent, findings, view),
      ...lastRootPath(parent, findings),
    },
  };
}

/** The root path discovered in this pass, or else the one that the status already has. */
function lastRootPath(
  parent: KubeObject,
  { intents: [intent] }: Findings,
): Pick<ExposureStatus, 'rootPath' | 'rootPathService'> {
  const backend = intent?.is === 'exposed' ? intent.exposure.backend : undefined;
  const [rootPath, rootPathService] =
    backend?.server.rootPath === undefined
      ? [textAt(parent.status, ['rootPath']), textAt(parent.status, ['rootPathService'])]
      : [backend.server.rootPath, backend.service];
  return rootPath && valueAt(parent, ['spec', 'service'])
    ? { rootPath, rootPathService }
    : { rootPath: undefined, rootPathService: undefined };
}

/** The merge patch for the parent's status, or nothing if it already says this. */
export function statusPatch(parent: KubeObject, desired: DesiredStatus): object | undefined {
  const before = conditionsAt(parent.status);
  const conditions = (['Synced', 'Ready'] as const).reduce(
    (list, name) => withCondition(list, parent, name, desired.conditions?.[name]),
    before,
  );
  const changed = Object.entries<unknown>(desired.fields).filter(
    ([field, value]) => valueAt(parent.status, [field]) !== value,
  );
  if (changed.length === 0 && isDeepStrictEqual(conditions, before)) return undefined;
  return { ...Object.fromEntries(changed.map(([field, value]) => [field, value ?? null])), conditions };
}

/** `Synced` is about the children being as asked. Warnings ride along in its message and leave it true. */
function synced(findings: Findings): ConditionValue {
  const [first] = findings.problems;
  const parts = new Set([
    ...(first ? findings.problems.map(({ message }) => message) : ['Every child is in sync']),
    ...findings.warnings.map(({ reason, message }) => `Warning (${reason}): ${message}`),
  ]);
  return {
    status: first ? 'False' : 'True',
    reason: first?.reason ?? 'InSync',
    message: `${[...parts].join('. ')}.`,
  };
}

/** `Ready` is true only if the edge has accepted every child, and nothing known stops a request. */
function ready(findings: Findings): ConditionValue {
  const answers = findings.current.flatMap((child) =>
    kindOf(child)
      .readiness(child)
      .map((answer) => ({ ...answer, message: `${child.kind} ${child.metadata.name}: ${answer.message}` })),
  );
  const unanswered =
    answers.find(({ status }) => status !== 'True') ??
    (answers.length === 0 ? pending('No child exists yet') : undefined);
  const wanted = findings.intents.flatMap((intent) => (intent.is === 'exposed' ? intent.children : []));
  const isComplete = answers.length > 0 && findings.current.length >= wanted.length;
  // A child that is paused, or that holds a person's settings, goes on serving.
  const unwritten = findings.problems.find(
    ({ reason }) => !isComplete || (reason !== 'Paused' && reason !== 'Held'),
  );
  const objection = answers.find(({ status }) => status === 'False');
  // An Ingress with no class is served by some controllers, so that is a cause only while none has answered.
  const obstacle = findings.warnings.find(
    ({ reason, isAdvisory }) => !isAdvisory || (reason === 'IngressClassNotFound' && unanswered),
  );

  if (objection && !unwritten) {
    // A gateway often gives only a reason, where the operator knows the cure.
    return obstacle ? { ...objection, message: `${objection.message}. ${obstacle.message}` } : objection;
  }
  const problem = unwritten ?? obstacle;
  if (problem) return { status: 'False', reason: problem.reason, message: problem.message };
  return unanswered ?? (answers[0] as ConditionValue);
}
