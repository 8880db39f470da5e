import { type ChildId, isSameChild } from '../../plan/steps.ts';
import { type ChildEvent, type ChildState, isWorthKeeping, reduce } from './child-state.ts';

/** Narrowing has a state of its own, since it goes on while the child's other writes are failing. */
export interface Slot extends ChildId {
  isNarrowing?: boolean;
}

/** The states of one parent's children. */
export class Ledger {
  readonly parentUid: string | undefined;
  #entries: { slot: Slot; state: ChildState }[] = [];

  constructor(parentUid: string | undefined) {
    this.parentUid = parentUid;
  }

  /** The children that existed when they were last looked for. */
  get existing(): ChildId[] {
    return this.#entries
      .filter(({ slot, state }) => state.exists && !slot.isNarrowing)
      .map(({ slot }) => slot);
  }

  stateOf(slot: Slot): ChildState {
    return this.#find(slot)?.state ?? {};
  }

  record(slot: Slot, event: ChildEvent): ChildState {
    const state = reduce(this.stateOf(slot), event);
    const entry = this.#find(slot);
    // `concat` allocates no spare room, which adds up over a fleet.
    if (entry) entry.state = state;
    else this.#entries = this.#entries.concat({ slot, state });
    return state;
  }

  tidy(wanted: ChildId[], now: number): void {
    const isKept = (slot: Slot): boolean =>
      wanted.some((child) => isSameChild(child, slot)) ||
      isWorthKeeping(this.stateOf({ ...slot, isNarrowing: undefined }), now);
    if (!this.#entries.every(({ slot }) => isKept(slot))) {
      this.#entries = this.#entries.filter(({ slot }) => isKept(slot));
    }
  }

  #find(wanted: Slot): { state: ChildState } | undefined {
    return this.#entries.find(
      ({ slot }) => isSameChild(slot, wanted) && slot.isNarrowing === wanted.isNarrowing,
    );
  }
}
