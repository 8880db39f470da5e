import { formatTrail, type Verdict } from '../drift/compare.ts';
import { printable, quote } from '../object/text.ts';
import type { Finding, Inspection } from './inspect.ts';
import { HIDDEN } from './secrets.ts';

export type Paint = (style: 'red' | 'yellow' | 'green' | 'cyan' | 'bold' | 'dim', text: string) => string;

export function nameOf({ manifest: { object }, namespace }: Inspection): string {
  return `${object.kind} ${[namespace, object.metadata.name].filter(Boolean).join('/')}`;
}

export function summaryOf(
  inspections: Inspection[],
): Record<'objects' | 'drift' | 'default' | 'outOfSync' | 'foreign' | 'errors', number> {
  const findings = inspections.flatMap((inspection) => inspection.findings);
  const withVerdict = (wanted: Verdict): number =>
    findings.filter(({ verdict }) => verdict === wanted).length;
  const withStatus = (wanted: Inspection['status']): number =>
    inspections.filter(({ status }) => status === wanted).length;
  return {
    objects: inspections.length,
    drift: withVerdict('drift') + withStatus('Missing'),
    default: withVerdict('default'),
    outOfSync: findings.filter(({ isOutOfSync }) => isOutOfSync).length,
    foreign: withVerdict('foreign'),
    errors: withStatus('Error'),
  };
}

export function jsonReport(inspections: Inspection[]): string {
  const objects = inspections.map(
    ({ manifest: { object, document }, namespace, status, reason, findings }) => ({
      apiVersion: object.apiVersion,
      kind: object.kind,
      namespace,
      name: object.metadata.name,
      source: `${document.file}:${document.line}`,
      status,
      reason,
      differences: findings.map(({ verdict, trail, expected, live, manager, isOutOfSync }) => ({
        verdict,
        path: formatTrail(trail),
        expected: expected ?? null,
        live: live ?? null,
        manager: manager ?? null,
        outOfSync: isOutOfSync,
      })),
    }),
  );
  return `${JSON.stringify({ summary: summaryOf(inspections), objects }, null, 2)}\n`;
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
    inspection.status === wanted ? [printable(inspection.reason ?? 'missing from the cluster')] : [];

  return [
    ...section(paint('red', 'Drift'), (it) => [
      ...reasonIf('Missing')(it),
      ...picking(({ verdict }) => verdict === 'drift')(it),
    ]),
    ...section(paint('red', 'Errors'), reasonIf('Error')),
    ...section(
      paint('yellow', 'Server defaults that Argo CD shows as OutOfSync'),
      picking(({ isOutOfSync }) => isOutOfSync),
    ),
    ...(showsAll
      ? [
          ...section(
            paint('cyan', 'Other server defaults'),
            picking(({ verdict, isOutOfSync }) => verdict === 'default' && !isOutOfSync),
          ),
          ...section(
            paint('cyan', 'Foreign: set by controllers and tools'),
            picking(({ verdict }) => verdict === 'foreign'),
          ),
          ...section(paint('cyan', 'Skipped'), reasonIf('Skipped')),
        ]
      : []),
    ...closing(inspections, showsAll, paint),
    '',
  ].join('\n');
}

function describe({ trail, expected, live, manager, verdict, isReorder }: Finding, paint: Paint): string[] {
  const [from, to] = contrast(expected, live);
  const writer = manager && verdict !== 'default' ? paint('dim', `  (by ${printable(manager)})`) : '';
  return [
    printable(formatTrail(trail)) + (isReorder ? ' is in another order' : ''),
    `  manifest ${printable(from)}, live ${printable(to)}${writer}`,
  ];
}

/** Two long texts are shown from just before the place where they part. */
function contrast(expected: unknown, live: unknown): [string, string] {
  const show = (value: unknown): string => (value === HIDDEN ? HIDDEN : quote(value));
  if (typeof expected !== 'string' || typeof live !== 'string') return [show(expected), show(live)];
  let shared = 0;
  while (shared < expected.length && expected[shared] === live[shared]) shared++;
  if (shared < 100) return [show(expected), show(live)];
  return [`...${show(expected.slice(shared - 40))}`, `...${show(live.slice(shared - 40))}`];
}

function closing(inspections: Inspection[], showsAll: boolean, paint: Paint): string[] {
  const { objects, drift, outOfSync, errors, ...others } = summaryOf(inspections);
  const drifted = inspections.filter(({ status }) => status === 'Drifted' || status === 'Missing').length;
  const harmless = others.default - outOfSync + others.foreign;
  const checked = count(objects - errors, 'object');
  return [
    drift > 0
      ? paint('red', `Drift in ${drifted} of ${checked}.`)
      : paint(errors > 0 ? 'yellow' : 'green', `No drift in ${checked}.`),
    ...(errors > 0 ? [paint('red', `${count(errors, 'object')} could not be checked.`)] : []),
    ...(outOfSync > 0
      ? [`To quiet Argo CD about ${count(outOfSync, 'default')}, use -o manifests or -o ignore-differences.`]
      : []),
    ...(harmless > 0 && !showsAll
      ? [paint('dim', `--all shows ${count(harmless, 'harmless difference')} more.`)]
      : []),
  ];
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
