// Pairs the items of two lists, and decides whether their order matters.
import { textAt, valueAt } from '../object/path.ts';
import { canonical, isSame } from './values.ts';

/** Atomic lists whose order means nothing, in Kubernetes types that custom resources embed too. */
const EMBEDDED_SETS = /(^|\.)(matchExpressions(\.values)?|capabilities\.(add|drop)|tolerations|accessModes)$/;
/** The same for built-in kinds. In a custom resource these names can mean anything. */
const BUILT_IN_SETS = new Set([
  ...['metrics', 'policyTypes', 'values'],
  ...['apiGroups', 'nonResourceURLs', 'resourceNames', 'resources', 'subjects', 'verbs'],
]);

/**
 * For each item of `from`, the position of its counterpart in `to`, if it has one.
 * In a keyed list only the key counts. Otherwise equal items go first, then equal names, then position.
 */
export function pairItems(
  from: unknown[],
  to: unknown[],
  keys: string[] | undefined,
): (number | undefined)[] {
  if (isSame(from, to) || (!keys && from.length === 1 && to.length === 1)) return [...from.keys()];
  const identities: ((item: unknown) => string | undefined)[] = keys
    ? [(item) => canonical(keys.map((key) => valueAt(item, [key])))]
    : [canonical, (item) => textAt(item, ['name']), () => ''];

  const pairs: (number | undefined)[] = from.map(() => undefined);
  const free = new Set(to.keys());
  for (const identity of identities) {
    // Keys are not always unique, so each has a stack of positions, with the first on top.
    const candidates = new Map<string | undefined, number[]>();
    for (const position of [...free].reverse()) {
      const id = identity(to[position]);
      if (id !== undefined) (candidates.get(id) ?? candidates.set(id, []).get(id))?.push(position);
    }
    from.forEach((item, index) => {
      pairs[index] ??= candidates.get(identity(item))?.pop();
      free.delete(pairs[index] ?? -1);
    });
  }
  return pairs;
}

export function isInOrder(pairs: (number | undefined)[]): boolean {
  const positions = pairs.filter((position) => position !== undefined);
  return positions.every((position, index) => position > (positions[index - 1] ?? -1));
}

/** `fields` is the list's path without positions. */
export function orderMatters(
  fields: string[],
  items: unknown[],
  { isAtomic, isBuiltIn }: { isAtomic: boolean; isBuiltIn: boolean },
): boolean {
  const field = fields.at(-1) ?? '';
  if (field === 'initContainers') return true;
  // A variable can refer only to an earlier one.
  if (field === 'env' && items.every((item) => textAt(item, ['name']))) {
    return items.some((item) => textAt(item, ['value'])?.includes('$('));
  }
  if (!isAtomic || EMBEDDED_SETS.test(fields.join('.'))) return false;
  if (!isBuiltIn) return true;
  const isRbacRules = field === 'rules' && items.every((item) => valueAt(item, ['verbs']));
  return !isRbacRules && !BUILT_IN_SETS.has(field);
}
