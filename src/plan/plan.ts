import { PAUSED_ANNOTATION } from '../api/names.ts';
import type { Problem } from '../api/problem.ts';
import { INGRESS } from '../api/resources.ts';
import { compare, type Difference } from '../drift/compare.ts';
import { isEmpty } from '../drift/values.ts';
import type { Intent } from '../exposure/model.ts';
import { formatPath, valueAt } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { KubeObject, ResourceType } from '../object/types.ts';
import type { ChildKind } from '../render/child.ts';
import { CHILD_KINDS, type Desired } from '../render/desired.ts';
import { custodyOf, isControlledBy } from './custody.ts';
import { mergePatch } from './patch.ts';
import { childPolicy, isUnder } from './policy.ts';

/** A child, by kind and name. It is always in its parent's namespace. */
export interface ChildId {
  type: ResourceType;
  name: string;
}

export type Step = { child: ChildId } & (
  | { action: 'create'; desired: Desired }
  | {
      action: 'patch';
      desired: Desired;
      live: KubeObject;
      drift: Difference[];
      patch: object;
      adopts: boolean;
    }
  | { action: 'delete'; live: KubeObject }
  | { action: 'unchanged'; desired: Desired; live: KubeObject }
  | { action: 'refuse'; problem: Problem; live?: KubeObject }
);

export interface Situation {
  parent: KubeObject;
  defaultIngressClasses: () => string[];
}

export function idOf({ kind, object }: Desired): ChildId {
  return { type: kind.type, name: object.metadata.name };
}

export function nameOf({ type, name }: ChildId): string {
  return `${type.kind} ${name}`;
}

export function isPaused(object: KubeObject): boolean {
  return object.metadata.annotations?.[PAUSED_ANNOTATION] === 'true';
}

/** What to do about one wanted child. A change to an immutable field is refused in a step of its own. */
export function planChild(desired: Desired, live: KubeObject | undefined, situation: Situation): Step[] {
  const child = idOf(desired);
  if (!live) return [{ action: 'create', child, desired }];

  const custody = custodyOf(live, situation.parent, desired);
  if (custody.is === 'held') {
    const message = `${nameOf(child)} ${custody.by}; it is left alone until it is deleted or released`;
    return [{ action: 'refuse', child, problem: { reason: 'NameTaken', message } }];
  }
  const problem = whyUntouchable(child, live);
  if (problem) return [{ action: 'refuse', child, problem, live }];

  const expected = expectedOn(desired, live);
  const all = driftOf(desired.kind, expected, live, situation);
  const isImmutable = ({ path }: Difference): boolean => isUnder(path, desired.kind.immutable);
  const drift = all.filter((difference) => !isImmutable(difference));
  const refusals = all.filter(isImmutable).map((fixed) => refuseChange(child, fixed));
  const adopts = custody.is === 'adoptable';
  if (adopts) drift.push(ownerDifference(desired.object, live));
  if (drift.length === 0) return [{ action: 'unchanged', child, desired, live }, ...refusals];
  return [
    { action: 'patch', child, desired, live, drift, adopts, patch: mergePatch(desired.object, live, drift) },
    ...refusals,
  ];
}

/** Removes the children that an intent answers for and no longer wants. */
export function planRemovals(
  intent: Intent,
  wanted: Desired[],
  existing: KubeObject[],
  parent: KubeObject,
): Step[] {
  if (intent.refusal) return [];
  return existing.flatMap((live): Step[] => {
    const { name, deletionTimestamp } = live.metadata;
    const type = CHILD_KINDS.find((kind) => kind.type.kind === live.kind)?.type;
    const isCovered = !intent.ingressNames || (type === INGRESS && intent.ingressNames.includes(name));
    const isWanted = wanted.some(({ kind, object }) => kind.type === type && object.metadata.name === name);
    if (!type || !isCovered || isWanted || deletionTimestamp || !isControlledBy(live, parent)) return [];
    const child = { type, name };
    const problem = whyUntouchable(child, live);
    return [problem ? { action: 'refuse', child, problem } : { action: 'delete', child, live }];
  });
}

function driftOf(
  kind: ChildKind,
  expected: KubeObject,
  live: KubeObject,
  situation: Situation,
): Difference[] {
  const policy = childPolicy(kind, live, situation.defaultIngressClasses);
  return compare({ expected, live }, policy).filter(({ verdict }) => verdict === 'drift');
}

/** What a child that exists should be. Annotations that are set only at creation stay as they are found. */
function expectedOn({ object, exposure }: Desired, live: KubeObject): KubeObject {
  const found = Object.entries(live.metadata.annotations ?? {}).filter(([key]) =>
    valueAt(exposure.initialAnnotations, [key]),
  );
  const asked = { ...Object.fromEntries(found), ...exposure.annotations };
  const annotations = isEmpty(asked) ? undefined : asked;
  // Owners are a matter of custody, not of comparison.
  return { ...object, metadata: { ...object.metadata, annotations, ownerReferences: undefined } };
}

function ownerDifference(expected: KubeObject, live: KubeObject): Difference {
  const owners = (object: KubeObject): string[] | undefined =>
    object.metadata.ownerReferences?.map(({ kind, name, uid }) => `${kind} ${name} (${uid})`);
  const path = ['metadata', 'ownerReferences'];
  const trail = path.map((field) => ({ live: field, expected: field }));
  return {
    path,
    trail,
    expected: owners(expected),
    live: owners(live),
    manager: undefined,
    verdict: 'drift',
  };
}

function whyUntouchable(child: ChildId, live: KubeObject): Problem | undefined {
  if (live.metadata.deletionTimestamp) {
    const finalizers = quote(live.metadata.finalizers);
    return {
      reason: 'Terminating',
      message: `${nameOf(child)} is being deleted, and waits for the finalizers ${finalizers}`,
    };
  }
  if (!isPaused(live)) return undefined;
  return {
    reason: 'Paused',
    message: `${nameOf(child)} is paused; remove its annotation ${PAUSED_ANNOTATION} to resume`,
  };
}

function refuseChange(child: ChildId, { path, expected, live }: Difference): Step {
  const cause = `${formatPath(path)} is immutable and cannot go from ${quote(live)} to ${quote(expected)}`;
  const message = `${nameOf(child)}: ${cause}; set it back, or delete the ${child.type.kind} when an outage suits you`;
  return { action: 'refuse', child, problem: { reason: 'ImmutableField', message } };
}
