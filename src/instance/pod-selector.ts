import { groupBy } from '../object/group.ts';
import { valueAt } from '../object/path.ts';
import type { KubeObject, StringMap } from '../object/types.ts';

/** Deployments by each `key=value` label of their pods. */
type Index = Map<string, { deployment: KubeObject }[]>;

/** One index for each cached list. Without it, every exposure would scan every Deployment in its namespace. */
const indexes = new WeakMap<readonly KubeObject[], Index>();

/** The Deployments whose pods a Service's selector matches. An empty selector matches none. */
export function selectedBy(selector: StringMap, deployments: readonly KubeObject[]): KubeObject[] {
  const index = indexes.get(deployments) ?? indexOf(deployments);
  indexes.set(deployments, index);
  const wanted = Object.entries(selector);
  const [fewest = []] = wanted
    .map((label) => index.get(label.join('=')) ?? [])
    .sort((one, other) => one.length - other.length);
  return fewest
    .map(({ deployment }) => deployment)
    .filter((deployment) =>
      wanted.every(([key, value]) => valueAt(podLabelsOf(deployment), [key]) === value),
    );
}

function indexOf(deployments: readonly KubeObject[]): Index {
  const entries = deployments.flatMap((deployment) =>
    Object.entries(podLabelsOf(deployment)).map((label) => ({ label: label.join('='), deployment })),
  );
  return groupBy(entries, ({ label }) => label);
}

function podLabelsOf(deployment: KubeObject): StringMap {
  return (valueAt(deployment, ['spec', 'template', 'metadata', 'labels']) ?? {}) as StringMap;
}
