// The report for people. It leads with each cause and its cure, and then shows the evidence.
import { describeCause } from '../diagnose/cures.ts';
import { contrast } from '../diagnose/describe.ts';
import { formatTrail } from '../drift/compare.ts';
import { printYaml } from '../manifests/dialect.ts';
import { groupBy } from '../object/group.ts';
import { printable } from '../object/text.ts';
import type { Owner } from './application.ts';
import type { ResourceKey } from './argocd/types.ts';
import { type Advice, bySeverity, type Explanation, nameOf, type Reason } from './explanation.ts';
import { type Group, groupsOf, summaryOf } from './fleet.ts';
import type { InstanceSetting } from './instance-settings.ts';

type Style = 'red' | 'yellow' | 'green' | 'bold' | 'dim';
export type Paint = (style: Style, text: string) => string;

interface Line {
  depth: number;
  text: string;
  style?: Style;
}

interface Entry {
  resource: ResourceKey;
  reason: Reason;
}

/** Of objects, fields or Applications in one list. */
const MAX_LISTED = 10;
const BLANK: Line = { depth: 0, text: '' };

const DOUBTS: Partial<Record<Reason['cause'], string>> = {
  ServerDefault:
    'an edit by hand would look the same, and so would an old value in a restored cluster; argocd-ingress diff can tell',
  UnstableRender: 'a webhook that rewrites the value would look the same; render the source twice to tell',
  AdmissionRewrite:
    'an unstable render would look the same, and so would a restored or replaced cluster; sync first, and see whether it stays',
  DiscardedField: 'a removal by hand would look the same; sync, and see whether the field comes back',
  ManualEdit: 'a removal leaves no record of who made it',
};

export function applicationsReport(applications: Explanation[], paint: Paint): string {
  return print(
    applications.flatMap((it, index) => [...(index > 0 ? [BLANK] : []), ...applicationLines(it)]),
    paint,
  );
}

export function fleetReport(fleet: Explanation[], paint: Paint): string {
  const groups = groupsOf(fleet);
  // Several groups may share one setting, which is then printed once.
  const settings = new Map(groups.flatMap((group) => group.settings).map((it) => [JSON.stringify(it), it]));
  const numberOf = (setting: InstanceSetting): number =>
    [...settings.keys()].indexOf(JSON.stringify(setting)) + 1;
  const { applications, synced, outOfSync, errors } = summaryOf(fleet);
  const drifted = fleet.filter(({ objects }) => objects.some(({ missed }) => missed.length > 0));
  const unchecked = fleet.filter(({ status }) => status === 'Error');
  return print(
    [
      ...groups.flatMap((group) => [...groupLines(group, group.settings.map(numberOf)), BLANK]),
      ...[...settings.values()].flatMap((setting, index) => [...settingLines(setting, index + 1), BLANK]),
      ...(drifted.length > 0
        ? [
            line(0, `${count(drifted.length)}: drift that Argo CD does not show`, 'yellow'),
            line(1, listOf(drifted.map(nameOf))),
            BLANK,
          ]
        : []),
      ...unchecked.flatMap((application) => [...applicationLines(application), BLANK]),
      line(
        0,
        `${count(applications)}: ${synced} Synced, ${outOfSync} OutOfSync${errors > 0 ? `, ${errors} could not be checked` : ''}.`,
        'bold',
      ),
      ...(outOfSync + drifted.length > 0
        ? [line(0, 'Name an Application to see its fields and to get its patch.', 'dim')]
        : []),
    ],
    paint,
  );
}

/** Every line passes through here, so no text from Argo CD can forge a line or steer the terminal. */
function print(lines: Line[], paint: Paint): string {
  return lines
    .map(
      ({ depth, text, style }) =>
        `${'  '.repeat(depth)}${style ? paint(style, printable(text)) : printable(text)}\n`,
    )
    .join('');
}

function line(depth: number, text: string, style?: Style): Line {
  return { depth, text, style };
}

function applicationLines(application: Explanation): Line[] {
  const { status, error = '', objects, notes, strategy = '', cluster } = application;
  const name = nameOf(application);
  if (status === 'Error') {
    return [line(0, `${name} could not be checked`, 'red'), ...error.split('\n').map((it) => line(1, it))];
  }

  const entries = objects.flatMap(({ resource, reasons }) => reasons.map((reason) => ({ resource, reason })));
  const missed = objects.flatMap(({ resource, missed: findings }) =>
    findings.map((reason) => ({ resource, reason })),
  );
  const sections = groupBy(
    entries.sort((one, other) => bySeverity(one.reason, other.reason)),
    ({ reason: { cause, cures, isUnconfirmed } }) => JSON.stringify([cause, cures, isUnconfirmed]),
  );
  return [
    status === 'Synced'
      ? line(0, `${name} is Synced`, 'green')
      : line(
          0,
          `${name} is OutOfSync (diff strategy: ${strategy}${cluster ? `; cluster: ${cluster}` : ''})`,
          'red',
        ),
    ...[...sections.values()].flatMap((entries) => [
      BLANK,
      ...causeLines(entries),
      ...evidenceLines(entries),
    ]),
    ...(missed.length > 0
      ? [BLANK, line(1, 'Drift that Argo CD does not show', 'yellow'), ...evidenceLines(missed, true)]
      : []),
    ...paragraph(notes),
    ...paragraph(patchAdvice(application, entries)),
  ];
}

