import { valueAt } from '../object/path.ts';
import type { KubeObject, StringMap } from '../object/types.ts';

/** For each list of Deployments, its members by each label of their pods. Without it, a fleet would take quadratic time. */
const indexes = new WeakMap<readonly KubeObject[], Map<string, KubeObject[]>>();

/** The Deployments whose pods a Service's selector matches. An empty selector matches none. */
export function selectedBy(selector: StringMap, deployments: readonly KubeObject[]): KubeObject[] {
  const index = indexes.get(deployments) ?? indexOf(deployments);
  indexes.set(deployments, index);
  const wanted = Object.entries(selector);
  const [fewest = []] = wanted
    .map((label) => index.get(label.join('=')) ?? [])
    .sort((one, other) => one.length - other.length);
  return fewest.filter((deployment) =>
    wanted.every(([key, value]) => valueAt(podLabelsOf(deployment), [key]) === value),
  );
}

function indexOf(deployments: readonly KubeObject[]): Map<string, KubeObject[]> {
  const index = new Map<string, KubeObject[]>();
  for (const deployment of deployments) {
    for (const label of Object.entries(podLabelsOf(deployment)).map((entry) => entry.join('='))) {
      const members = index.get(label);
      if (members) members.push(deployment);
      else index.set(label, [deployment]);
    }
  }
  return index;
}

function podLabelsOf(deployment: KubeObject): StringMap {
  return (valueAt(deployment, ['spec', 'template', 'metadata', 'labels']) ?? {}) as StringMap;
}
