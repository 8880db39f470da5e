// Notices another writer that keeps undoing the repairs of one child, and slows them down.
import type { Problem } from '../../api/problem.ts';
import { type Change, UNRECORDED_WRITER } from '../../plan/summary.ts';

/** A field may be undone this often in quick succession before it counts as a fight. */
const REPAIRS_ALLOWED = 6;
/** A repair that stands this long has ended the fight. */
const QUIET_MS = 10_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;

export type Undone = Pick<Change, 'field' | 'changedBy'>;

export interface Contest {
  readonly timesUndone: ReadonlyMap<string, number>;
  readonly repairedAt: number;
  /** The child differs right now, and that has been counted. */
  readonly isOpen: boolean;
  /** When the next repair may go ahead. */
  readonly repairAt: number;
  readonly problem?: Problem;
}

const CALM: Contest = { timesUndone: new Map(), repairedAt: -Infinity, isOpen: false, repairAt: -Infinity };

export function afterUndo(
  earlier: Contest | undefined,
  child: string,
  changes: Undone[],
  now: number,
): Contest {
  const contest = earlier && !isOver(earlier, now) ? earlier : CALM;
  const timesUndone = new Map(contest.timesUndone);
  const times = (field: string): number => timesUndone.get(field) ?? 0;
  if (!contest.isOpen) for (const { field } of changes) timesUndone.set(field, times(field) + 1);

  const disputed = changes.filter(({ field }) => times(field) > REPAIRS_ALLOWED);
  if (disputed.length === 0) return { ...contest, timesUndone, isOpen: true, repairAt: now };
  const excess = Math.max(...disputed.map(({ field }) => times(field))) - REPAIRS_ALLOWED;
  const writers = [...new Set(disputed.map(({ changedBy }) => changedBy ?? UNRECORDED_WRITER))].join(', ');
  const fields = disputed.map(({ field }) => field).join(', ');
  const message = `${child}: ${writers} keeps changing ${fields}, so repairs are slowed; stop that writer, or make the two agree`;
  const repairAt = contest.repairedAt + Math.min(FIRST_PAUSE_MS * 2 ** (excess - 1), LONGEST_PAUSE_MS);
  return { ...contest, timesUndone, isOpen: true, repairAt, problem: { reason: 'Contested', message } };
}

/** The child is as it should be again, through a repair or because the other writer gave way. */
export function afterRepair(contest: Contest | undefined, now: number): Contest | undefined {
  if (!contest || isOver(contest, now)) return undefined;
  return contest.isOpen ? { ...contest, isOpen: false, repairedAt: now } : contest;
}

export function endOf(contest: Contest): number {
  return contest.repairedAt + QUIET_MS;
}

export function isOver(contest: Contest, now: number): boolean {
  return !contest.isOpen && now >= endOf(contest);
}
