/**
 * Which keys have read which things, so that a change to a thing wakes just those keys.
 * Most things have one reader and most keys read a few things, and a Set for each would take most of the memory.
 */
export class Dependencies {
  readonly #things = new Map<string, string[]>();
  readonly #readers = new Map<string, string | Set<string>>();

  readersOf(thing: string): Iterable<string> {
    const readers = this.#readers.get(thing) ?? [];
    return typeof readers === 'string' ? [readers] : readers;
  }

  add(key: string, thing: string): void {
    const things = this.#things.get(key) ?? [];
    if (things.includes(thing)) return;
    this.#things.set(key, things.concat(thing));
    const readers = this.#readers.get(thing);
    this.#readers.set(
      thing,
      typeof readers === 'string' ? new Set([readers, key]) : (readers?.add(key) ?? key),
    );
  }

  /** Forgets all that `key` has read, and returns it. */
  clear(key: string): readonly string[] {
    const things = this.#things.get(key) ?? [];
    this.#things.delete(key);
    for (const thing of things) {
      const readers = this.#readers.get(thing);
      if (typeof readers === 'object') readers.delete(key);
      if (typeof readers === 'string' || readers?.size === 0) this.#readers.delete(thing);
    }
    return things;
  }
}
