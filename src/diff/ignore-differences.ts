import { printYaml } from '../manifests/dialect.ts';
import { groupOf } from '../object/types.ts';
import type { Finding, Inspection } from './inspect.ts';

/** The `ignoreDifferences` of an Application that hide these very defaults, on these very objects. */
export function ignoreDifferences(inspections: Inspection[]): string {
  const rules = inspections.flatMap(({ manifest: { object }, namespace, findings }) => {
    const jqPathExpressions = [...new Set(findings.filter(({ isOutOfSync }) => isOutOfSync).map(jqPathOf))];
    if (jqPathExpressions.length === 0) return [];
    return {
      group: groupOf(object.apiVersion),
      kind: object.kind,
      name: object.metadata.name,
      namespace,
      jqPathExpressions,
    };
  });
  return printYaml({ ignoreDifferences: rules });
}

/** Every name and value is written as JSON, which jq reads as a literal. */
function jqPathOf({ trail, expected, live }: Finding): string {
  const field = (name: string): string =>
    /^[A-Za-z_]\w*$/.test(name) ? `.${name}` : `.[${JSON.stringify(name)}]`;
  const steps = trail.map(({ live: step, key }) => {
    if (typeof step === 'string') return field(step);
    // An item without a key is not picked by position, which the next edit of the chart could change.
    const tests = Object.entries(key ?? {}).map(
      ([name, value]) => `${field(name)} == ${JSON.stringify(value ?? null)}`,
    );
    return key ? `[]? | select(${tests.join(' and ')}) | ` : '[]?';
  });
  const spellings = [live, expected]
    .filter((value) => value !== undefined)
    .map((value) => `. == ${JSON.stringify(value)}`);
  const path = steps
    .map((step, index) =>
      step.startsWith('.[') && index > 0 && !steps[index - 1]?.endsWith(' ') ? step.slice(1) : step,
    )
    .join('');
  return `${path.replace(/ \| $/, '')} | select(${spellings.join(' or ')})`;
}
