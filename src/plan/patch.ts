import type { Difference } from '../drift/compare.ts';
import { setAt, valueAt } from '../object/path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object/types.ts';

/**
 * The JSON merge patch that undoes `drift`. Unlike a server-side apply, it can remove what others added,
 * so every repair is one write. It holds only if the object is still the one that was compared.
 */
export function mergePatch(
  expected: KubeObject,
  live: KubeObject,
  drift: Difference[],
  managedFields: ManagedFieldsEntry[] | undefined,
): object {
  const patch = {
    metadata: { resourceVersion: live.metadata.resourceVersion, managedFields },
  };
  for (const { path } of drift) {
    // A merge patch cannot reach into a list; it replaces it.
    const list = path.findIndex((step) => typeof step === 'number');
    const field = list < 0 ? path : path.slice(0, list);
    setAt(patch, field, valueAt(expected, field) ?? null);
  }
  return patch;
}
