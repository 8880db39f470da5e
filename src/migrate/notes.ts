// What became of each part of an Ingress. A note never holds an annotation's value, which may be a secret.

export type Outcome =
  | 'carried'
  | 'notNeeded'
  | 'leftToYou'
  | 'dropped'
  /** The exposure would open more than the Ingress does, or would not work. */
  | 'blocked'
  /** A flag names something that is not there, or something cannot be seen and the user must say it. */
  | 'unknown';

export interface Note {
  /** Unset for a note about the whole migration. */
  ingress?: string;
  /** An annotation's key, a path or a field. */
  subject: string;
  outcome: Outcome;
  text: string;
}

export type Verdict = Pick<Note, 'outcome' | 'text'>;

export const carried = (text: string): Verdict => ({ outcome: 'carried', text });
export const notNeeded = (text: string): Verdict => ({ outcome: 'notNeeded', text });
export const leftToYou = (text: string): Verdict => ({ outcome: 'leftToYou', text });
export const blocked = (text: string): Verdict => ({ outcome: 'blocked', text });
export const unknown = (text: string): Verdict => ({ outcome: 'unknown', text });

/** The notes of one migration, each once. */
export class Notes {
  readonly #notes = new Map<string, Note>();

  add(ingress: string | undefined, subject: string, verdict: Verdict): void {
    const note = { ingress, subject, ...verdict };
    this.#notes.set(JSON.stringify(note), note);
  }

  get all(): Note[] {
    return [...this.#notes.values()];
  }

  has(...outcomes: Outcome[]): boolean {
    return this.all.some(({ outcome }) => outcomes.includes(outcome));
  }
}
