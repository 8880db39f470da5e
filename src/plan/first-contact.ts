// On a child that the operator has never managed, what a person set and the parent does not mention is held.
// Taking a hand-set class or filter away could move Argo CD to a public load balancer, or open it up.
import { ADOPT_ANNOTATION, UPSTREAM_FIELD_MANAGER } from '../api/names.ts';
import type { FieldValue, Problem } from '../api/problem.ts';
import type { Difference } from '../drift/compare.ts';
import { isSame } from '../drift/values.ts';
import type { Desired } from '../evaluate/desired.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { isPrefixOf, literalPrefix } from '../exposure/urls.ts';
import { servedBy } from '../kinds/all.ts';
import { fieldName, isUnder, type Setting } from '../kinds/child-kind.ts';
import { formatPath, type Path, startsWith, valueAt } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { alignedWith } from './align.ts';
import { isManaged, isOperator, wasHeld } from './managers.ts';
import { idOf, nameOf } from './steps.ts';

export interface Hold {
  held: Difference[];
  /** What is asked for, with each held value as it is in the live object. */
  kept: KubeObject;
}

export function holdOn(
  desired: Desired,
  asked: KubeObject,
  live: KubeObject,
  driftFrom: (expected: KubeObject) => Difference[],
): Hold | undefined {
  if (isManaged(live) || live.metadata.annotations?.[ADOPT_ANNOTATION] === 'true') return undefined;
  const aligned = { ...asked, spec: alignedWith(asked.spec, live.spec) } as KubeObject;
  const drift = driftFrom(aligned);
  const held = heldIn(drift, desired, live);
  return held.length > 0 ? { held, kept: withHeld(aligned, held, drift) } : undefined;
}

function heldIn(drift: Difference[], desired: Desired, live: KubeObject): Difference[] {
  const { kind, object, exposure } = desired;
  const { derived, restrictive = {} } = kind.fields ?? {};
  const settings = kind.settings?.(exposure, object) ?? [];
  const settingAt = (path: Path): Setting | undefined => settings.find(({ field }) => isUnder(path, [field]));
  // Another backend may well be a proxy that asks for a login.
  const leadsElsewhere =
    exposure.isUpstreams && kind.targets(live).some((target) => !exposure.backend.family.includes(target));

  const isPersons = (difference: Difference): boolean => {
    const { manager } = difference;
    if (manager === undefined || (exposure.isUpstreams && manager === UPSTREAM_FIELD_MANAGER)) return false;
    return !isOperator(manager) || wasHeld(manager, difference);
  };
  const isUnmentioned = ({ path, expected, live: value }: Difference): boolean => {
    if (isUnder(path, derived)) return leadsElsewhere;
    if (expected === undefined) return true;
    const setting = settingAt(path);
    if (setting?.isStated) return false;
    if (fieldName(path) in restrictive) return restrictive[fieldName(path)] === value;
    return setting !== undefined && !(setting.parentField === exposure.fields.path && isTooWide(value));
  };
  // To ask for a webhook is to ask for no more than that.
  const isTooWide = (path: unknown): boolean =>
    Boolean(ENDPOINTS[exposure.endpoint].isWebhook) &&
    !exposure.isUpstreams &&
    isPrefixOf(literalPrefix(typeof path === 'string' ? path : ''), exposure.path);

  const persons = byWholeItems(drift, live).filter(
    (it) => it.path[0] === 'spec' && !it.isReorder && isPersons(it),
  );
  const held = persons.filter(isUnmentioned);
  // A path such as `/*` means something only with the type of match that it was written for.
  const paths = held.filter(({ path }) => settingAt(path)?.parentField === exposure.fields.path);
  const isTypeOfHeldPath = ({ path }: Difference): boolean =>
    fieldName(path) in restrictive &&
    !settingAt(path)?.isStated &&
    paths.some((it) => startsWith(path, it.path.slice(0, -1)));
  // An ArgoCD that lists no annotations does not mention upstream's defaults, such as the backend's protocol.
  const annotations = drift.filter(
    (it) =>
      exposure.initialAnnotations &&
      it.path[1] === 'annotations' &&
      it.live !== undefined &&
      it.expected !== undefined &&
      isPersons(it),
  );
  return [...annotations, ...persons.filter((it) => held.includes(it) || isTypeOfHeldPath(it))];
}

/**
 * Lists are compared item by item, which would mix the fields of two different things. So a person's filter
 * counts as a whole, beside the parent's, and nothing is kept of a reference to another Gateway.
 */
function byWholeItems(drift: Difference[], live: KubeObject): Difference[] {
  const replaced = (identity: RegExp, depth: number): Difference[] =>
    drift
      .filter(({ path }) => identity.test(fieldName(path)))
      .map((it) => ({ ...it, path: it.path.slice(0, depth), trail: it.trail.slice(0, depth) }))
      .filter(({ path }, index, all) => all.findIndex((it) => startsWith(it.path, path)) === index);
  const filters = replaced(/^spec\.rules\.filters\.(type|extensionRef\.\w+)$/, 5);
  const items = [...filters, ...replaced(/^spec\.parentRefs\.name$/, 3)];
  return [
    ...drift.filter(({ path }) => !items.some((item) => startsWith(path, item.path))),
    ...filters.map((it) => ({ ...it, expected: undefined, live: valueAt(live, it.path) })),
  ];
}