function paragraph(texts: string[]): Line[] {
  return texts.length > 0 ? [BLANK, ...texts.map((text) => line(1, text))] : [];
}

function meaningOf(cause: Reason['cause']): string {
  return cause === 'Unknown' ? 'no known cause accounts for it' : describeCause(cause);
}

function causeLines([first]: Entry[]): Line[] {
  if (!first) return [];
  const { cause, cures = [], isUnconfirmed, patchedBy } = first.reason;
  const doubt = DOUBTS[cause] ?? 'what the last sync applied is not known; sync, and ask again';
  return [
    line(1, `${cause}: ${meaningOf(cause)}`, 'yellow'),
    ...cureLines(cures, patchedBy),
    ...(isUnconfirmed ? [line(1, `Unconfirmed: ${doubt}`)] : []),
  ];
}

function cureLines(cures: Advice[], patchedBy?: string): Line[] {
  return cures.map(({ type, text }, index) =>
    line(1, `${index === 0 ? 'Cure' : '  or'}: ${text}${type === patchedBy ? ' (-o patch)' : ''}`),
  );
}

function evidenceLines(entries: Entry[], namesCause = false): Line[] {
  return capped([...groupBy(entries, ({ resource }) => resource)], 2, ([resource, ofObject]) => [
    line(2, `${resource.kind} ${nameOf(resource)}`, 'bold'),
    ...capped(ofObject, 3, ({ reason }) => fieldLines(reason, namesCause)),
  ]);
}

/** The lines of the first few items, and one at `depth` that counts the rest. */
function capped<Item>(items: Item[], depth: number, linesOf: (item: Item) => Line[]): Line[] {
  const rest = items.length - MAX_LISTED;
  const lines = items.slice(0, MAX_LISTED).flatMap(linesOf);
  return rest > 0 ? [...lines, line(depth, `and ${rest} more, which -o json lists`, 'dim')] : lines;
}

function fieldLines(reason: Reason, namesCause: boolean): Line[] {
  const { trail, expected, live, manager, cause, detail, isReorder } = reason;
  if (trail.length === 0) return detail ? [line(3, detail)] : [];
  const [from, to] = contrast(reason);
  const writer = manager ? `  (by ${manager})` : '';
  return [
    line(
      3,
      formatTrail(trail) + (isReorder ? ' is in another order' : '') + (namesCause ? `: ${cause}` : ''),
    ),
    ...(expected === undefined && live === undefined
      ? []
      : [line(4, `manifest ${from}, live ${to}${writer}`)]),
    ...(detail ? [line(4, detail)] : []),
  ];
}

function patchAdvice({ patch, owner }: Explanation, entries: Entry[]): string[] {
  if (Object.keys(patch).length === 0) return [];
  const extent = entries.every(({ reason }) => reason.patchedBy)
    ? 'all of this'
    : 'the causes marked above, and hides no other';
  const isSure = entries.every(({ reason }) => !reason.patchedBy || !reason.isUnconfirmed);
  return [
    `-o patch prints a patch for the Application that ${isSure ? 'cures' : 'may cure'} ${extent}.`,
    ...(owner ? [whereItBelongs(owner)] : []),
  ];
}

export function whereItBelongs({ kind, name }: Owner): string {
  return kind === 'ApplicationSet'
    ? `The ApplicationSet ${name} owns this Application and would undo a patch, so make the change in its template.`
    : `The Application ${name} deploys this Application, so make the change in the manifest that its source holds.`;
}

function groupLines({ cause, kinds, applications, cures }: Group, settings: number[]): Line[] {
  const cured = settings.length > 0 ? `; one setting cures ${applications.length > 1 ? 'them' : 'it'}` : '';
  return [
    line(0, `${count(applications.length)}: ${cause} in ${listOf(kinds)}${cured}`, 'yellow'),
    line(1, `Cause: ${meaningOf(cause)}`),
    ...cureLines([
      ...cures,
      ...settings.map((number) => ({ type: 'Setting', text: `setting ${number} below, for all at once` })),
    ]),
    line(1, listOf(applications), 'dim'),
  ];
}

function settingLines({ configMap, data, argoCD, caution }: InstanceSetting, number: number): Line[] {
  const yaml = (value: object): Line[] =>
    printYaml(value)
      .trimEnd()
      .split('\n')
      .map((text) => line(2, text));
  return [
    line(0, `Setting ${number}`, 'bold'),
    line(1, caution),
    line(1, `In the ConfigMap ${configMap}:`),
    ...yaml(data),
    line(1, 'Or, under argocd-operator, in the ArgoCD resource:'),
    ...yaml(argoCD),
  ];
}

function listOf(names: string[]): string {
  const rest = names.length - MAX_LISTED;
  return names.slice(0, MAX_LISTED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

function count(applications: number): string {
  return `${applications} Application${applications === 1 ? '' : 's'}`;
}
