import { Ownership } from '../drift/ownership.ts';
import { isSame } from '../drift/values.ts';
import { isRecord, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

/** The field managers that own the most of what a manifest sets: whichever tool applied it, whatever its name. */
export function appliersOf(expected: KubeObject, live: KubeObject): string[] {
  const counts = new Map<string, number>();
  const count = (wanted: unknown, actual: unknown, ownership: Ownership): void => {
    if (isRecord(wanted)) {
      for (const [field, value] of Object.entries(wanted)) {
        count(value, valueAt(actual, [field]), ownership.field(field));
      }
    } else if (isSame(wanted, actual)) {
      for (const { manager = '' } of ownership.owners) counts.set(manager, (counts.get(manager) ?? 0) + 1);
    }
  };
  count(expected, live, Ownership.of(live));
  const most = Math.max(...counts.values());
  return [...counts].filter(([, each]) => each === most).map(([manager]) => manager);
}
