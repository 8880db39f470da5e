// Each limit is above real use. docs/input.md lists them.
export const MAX_INPUT_MIB = 64;
export const MAX_DEPTH = 100;
export const MAX_ALIAS_GROWTH_MIB = 4;
export const MAX_DOCUMENTS = 250_000;
export const MAX_VALUES = 2_000_000;

/** Counts the values of one input. A value as short as `{}` takes a hundred times its size in memory. */
export class ValueBudget {
  #left = MAX_VALUES;

  spend(values: number): void {
    this.#left -= values;
    if (this.#left < 0) throw new Error(`the input is over the limit of ${MAX_VALUES / 1e6} million values`);
  }

  /**
   * Refuses a YAML document with too many commas and dashes, before the parser builds a value for each.
   * Those in strings count too, but no object that a cluster stores has room for that many.
   */
  precheck(text: string): void {
    if (text.length <= MAX_VALUES) return;
    const separator = /,|- /g;
    let items = 0;
    while (items <= MAX_VALUES && separator.test(text)) items++;
    if (items > MAX_VALUES) this.spend(items);
  }
}
