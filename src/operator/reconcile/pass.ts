// What a pass works with, and what it comes to.
import type { Problem } from '../../api/problem.ts';
import type { ClusterView } from '../../instance/cluster-view.ts';
import type { KubeObject, ResourceType } from '../../object/types.ts';
import type { ChildId, Patch, Write } from '../../plan/steps.ts';
import type { WriteSummary } from '../../plan/summary.ts';
import type { Logger } from '../../runtime/logger.ts';
import type { DesiredStatus, Findings } from '../report/status.ts';
import type { HostClaims } from './host-claims.ts';
import type { Ledger } from './ledger.ts';

/** The caches, as one pass sees them. */
export interface CacheView extends ClusterView {
  /** A cache that was read has not been filled yet, so nothing that was read can be trusted. */
  readonly isPending: boolean;
  /** Why nothing can be done with a kind, if that is so. */
  problemWith(type: ResourceType): Problem | undefined;
}

/** Reads and writes children. */
export interface ChildClient {
  cached(child: ChildId, parent: KubeObject): KubeObject | undefined;
  /** The cached children of a parent, of the kinds that can be read. */
  controlledBy(parent: KubeObject): KubeObject[];
  fetch(child: ChildId, parent: KubeObject): Promise<KubeObject | undefined>;
  /** Throws unless the server still has the parent as it was read. */
  confirmParent(parent: KubeObject): Promise<void>;
  /** A server-side dry run. It throws what the write would. */
  tryOut(step: Patch, parent: KubeObject): Promise<unknown>;
  /** Resolves with the child as the server stored it, or with nothing after a deletion. */
  write(step: Write, parent: KubeObject): Promise<KubeObject | undefined>;
}

export interface Pass {
  parent: KubeObject;
  view: CacheView;
  ledger: Ledger;
  children: ChildClient;
  claims: HostClaims;
  logger: Pick<Logger, 'log'>;
}

/** What came of one step. `live` is the child as it now is, if it exists and is the parent's. */
export type StepResult = { live?: KubeObject; write?: WriteSummary } &
  /** The step's goal is met, but for `problems`. */
  (
    | { is: 'done'; problems: Problem[]; retryInMs?: number }
    /** The goal is not met, for a reason that the user should hear. */
    | { is: 'blocked'; problem: Problem; retryInMs?: number; hasFailed?: boolean }
    /** The goal is not met, and it is too early to say that anything is wrong. */
    | { is: 'retrying'; retryInMs: number; hasFailed?: boolean }
    /** A dry run left the write out. `problems` would have remained. */
    | { is: 'skipped'; problems: Problem[] }
  );

export type PassResult =
  /** A cache is still filling, and wakes every parent when it is full. */
  | { is: 'waiting' }
  /** A write will be tried again before anything is said about the parent. */
  | { is: 'unsettled'; steps: StepResult[]; needsPolling: boolean }
  | { is: 'settled'; steps: StepResult[]; needsPolling: boolean; findings: Findings; status: DesiredStatus };

export function problemsIn(result: StepResult): Problem[] {
  if ('problems' in result) return result.problems;
  return result.is === 'blocked' ? [result.problem] : [];
}
