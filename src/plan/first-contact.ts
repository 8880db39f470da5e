// On a child that the operator has never managed, what a person set and the parent does not mention is held.
// Taking a hand-set class or filter away could move Argo CD to a public load balancer, or open it up.
import { ADOPT_ANNOTATION, UPSTREAM_FIELD_MANAGER } from '../api/names.ts';
import type { Problem } from '../api/problem.ts';
import type { Difference } from '../drift/compare.ts';
import type { Desired } from '../evaluate/desired.ts';
import { fieldName, isUnder } from '../kinds/child-kind.ts';
import { formatPath, type Path, startsWith, valueAt } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { isManaged, isOperator, wasHeld } from './managers.ts';
import { idOf, nameOf } from './steps.ts';

export function heldIn(drift: Difference[], { kind, exposure }: Desired, live: KubeObject): Difference[] {
  if (drift.length === 0 || isManaged(live) || live.metadata.annotations?.[ADOPT_ANNOTATION] === 'true') {
    return [];
  }
  const settings = kind.settings?.(exposure) ?? [];
  const { derived, restrictive = {} } = kind.fields ?? {};

  const isPersons = (difference: Difference): boolean => {
    const { manager } = difference;
    if (manager === undefined || (exposure.isUpstreams && manager === UPSTREAM_FIELD_MANAGER)) return false;
    return !isOperator(manager) || wasHeld(manager, difference);
  };
  const isUnmentioned = ({ path, expected, live: value }: Difference): boolean => {
    if (expected === undefined) return !isUnder(path, derived);
    const setting = settings.find(({ field }) => isUnder(path, [field]));
    return setting ? !setting.isStated : value !== undefined && restrictive[fieldName(path)] === value;
  };
  return drift.filter((it) => it.path[0] === 'spec' && !it.isReorder && isPersons(it) && isUnmentioned(it));
}

/** `expected`, with each held value as it is in the live object. */
export function withHeld(expected: KubeObject, held: Difference[], drift: Difference[]): KubeObject {
  const copy = unshared(expected) as KubeObject;
  // A new rule would not have the restrictions that are held in the rules beside it, so it waits.
  const waiting = drift.filter(
    ({ path, live }) =>
      live === undefined &&
      isItem(path) &&
      held.some((it) => it.path.length > path.length && startsWith(it.path, path.slice(0, -1))),
  );
  // Every place is found before any list changes its length.
  const edits = [...new Set([...held, ...waiting])].map((difference) => {
    const path = difference.trail.map((step) => step.expected);
    const holder = valueAt(copy, path.slice(0, -1)) as Record<string | number, unknown>;
    return { ...difference, holder, step: path.at(-1) ?? '', item: valueAt(copy, path) };
  });
  for (const { holder, step, item, expected: asked, live, path } of edits) {
    if (!Array.isArray(holder)) holder[step] = live;
    else if (asked === undefined) holder.splice(Number(path.at(-1)), 0, live);
    else holder.splice(holder.indexOf(item), 1, ...(live === undefined ? [] : [live]));
  }
  return copy;
}

/** Says what is held, and the lines that would put it into the parent. `kept` is what `withHeld` gave. */
export function holdProblem(desired: Desired, kept: KubeObject, held: Difference[]): Problem {
  const { object, exposure } = desired;
  const lines = parentLines(desired, kept, held);
  const list = held.map(({ path, live }) => `${formatPath(path)}: ${quote(live)}`).join(', ');
  const keep = lines.map(([field, value]) => `${formatPath(field)}: ${JSON.stringify(value)}`).join('; ');
  const cures = [
    ...(keep ? [`To keep them, add to the ${exposure.parent.kind}: ${keep}`] : []),
    `To drop what the ${exposure.parent.kind} does not say, annotate the ${object.kind} ${ADOPT_ANNOTATION}=true`,
  ];
  const message = `${nameOf(idOf(object))} has settings that were made by hand, and they are held (${list}). ${cures.join('. ')}`;
  return { reason: 'Held', message, heldFields: lines.map(([field]) => field) };
}

function parentLines(
  { kind, object, exposure }: Desired,
  kept: KubeObject,
  held: Difference[],
): [Path, unknown][] {
  const hostsOf = (child: KubeObject): string[] => [
    ...new Set(kind.traffic?.paths(child).map(({ host }) => host)),
  ];
  const hosts = hostsOf(kept);
  const hasOtherHosts = hosts.some((host) => !hostsOf(object).includes(host));
  // An ArgoCD has room for one host.
  const hostsLine: [Path, unknown][] = exposure.isUpstreams
    ? hosts.length === 1
      ? [[exposure.fields.hosts, hosts[0]]]
      : []
    : [[exposure.fields.hosts, hosts]];

  const lines = (kind.settings?.(exposure) ?? []).flatMap(({ field, parentField }): [Path, unknown][] => {
    const path = held.find((it) => isUnder(it.path, [field]))?.path;
    if (!path || parentField === exposure.fields.hosts) return [];
    const length = path.findIndex((_, index) => fieldName(path.slice(0, index + 1)) === field) + 1;
    const value = valueAt(kept, path.slice(0, length));
    return value === undefined ? [] : [[parentField, value]];
  });
  return [...(hasOtherHosts ? hostsLine : []), ...lines];
}

function isItem(path: Path): boolean {
  return typeof path.at(-1) === 'number';
}

/** A deep copy that keeps `undefined` keys, and in which no two places share a value. */
function unshared(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unshared);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, below]) => [key, unshared(below)]));
}
