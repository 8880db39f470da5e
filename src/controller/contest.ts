import type { Problem } from '../api/problem.ts';
import { type Change, UNRECORDED_WRITER } from '../plan/describe.ts';

/** A field may be undone this often in quick succession before it counts as a fight. */
const REPAIRS_ALLOWED = 6;
/** A repair that stands this long has ended the fight. */
const QUIET_MS = 10_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;

/** Notices another writer that keeps undoing the repairs of one child, and slows them down. */
export class Contest {
  readonly #undone = new Map<string, number>();
  #repairedAt = -Infinity;
  #isCounted = false;
  #problem: Problem | undefined;

  /** When a repair of these fields may go ahead. */
  admit(child: string, changes: Pick<Change, 'field' | 'changedBy'>[], now: number): number {
    if (!this.#isCounted) {
      if (this.isOver(now)) {
        this.#undone.clear();
        this.#problem = undefined;
      }
      for (const { field } of changes) this.#undone.set(field, this.#timesUndone(field) + 1);
      this.#isCounted = true;
    }
    const excess = Math.max(...changes.map(({ field }) => this.#timesUndone(field))) - REPAIRS_ALLOWED;
    if (excess <= 0) return now;

    const disputed = changes.filter(({ field }) => this.#timesUndone(field) > REPAIRS_ALLOWED);
    const writers = [...new Set(disputed.map(({ changedBy }) => changedBy ?? UNRECORDED_WRITER))].join(', ');
    const fields = disputed.map(({ field }) => field).join(', ');
    const message = `${child}: ${writers} keeps changing ${fields}, so repairs are slowed; stop that writer, or make the two agree`;
    this.#problem = { reason: 'Contested', message };
    return this.#repairedAt + Math.min(FIRST_PAUSE_MS * 2 ** (excess - 1), LONGEST_PAUSE_MS);
  }

  /** The child is as it should be again, through a repair or because the other writer gave way. */
  settled(now: number): void {
    if (this.#isCounted) this.#repairedAt = now;
    this.#isCounted = false;
  }

  isOver(now: number): boolean {
    return !this.#isCounted && now >= this.endsAt;
  }

  get endsAt(): number {
    return this.#repairedAt + QUIET_MS;
  }

  #timesUndone(field: string): number {
    return this.#undone.get(field) ?? 0;
  }

  problem(now: number): Problem | undefined {
    return this.isOver(now) ? undefined : this.#problem;
  }
}
