// What is remembered of one child between passes, as a pure reducer. Losing it costs a request or two.
import type { Problem } from '../../api/problem.ts';
import { afterRepair, afterUndo, type Contest, isOver, type Undone } from './contest.ts';

export interface Failure {
  readonly count: number;
  readonly retryAt: number;
  /** Nothing while it may still be a passing fault. */
  readonly problem: Problem | undefined;
}

export interface ChildState {
  /** A fingerprint of what the parent asks for. */
  readonly goal?: string;
  /** The child has met that goal, so a difference since then is someone else's doing. */
  readonly wasAsAsked?: boolean;
  /** Whether it existed when it was last looked for. If so, its absence from the cache may be only a lost label. */
  readonly exists?: boolean;
  /** A write failed, so the next look goes to the server. */
  readonly isCacheInDoubt?: boolean;
  readonly failure?: Failure;
  readonly contest?: Contest;
  /** The differences that the server kept when it was asked to undo them. Asking again would change nothing. */
  readonly keptByServer?: string;
  /** The last write that a dry run left out. Every pass plans it again, and it is logged once. */
  readonly skipped?: string;
}

export type ChildEvent =
  | { type: 'observed'; exists: boolean }
  | { type: 'planned'; goal: string }
  | { type: 'undone'; child: string; changes: Undone[]; now: number }
  | { type: 'failed'; failure: Failure }
  | { type: 'written'; exists: boolean; keptByServer?: string }
  | { type: 'skipped'; write: string }
  | { type: 'settled'; now: number };

export function reduce(state: ChildState, event: ChildEvent): ChildState {
  switch (event.type) {
    case 'observed':
      return { ...state, exists: event.exists, isCacheInDoubt: false };
    case 'planned':
      // The parent asks for something new, so no earlier trouble may hold it back.
      return state.goal === event.goal ? state : { goal: event.goal, exists: state.exists };
    case 'undone':
      return { ...state, contest: afterUndo(state.contest, event.child, event.changes, event.now) };
    case 'failed':
      return { ...state, failure: event.failure, isCacheInDoubt: true };
    case 'written':
      return { ...state, exists: event.exists, keptByServer: event.keptByServer ?? state.keptByServer };
    case 'skipped':
      return { ...state, skipped: event.write };
    case 'settled':
      return {
        ...state,
        wasAsAsked: true,
        failure: undefined,
        skipped: undefined,
        contest: afterRepair(state.contest, event.now),
      };
  }
}

/** Whether the state of a child that is not wanted still says anything. */
export function isWorthKeeping({ exists, contest, failure }: ChildState, now: number): boolean {
  return (
    exists === true ||
    (contest !== undefined && !isOver(contest, now)) ||
    (failure !== undefined && now < failure.retryAt)
  );
}
