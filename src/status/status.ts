import { isDeepStrictEqual } from 'node:util';
import type { ExposureStatus } from '../api/argocd-exposure.ts';
import { ARGOCD_CONDITION } from '../api/names.ts';
import type { Problem } from '../api/problem.ts';
import { ARGOCD } from '../api/resources.ts';
import type { Intent } from '../exposure/model.ts';
import { valueAt } from '../object/path.ts';
import type { Condition, KubeObject } from '../object/types.ts';
import { type Answer, conditionsAt, syncedAnswer, withCondition } from './conditions.ts';
import { addressOf, answersAbout } from './readiness.ts';
import { type GatewayFinder, urlOf } from './url.ts';

/** What one pass over a parent came to. */
export interface Findings {
  intents: Intent[];
  problems: Problem[];
  warnings: Problem[];
  /** The wanted children that exist, as they now are. */
  children: KubeObject[];
}

/** Everything that the operator has to say on a parent, apart from when it said it. */
export interface Statement {
  /** By type. `undefined` removes the condition. */
  conditions: Record<string, Answer | undefined>;
  fields: Omit<ExposureStatus, 'conditions'>;
}

/** What the operator last said on whether a parent is in sync. */
export function syncedOf(parent: KubeObject): Condition | undefined {
  const wanted = parent.kind === ARGOCD.kind ? ARGOCD_CONDITION : 'Synced';
  return conditionsAt(parent.status).find(({ type }) => type === wanted);
}

export function statementOf(parent: KubeObject, findings: Findings, findGateway: GatewayFinder): Statement {
  const { intents, problems, warnings, children } = findings;
  const synced = syncedAnswer(problems, warnings);
  if (parent.kind === ARGOCD.kind) {
    const enablesIngress = intents.some(({ exposure, refusal }) => exposure ?? refusal);
    return { conditions: { [ARGOCD_CONDITION]: enablesIngress ? synced : undefined }, fields: {} };
  }
  const exposure = intents[0]?.exposure;
  const fields = {
    observedGeneration: parent.metadata.generation,
    endpoint: (valueAt(parent, ['spec', 'endpoint']) ?? 'server') as ExposureStatus['endpoint'],
    url: exposure && urlOf(exposure, children[0], findGateway),
    address: children.map(addressOf).find(Boolean),
  };
  return { conditions: { Synced: synced, Ready: readyAnswer(findings) }, fields };
}

/** The merge patch for the parent's status, or nothing if it already says this. */
export function statusPatch(parent: KubeObject, statement: Statement): object | undefined {
  const before = conditionsAt(parent.status);
  const conditions = Object.entries(statement.conditions).reduce(
    (list, [type, answer]) => withCondition(list, type, answer, parent),
    before,
  );
  const changed = Object.entries<unknown>(statement.fields).filter(
    ([field, value]) => valueAt(parent.status, [field]) !== value,
  );
  if (changed.length === 0 && isDeepStrictEqual(conditions, before)) return undefined;
  return { ...Object.fromEntries(changed.map(([field, value]) => [field, value ?? null])), conditions };
}

function readyAnswer({ problems, warnings, children }: Findings): Answer {
  const answers = children.flatMap(answersAbout);
  const isServed = answers.length > 0 && answers.every(({ status }) => status === 'True');
  const obstacle =
    // A paused child goes on serving.
    problems.find(({ reason }) => reason !== 'Paused' || answers.length === 0) ??
    warnings.find(
      ({ reason }) => reason.startsWith('Service') || (reason === 'IngressClassNotFound' && !isServed),
    );
  const objection = answers.find(({ status }) => status === 'False');
  if (objection && (!obstacle || warnings.includes(obstacle))) return objection;
  if (obstacle) return { status: 'False', reason: obstacle.reason, message: obstacle.message };
  const [first = { status: 'Unknown', reason: 'Pending', message: 'No child exists yet' }] = answers;
  return answers.find(({ status }) => status !== 'True') ?? first;
}
