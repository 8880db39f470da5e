const NONE: ReadonlySet<string> = new Set();

/** Which keys have read which things, so that a change to a thing wakes just those keys. */
export class Dependencies {
  readonly #things = new Map<string, Set<string>>();
  readonly #readers = new Map<string, Set<string>>();

  readersOf(thing: string): ReadonlySet<string> {
    return this.#readers.get(thing) ?? NONE;
  }

  add(key: string, thing: string): void {
    link(this.#things, key, thing);
    link(this.#readers, thing, key);
  }

  /** Forgets all that `key` has read, and returns it. */
  clear(key: string): ReadonlySet<string> {
    const things = this.#things.get(key) ?? NONE;
    this.#things.delete(key);
    for (const thing of things) {
      const readers = this.#readers.get(thing);
      readers?.delete(key);
      if (readers?.size === 0) this.#readers.delete(thing);
    }
    return things;
  }
}

function link(sets: Map<string, Set<string>>, from: string, to: string): void {
  sets.set(from, (sets.get(from) ?? new Set<string>()).add(to));
}
