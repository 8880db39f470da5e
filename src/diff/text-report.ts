import { curesOf, describeCause, describeCure } from '../diagnose/cures.ts';
import { contrast } from '../diagnose/describe.ts';
import type { Finding, Strategy } from '../diagnose/finding.ts';
import { formatTrail } from '../drift/compare.ts';
import { groupBy } from '../object/group.ts';
import { formatPath } from '../object/path.ts';
import { printable } from '../object/text.ts';
import { type Inspection, isFixable, needsFix } from './inspect.ts';
import { nameOf, summaryOf } from './summary.ts';

export type Paint = (style: 'red' | 'yellow' | 'green' | 'cyan' | 'bold' | 'dim', text: string) => string;

const STRATEGY_NAMES: Record<Strategy, string> = {
  ClientSide: 'its default diff',
  ServerSideApply: 'ServerSideApply=true',
  ServerSideDiff: 'ServerSideDiff=true',
};

const isDrift = ({ verdict }: Finding): boolean => verdict === 'drift';
const isHarmless = (finding: Finding): boolean =>
  !isDrift(finding) && finding.outOfSyncUnder.length === 0 && !finding.isUnconfirmed;

/** The strategies under which a difference that is not drift shows as OutOfSync, in words. */
function strategiesOf(finding: Finding): string {
  return isDrift(finding) ? '' : finding.outOfSyncUnder.map((it) => STRATEGY_NAMES[it]).join(' or ');
}

export function textReport(inspections: Inspection[], showsAll: boolean, paint: Paint): string {
  const section = (title: string, linesOf: (inspection: Inspection) => string[]): string[] => {
    const body = inspections.flatMap((inspection) => {
      const lines = linesOf(inspection);
      return lines.length > 0
        ? [`  ${paint('bold', printable(nameOf(inspection)))}`, ...lines.map((line) => `    ${line}`)]
        : [];
    });
    return body.length > 0 ? [title, ...body, ''] : [];
  };
  const picking = (pick: (finding: Finding) => boolean) => (inspection: Inspection) =>
    inspection.findings.filter(pick).flatMap((finding) => describe(finding, paint));
  const reasonIf = (wanted: Inspection['status']) => (inspection: Inspection) =>
    inspection.status === wanted ? [printable(inspection.reason ?? '')] : [];
  const strategies = new Set(
    inspections.flatMap(({ findings }) => findings.map(strategiesOf)).filter(Boolean),
  );

  return [
    ...section(paint('red', 'Drift'), picking(isDrift)),
    ...section(paint('red', 'Errors'), reasonIf('Error')),
    ...[...strategies].flatMap((under) =>
      section(
        paint('yellow', `Not drift, but OutOfSync in Argo CD under ${under}`),
        picking((finding) => strategiesOf(finding) === under),
      ),
    ),
    ...section(
      paint('yellow', 'Probably not drift'),
      picking((finding) => !isDrift(finding) && !strategiesOf(finding) && !isHarmless(finding)),
    ),
    ...(showsAll
      ? [
          ...section(
            paint('cyan', 'Other server defaults'),
            picking((it) => isHarmless(it) && it.verdict === 'default'),
          ),
          ...section(
            paint('cyan', 'Foreign: set by controllers and tools'),
            picking((it) => isHarmless(it) && it.verdict === 'foreign'),
          ),
          ...section(paint('cyan', 'Skipped'), reasonIf('Skipped')),
        ]
      : []),
    ...cures(inspections, paint),
    ...closing(inspections, showsAll, paint),
    '',
  ].join('\n');
}