function withHeld(expected: KubeObject, held: Difference[], drift: Difference[]): KubeObject {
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
  closeGaps(copy);
  for (const { holder, step, item, expected: asked, live, path } of edits) {
    if (!Array.isArray(holder)) holder[step] = live;
    else if (asked === undefined) holder.splice(Number(path.at(-1)), 0, live);
    else holder.splice(holder.indexOf(item), 1, ...(live === undefined ? [] : [live]));
  }
  return copy;
}

/** Says what is held, and the lines that would put it into the parent. */
export function holdProblem(desired: Desired, { kept, held }: Hold): Problem {
  const { object, exposure } = desired;
  const lines = [...addressLines(desired, kept, held), ...settingLines(desired, kept, held)];
  const list = held.map(({ path, live }) => `${formatPath(path)}: ${quote(live)}`).join(', ');
  const keep = lines.map(({ field, value }) => `${formatPath(field)}: ${JSON.stringify(value)}`).join('; ');
  const rest = held.filter((it) => !lines.some(({ keeps }) => keeps.includes(it)));
  const them = rest.length === 0 ? 'them' : `all but ${rest.map(({ path }) => formatPath(path)).join(', ')}`;
  const cures = [
    ...(keep ? [`To keep ${them}, add to the ${exposure.parent.kind}: ${keep}`] : []),
    `To drop what the ${exposure.parent.kind} does not say, annotate the ${object.kind} ${ADOPT_ANNOTATION}=true`,
  ];
  const message = `${nameOf(idOf(object))} has settings that were made by hand, and they are held (${list}). ${cures.join('. ')}`;
  return { reason: 'Held', message, held: lines.map(({ field, value }) => ({ field, value })) };
}

/** A value for a field of the parent, and the held values that it would stand for. */
interface Line extends FieldValue {
  keeps: Difference[];
}

/** The lines for hosts, and for paths that a person added. */
function addressLines({ kind, object, exposure }: Desired, kept: KubeObject, held: Difference[]): Line[] {
  // A host that is only redirected gives no line, since listing it in the parent would serve Argo CD there.
  const [asked = [], served = []] = [object, kept].map(servedBy);
  const hostsField = kind
    .settings?.(exposure, object)
    .find((it) => it.parentField === exposure.fields.hosts)?.field;
  const lines: Line[] = [];

  const hosts = [...new Set(served.map(({ host }) => host))];
  const hasOtherHosts = hosts.some((host) => !asked.some((it) => it.host === host));
  // An ArgoCD has room for one host, and no parent can ask for a rule without one.
  if (hasOtherHosts && !hosts.includes('') && (!exposure.isUpstreams || hosts.length === 1)) {
    lines.push({
      field: exposure.fields.hosts,
      value: exposure.isUpstreams ? hosts[0] : hosts,
      keeps: held.filter(({ path }) => `${hostsField ?? ''}.`.startsWith(`${fieldName(path)}.`)),
    });
  }

  const added = held.filter(({ path }) => isItem(path) && fieldName(path) === 'spec.rules.http.paths');
  const isLikeOthers = ({ live }: Difference): boolean =>
    ['pathType', 'backend'].every((field) =>
      isSame(valueAt(live, [field]), valueAt(kept, ['spec', 'rules', 0, 'http', 'paths', 0, field])),
    );
  // Each of extraPaths goes to the one backend, on every host.
  const keeps = exposure.isUpstreams || hosts.length > 1 ? [] : added.filter(isLikeOthers);
  if (keeps.length > 0) {
    const paths = keeps.map(({ live }) => valueAt(live, ['path']));
    lines.push({ field: ['spec', 'extraPaths'], value: [...exposure.extraPaths, ...paths], keeps });
  }
  return lines;
}

function settingLines({ kind, object, exposure }: Desired, kept: KubeObject, held: Difference[]): Line[] {
  const annotations = { field: 'metadata.annotations', parentField: exposure.fields.annotations };
  return [annotations, ...(kind.settings?.(exposure, object) ?? [])].flatMap(({ field, parentField }) => {
    const keeps = held.filter((it) => isUnder(it.path, [field]));
    const path = keeps[0]?.path;
    if (!path || parentField === exposure.fields.hosts) return [];
    const length = path.findIndex((_, index) => fieldName(path.slice(0, index + 1)) === field) + 1;
    const value = valueAt(kept, path.slice(0, length));
    return value === undefined ? [] : { field: parentField, value, keeps };
  });
}

/** Takes out of every list the places that `alignedWith` left empty. */
function closeGaps(value: unknown): void {
  if (Array.isArray(value)) {
    value.splice(0, value.length, ...(value as unknown[]).filter((item) => item !== undefined));
  }
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(closeGaps);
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
