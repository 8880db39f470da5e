// An Application's `ignoreDifferences`, as narrow as they can be.
import { groupKindOf } from '../drift/built-in.ts';
import { isEmpty } from '../drift/values.ts';
import { groupBy } from '../object/group.ts';
import { toJson } from '../object/json.ts';
import { groupOf, type KubeObject } from '../object/types.ts';
import { curesOf, ignoresAnyValue, type SyncSettings } from './cures.ts';
import { type Finding, objectFinding } from './finding.ts';

export interface IgnoreRule {
  group?: string;
  kind: string;
  name?: string;
  namespace?: string;
  jsonPointers?: string[];
  jqPathExpressions?: string[];
  managedFieldsManagers?: string[];
}

export interface RuleSubject {
  /** With the namespace that it has in the cluster. */
  object: KubeObject;
  findings: Finding[];
  settings: SyncSettings;
}

/** One rule for each kind where that hides nothing more, and else one for each object. */
export function ignoreRules(subjects: RuleSubject[]): IgnoreRule[] {
  const kinds = groupBy(subjects, ({ object }) => groupKindOf(object));
  return [...kinds.values()].flatMap(rulesOfKind);
}

function rulesOfKind(subjects: RuleSubject[]): IgnoreRule[] {
  const wanted = subjects.flatMap((subject) =>
    subject.findings
      .filter((finding) =>
        curesOf(subject.object, finding, subject.settings).some(({ type }) => type === 'IgnoreDifference'),
      )
      .flatMap((finding) => [finding, ...emptiedMapOf(finding)])
      .map((finding) => ({ subject, finding, expression: jqPathOf(finding) })),
  );
  const uses = groupBy(wanted, ({ expression }) => expression);
  // A rule with no name also reaches the siblings, where RespectIgnoreDifferences could make it block a sync.
  const isRespected = subjects.some(({ settings }) => settings.respectsIgnoreDifferences);
  const isShareable = ({ finding, expression }: (typeof wanted)[number]): boolean => {
    if (upsetsSiblings(finding)) return false;
    if (isDefaultOnly(finding) && !isRespected) return true;
    // The next workload in the Application may have no autoscaler, and scaling that by hand must show.
    if (finding.path.at(-1) === 'replicas') return false;
    const users = uses.get(expression) ?? [];
    return (
      users.length >= subjects.length && new Set(users.map(({ subject }) => subject)).size === subjects.length
    );
  };
  const shareable = new Set(
    [...uses].filter(([, [first]]) => first && isShareable(first)).map(([expression]) => expression),
  );
  const isShared =
    new Set(wanted.filter(({ expression }) => shareable.has(expression)).map(({ subject }) => subject)).size >
    1;

  const scopes = groupBy(wanted, ({ subject, expression }) =>
    isShared && shareable.has(expression) ? undefined : subject,
  );
  return [...scopes].flatMap(([only, entries]) => {
    const object = entries[0]?.subject.object;
    if (!object) return [];
    const namespaces = new Set(entries.map(({ subject }) => subject.object.metadata.namespace));
    return {
      group: groupOf(object.apiVersion),
      kind: object.kind,
      ...(only && { name: object.metadata.name }),
      ...(namespaces.size === 1 && object.metadata.namespace && { namespace: object.metadata.namespace }),
      jqPathExpressions: [...new Set(entries.map(({ expression }) => expression))],
    };
  });
}

/** A rule leaves `{}` behind on the live side, which still differs from no map. So the empty map needs a rule too. */
function emptiedMapOf(finding: Finding): Finding[] {
  if (!finding.isInClearedMap || typeof finding.path.at(-1) !== 'string') return [];
  const map = { path: finding.path.slice(0, -1), trail: finding.trail.slice(0, -1) };
  return [{}, null].map((expected) => ({
    ...objectFinding('ServerDefault'),
    ...map,
    verdict: 'default',
    expected,
  }));
}

/** In some volumes Argo CD predicts the divisor, and a rule that took it from the live side would make them differ. */
export function upsetsSiblings({ path }: Finding): boolean {
  return path.at(-1) === 'divisor' && path.includes('volumes');
}

/** The rule hides only a value that means the same as no value, so it is right for any object of the kind. */
function isDefaultOnly(finding: Finding): boolean {
  const { cause, expected } = finding;
  return cause === 'ServerDefault' && !ignoresAnyValue(finding) && isEmpty(expected ?? {});
}

/** `existing` as they are, and then what `added` holds beyond them. */
export function mergeRules(existing: IgnoreRule[], added: IgnoreRule[]): IgnoreRule[] {
  const fresh = added.flatMap((rule) => {
    const known = existing.filter((it) => covers(it, rule)).flatMap((it) => it.jqPathExpressions ?? []);
    const jqPathExpressions = (rule.jqPathExpressions ?? []).filter((it) => !known.includes(it));
    return jqPathExpressions.length > 0 ? { ...rule, jqPathExpressions } : [];
  });
  return [...existing, ...fresh];
}

function covers(wide: IgnoreRule, narrow: IgnoreRule): boolean {
  return (
    (wide.group ?? '') === (narrow.group ?? '') &&
    wide.kind === narrow.kind &&
    (!wide.name || wide.name === narrow.name) &&
    (!wide.namespace || wide.namespace === narrow.namespace)
  );
}

/** Every name and value is written as JSON, which jq reads as a literal. */
function jqPathOf(finding: Finding): string {
  const { trail } = finding;
  const field = (name: string): string =>
    /^[A-Za-z_]\w*$/.test(name) ? `.${name}` : `.[${JSON.stringify(name)}]`;
  const stages = [''];
  for (const { live: step, key } of trail) {
    const before = stages.pop() ?? '';
    // An item without a key is picked by its value where it can be, since an edit of the chart may move it.
    const text =
      typeof step === 'string' ? field(step) : key || !ignoresAnyValue(finding) ? '.[]?' : `.[${step}]?`;
    stages.push(before + (before && text.startsWith('.[') ? text.slice(1) : text));
    const tests = Object.entries(key ?? {}).map(([name, value]) => {
      // A manifest may leave this part of a key to its default.
      const read = name === 'protocol' ? `(${field(name)} // "TCP")` : field(name);
      return `${read} == ${toJson(value)}`;
    });
    if (key) stages.push(`select(${tests.join(' and ')})`, '');
  }
  const values = spellingsOf(finding).map((value) => `. == ${value}`);
  if (!ignoresAnyValue(finding)) stages.push(`select(${values.join(' or ')})`);
  return stages.filter(Boolean).join(' | ');
}

function spellingsOf({ path, expected, live }: Finding): string[] {
  const spellings = [live, expected].filter((value) => value !== undefined).map((value) => toJson(value));
  // Argo CD reads a bare key in a ConfigMap as "".
  const isBareKey = path[0] === 'data' && live === undefined;
  return isBareKey
    ? [...new Set([...spellings, toJson(expected).replace(/null(?=[,}]|$)/g, '""')])]
    : spellings;
}
