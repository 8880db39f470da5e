import { keyOf } from '../object/keys.ts';
import { groupOf, type KubeObject, type ResourceType } from '../object/types.ts';

const ANYWHERE = '*';

/** The cluster as one parent sees it: through the operator's caches, through requests, or in files. */
export interface ClusterView {
  /** Looks in the parent's namespace, unless another is given or the kind has none. */
  find(type: ResourceType, name: string, namespace?: string): KubeObject | undefined;
  /** Every object of a kind in the parent's namespace, or of a kind that has none. */
  list(type: ResourceType): readonly KubeObject[];
  /** Whether an object that is not found is known not to exist. */
  knows(type: ResourceType, namespace?: string): boolean;
}

/** Views of some objects, such as those in a file, by namespace. Unless they are `complete`, the cluster may hold others. */
export function viewOfObjects(
  objects: KubeObject[],
  { complete = false } = {},
): (namespace: string | undefined) => ClusterView {
  const groups = new Map<string, Map<string, KubeObject>>();
  for (const object of objects) {
    const { apiVersion, kind, metadata } = object;
    // Each is filed under no namespace too, since a file does not say which kinds have one.
    for (const namespace of [metadata.namespace, ANYWHERE]) {
      const key = keyOf({ kind, group: groupOf(apiVersion) }, namespace, '');
      groups.set(key, (groups.get(key) ?? new Map<string, KubeObject>()).set(metadata.name, object));
    }
  }
  const groupIn = (type: ResourceType, namespace: string | undefined): Map<string, KubeObject> | undefined =>
    groups.get(keyOf(type, type.isClusterScoped ? ANYWHERE : namespace, ''));
  const lists = new Map<unknown, KubeObject[]>(
    [...groups.values()].map((group) => [group, [...group.values()]]),
  );
  return (namespace) => ({
    find: (type, name, where = namespace) => groupIn(type, where)?.get(name),
    list: (type) => lists.get(groupIn(type, namespace)) ?? [],
    knows: () => complete,
  });
}
