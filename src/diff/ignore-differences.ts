import { type Cure, curesOf, describeCure } from '../diagnose/cures.ts';
import { ignoreRules } from '../diagnose/ignore-rules.ts';
import { formatTrail } from '../drift/compare.ts';
import { printYaml } from '../manifests/dialect.ts';
import { printable } from '../object/text.ts';
import { type Inspection, isFixable } from './inspect.ts';
import { nameOf } from './summary.ts';

const SERVER_SIDE_DIFF = [
  'Try this first: on an Application with ServerSideApply=true, the annotation',
  '  argocd.argoproj.io/compare-options: ServerSideDiff=true',
  'clears server defaults and admission rewrites with no rule.',
];
const RISK = [
  'Do not use these rules on an Application with RespectIgnoreDifferences=true. There each sync reports success,',
  'and applies no later change to the ignored field or, in a custom resource, to the whole list around it.',
  'The Application of these objects could not be read:',
];

/** An Application's `ignoreDifferences`. Warnings are YAML comments, so they stay with it in a file. */
export function ignoreDifferences(inspections: Inspection[]): string {
  const subjects = inspections
    .filter(({ status }) => status !== 'Skipped')
    .map((inspection) => {
      const { manifest, namespace, findings, settings } = inspection;
      const object = { ...manifest.object, metadata: { ...manifest.object.metadata, namespace } };
      return { name: nameOf(inspection), object, findings: findings.filter(isFixable), settings };
    });
  const cases = subjects.flatMap(({ name, object, findings, settings }) =>
    findings.map((finding) => ({ name, finding, cures: curesOf(object, finding, settings) })),
  );
  const having = (test: (cure: Cure) => boolean): typeof cases =>
    cases.filter(({ cures }) => cures.some(test));
  const risky = new Set(
    having((cure) => cure.type === 'IgnoreDifference' && cure.isRisky).map(({ name }) => `  ${name}`),
  );
  const withheld = cases
    .filter(({ cures }) => !cures.some(({ type }) => type === 'IgnoreDifference'))
    .map(({ name, finding, cures }) => {
      const why = finding.isRedacted
        ? 'it would spell out a confidential value'
        : 'under RespectIgnoreDifferences=true it would block later changes';
      const instead = cures[0] ? ` Instead, ${describeCure(cures[0])}.` : '';
      return `No rule for ${name} ${formatTrail(finding.trail)}: ${why}.${instead}`;
    });
  const comments = [
    ...(having(({ type }) => type === 'ServerSideDiff').length > 0 ? SERVER_SIDE_DIFF : []),
    ...(risky.size > 0 ? [...RISK, ...risky] : []),
    ...withheld,
  ];
  return (
    comments.map((line) => `# ${printable(line)}\n`).join('') +
    printYaml({ ignoreDifferences: ignoreRules(subjects) })
  );
}
