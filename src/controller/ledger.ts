import type { Problem } from '../api/problem.ts';
import { type ChildId, nameOf } from '../plan/plan.ts';
import type { Contest } from './contest.ts';

/** What is remembered of one child between passes. Losing it costs a request or two, never a wrong result. */
export interface ChildRecord {
  child: ChildId;
  /** A hash of what the parent asks for. */
  wanted?: string;
  /** The child has been just that. A difference since then is someone else's doing. */
  wasSettled?: boolean;
  /** It existed when it was last looked for, so its absence from the cache may be only a lost label. */
  exists?: boolean;
  /** The cache has been wrong about it, and the next look goes to the server. */
  isCacheInDoubt?: boolean;
  failure?: { count: number; retryAt: number; problem: Problem | undefined };
  contest?: Contest;
  /** The differences that the server kept when it was asked to undo them. Asking again would change nothing. */
  keptByServer?: string;
}

/** The parent asks for something new, so no earlier trouble may hold it back. */
export function startAfresh(record: ChildRecord, wanted: string): void {
  record.wanted = wanted;
  record.wasSettled = false;
  record.failure = record.contest = record.keptByServer = undefined;
}

/** The records of one parent's children. */
export class Ledger {
  readonly parentUid: string | undefined;
  #records: ChildRecord[] = [];

  constructor(parentUid: string | undefined) {
    this.parentUid = parentUid;
  }

  get records(): readonly ChildRecord[] {
    return this.#records;
  }

  of(child: ChildId): ChildRecord {
    const known = this.#records.find((record) => nameOf(record.child) === nameOf(child));
    if (known) return known;
    const record = { child };
    this.#records = this.#records.concat(record);
    return record;
  }

  /** Drops the children that are gone and unwanted, unless someone has just been bringing one back. */
  tidy(wanted: Set<string>, now: number): void {
    this.#records = this.#records.filter(
      ({ child, exists, contest }) => wanted.has(nameOf(child)) || exists || contest?.isOver(now) === false,
    );
  }
}