function describe(finding: Finding, paint: Paint): string[] {
  const { trail, cause, detail, nearest, manager, verdict, isReorder, isUnconfirmed } = finding;
  const label = `${cause}${isUnconfirmed ? ' (unconfirmed)' : ''}`;
  if (trail.length === 0) return [`${printable(detail ?? '')}: ${label}`];
  const [from, to] = contrast(finding);
  const writer = manager && verdict !== 'default' ? paint('dim', `  (by ${printable(manager)})`) : '';
  const hasValues = finding.expected !== undefined || finding.live !== undefined;
  return [
    `${printable(formatTrail(trail))}${isReorder ? ' is in another order' : ''}: ${label}`,
    ...(hasValues ? [`  manifest ${from}, live ${to}${writer}`] : []),
    ...(detail ? [`  ${printable(detail)}`] : []),
    ...(nearest ? [`  did you mean ${printable(formatPath(nearest))}?`] : []),
  ];
}

/** Each cause once, with its cures, best first. */
function cures(inspections: Inspection[], paint: Paint): string[] {
  const blocks = inspections.flatMap(({ manifest, findings, settings }) =>
    findings
      .filter((finding) => isDrift(finding) || finding.outOfSyncUnder.length > 0)
      .map((finding) => {
        // The nearest field has been named beside each finding.
        const steps = curesOf(manifest.object, { ...finding, nearest: undefined }, settings).map(
          describeCure,
        );
        const lines = steps.map((step, index) => `    ${index === 0 ? 'Cure:' : '  or:'} ${step}`);
        return [`  ${paint('bold', finding.cause)}: ${describeCause(finding.cause)}`, ...lines].join('\n');
      }),
  );
  return blocks.length > 0 ? ['Causes', ...[...new Set(blocks)].sort(), ''] : [];
}

function closing(inspections: Inspection[], showsAll: boolean, paint: Paint): string[] {
  const { objects, drift, errors } = summaryOf(inspections);
  const findings = inspections.flatMap((inspection) => inspection.findings);
  const drifted = inspections.filter(({ status }) => status === 'Drifted' || status === 'Missing').length;
  const [fixable, harmless] = [findings.filter(isFixable).length, findings.filter(isHarmless).length];
  const checked = count(objects - errors, 'object');
  return [
    ...(drift > 0 ? [paint('red', `Drift in ${drifted} of ${checked}.`)] : []),
    ...(drift === 0 && errors < objects
      ? [paint(errors > 0 ? 'yellow' : 'green', `No drift in ${checked}.`)]
      : []),
    ...(errors > 0 ? [paint('red', `${count(errors, 'object')} could not be checked.`)] : []),
    ...caveats(inspections).map((line) => paint('yellow', printable(line))),
    ...(fixable > 0
      ? [`-o manifests or -o ignore-differences prints a fix for ${count(fixable, 'difference')}.`]
      : []),
    ...(harmless > 0 && !showsAll
      ? [paint('dim', `--all shows ${count(harmless, 'more harmless difference')}.`)]
      : []),
  ];
}

/** A fix shows no verdicts, so whatever it leaves alone goes to standard error. */
export function warningsBesideFix(inspection: Inspection): string[] {
  const { status, reason = '', findings } = inspection;
  const name = nameOf(inspection);
  if (status === 'Error') return [`${name} could not be checked: ${reason}`];
  const causes = new Set(findings.filter((it) => isDrift(it) && !needsFix(it)).map(({ cause }) => cause));
  return [
    ...(causes.size > 0
      ? [`${name} has real drift (${[...causes].join(', ')}), which this fix does not hide`]
      : []),
    ...(findings.some((it) => needsFix(it) && it.isUnconfirmed)
      ? [`${name} has unconfirmed differences, which this fix leaves alone`]
      : []),
  ];
}

/** Each caveat once, with the first object that it is about. */
export function caveats(inspections: Inspection[]): string[] {
  const groups = groupBy(inspections, ({ caveat }) => caveat);
  return [...groups].flatMap(([caveat, [first, ...others]]) =>
    caveat && first
      ? `${nameOf(first)}${others.length > 0 ? ` and ${others.length} more` : ''}: ${caveat}.`
      : [],
  );
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
