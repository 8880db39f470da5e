// Lists are compared by position, and a person's rules need not be in the parent's order.
import { canonical } from '../drift/values.ts';
import { isRecord, type Path, valueAt } from '../object/path.ts';

/** What tells the items of a list apart: a host, a path, or the hosts of a certificate. */
const ADDRESSES: Path[] = [['host'], ['path'], ['matches', 0, 'path', 'value'], ['hosts']];

/** `asked`, with each item at the position of the live one for the same address, and `undefined` at the others. */
export function alignedWith(asked: unknown, live: unknown): unknown {
  if (isRecord(asked)) {
    return Object.fromEntries(
      Object.entries(asked).map(([key, below]) => [key, alignedWith(below, valueAt(live, [key]))]),
    );
  }
  if (!Array.isArray(asked) || !Array.isArray(live)) return asked;

  const addresses = live.map(addressOf);
  const slots: unknown[] = live.map(() => undefined);
  const unplaced: unknown[] = [];
  for (const item of asked) {
    const address = addressOf(item);
    const index = addresses.findIndex((other, at) => address && other === address && !slots[at]);
    if (index < 0) unplaced.push(item);
    else slots[index] = item;
  }
  const items =
    unplaced.length === asked.length ? asked : [...slots.map((it) => it ?? unplaced.shift()), ...unplaced];
  return items.map((item, index) => alignedWith(item, live[index]));
}

function addressOf(item: unknown): string | undefined {
  const address = ADDRESSES.map((path) => valueAt(item, path)).find((value) => value !== undefined);
  return address === undefined ? undefined : canonical(address);
}
