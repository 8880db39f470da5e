import { PAUSED_ANNOTATION } from '../api/names.ts';
import type { Problem } from '../api/problem.ts';
import type { Difference } from '../drift/compare.ts';
import type { Desired } from '../evaluate/desired.ts';
import { kindOf } from '../kinds/all.ts';
import type { ServedPath } from '../kinds/child-kind.ts';
import { quote } from '../object/text.ts';
import type { KubeObject, ResourceType } from '../object/types.ts';

/** A child, by kind and name. It is always in its parent's namespace. */
export interface ChildId {
  type: ResourceType;
  name: string;
}

/** What to do about one child. `problems` are what will still differ afterwards. */
export type Step = { child: ChildId } & (
  | { action: 'create'; desired: Desired }
  | {
      action: 'patch';
      desired: Desired;
      live: KubeObject;
      /** Empty if the patch only takes over fields whose values are right. */
      drift: Difference[];
      patch: object;
      manager: string;
      adopts: boolean;
      problems: Problem[];
    }
  /** Takes hosts and paths out of a child that cannot be converged or deleted yet. */
  | { action: 'narrow'; live: KubeObject; patch: object; manager: string; withdrawn: ServedPath[] }
  | { action: 'delete'; live: KubeObject; why: string }
  | { action: 'unchanged'; desired: Desired; live: KubeObject; problems: Problem[] }
  | { action: 'refuse'; problem: Problem; live?: KubeObject }
);

export type Write = Exclude<Step, { action: 'unchanged' | 'refuse' }>;

export type Patch = Extract<Step, { patch: object }>;

/** Takes a live child, or a desired one's object. */
export function idOf(child: KubeObject): ChildId {
  return { type: kindOf(child).type, name: child.metadata.name };
}

export function isSameChild(one: ChildId, other: ChildId): boolean {
  return one.type === other.type && one.name === other.name;
}

export function nameOf({ type, name }: ChildId): string {
  return `${type.kind} ${name}`;
}

export function isPaused(object: KubeObject): boolean {
  return object.metadata.annotations?.[PAUSED_ANNOTATION] === 'true';
}

export function whyUntouchable(live: KubeObject): Problem | undefined {
  const child = nameOf(idOf(live));
  const { deletionTimestamp, finalizers } = live.metadata;
  if (deletionTimestamp) {
    return {
      reason: 'Terminating',
      message: `${child} is being deleted, and waits for the finalizers ${quote(finalizers)}`,
    };
  }
  if (!isPaused(live)) return undefined;
  return {
    reason: 'Paused',
    message: `${child} is paused; remove its annotation ${PAUSED_ANNOTATION} to resume`,
  };
}
