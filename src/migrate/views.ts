import { type ClusterView, viewOfObjects } from '../instance/cluster-view.ts';
import type { KubeObject } from '../object/types.ts';

/** A view in which some objects hide those of the same kind and name. */
export function withObjects(
  objects: KubeObject[],
  rest: ClusterView,
  namespace: string | undefined,
): ClusterView {
  const given = viewOfObjects(objects)(namespace);
  return {
    find: (type, name, where) => given.find(type, name, where) ?? rest.find(type, name, where),
    list: (type) => [
      ...given.list(type),
      ...rest.list(type).filter(({ metadata }) => !given.find(type, metadata.name)),
    ],
    knows: (type, where) => rest.knows(type, where),
  };
}
