import { toJson } from '../object/json.ts';
import { printable } from '../object/text.ts';
import type { Result } from './judge/judge.ts';
import type { Verdict } from './judge/verdict.ts';
import type { Unchecked } from './target.ts';

export interface Report {
  results: Result[];
  unchecked: Unchecked[];
}

type Paint = (style: 'green' | 'yellow' | 'red' | 'dim' | 'bold', text: string) => string;

const MARKS = {
  pass: ['green', 'ok  '],
  skip: ['dim', 'skip'],
  warn: ['yellow', 'WARN'],
  fail: ['red', 'FAIL'],
} as const satisfies Record<Verdict['result'], unknown>;

export function summaryOf({ results, unchecked }: Report): Record<'passed' | 'failed' | 'errors', number> {
  const passed = results.filter(isWorking).length;
  const count = (wanted: Unchecked['result']): number =>
    unchecked.filter(({ result }) => result === wanted).length;
  return { passed, failed: results.length - passed + count('fail'), errors: count('error') };
}

/** A run that tried nothing must not pass. */
export function exitCodeOf(report: Report): number {
  const { passed, failed, errors } = summaryOf(report);
  return errors > 0 || passed + failed === 0 ? 2 : Number(failed > 0);
}

function isWorking({ verdicts }: Result): boolean {
  return verdicts.every(({ result }) => result !== 'fail');
}

export function jsonReport(report: Report): string {
  const targets = report.results.map((result) => ({
    url: urlOf(result),
    parent: result.target.hints.parent,
    endpoint: result.target.endpoint,
    result: isWorking(result) ? 'pass' : 'fail',
    checks: result.verdicts,
    login: result.login,
  }));
  return `${toJson({ summary: summaryOf(report), targets, unchecked: report.unchecked }, 2)}\n`;
}

export function textReport(report: Report, paint: Paint): string {
  const blocks = [
    ...report.results.map((result) => resultLines(result, paint)),
    ...report.unchecked.map(({ parent, result, cause }) => [
      paint('bold', printable(nameOf(parent))),
      `  ${paint(result === 'skip' ? 'dim' : 'red', 'no URL to try')}: ${printable(cause)}`,
    ]),
  ];
  const { passed, failed, errors } = summaryOf(report);
  const summary = `${passed} working, ${failed} failing${errors > 0 ? `, ${errors} not checked` : ''}.`;
  const logins = new Set(report.results.flatMap(({ login }) => (login ? [`  ${printable(login)}`] : [])));
  const invitation = failed > 0 ? 'You can still log in with:' : 'Log in with:';
  blocks.push(logins.size > 0 ? [`${summary} ${invitation}`, ...logins] : [summary]);
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

/** One fault usually fails several checks, so each cause is given once, after them. */
function resultLines(result: Result, paint: Paint): string[] {
  const { parent } = result.target.hints;
  const lines = [paint('bold', printable(urlOf(result) + (parent ? `  (${nameOf(parent)})` : '')))];
  const causes = new Map<string, { checks: Set<string>; cure: string }>();
  for (const { check, result: outcome, seen, cause, cure } of result.verdicts) {
    const [style, mark] = MARKS[outcome];
    lines.push(`  ${paint(style, mark)}  ${check.padEnd(12)}  ${printable(seen)}`);
    if (cause && cure) causes.set(cause, { checks: new Set(causes.get(cause)?.checks).add(check), cure });
  }
  for (const [cause, { checks, cure }] of causes) {
    lines.push('', `  ${[...checks].join(', ')}`);
    lines.push(`    Likely cause: ${printable(cause)}`, `    Cure: ${printable(cure)}`);
  }
  return lines;
}

function urlOf({ target: { url } }: Result): string {
  return url.pathname === '/' ? url.origin : url.href;
}

function nameOf({ kind, namespace, name }: Unchecked['parent']): string {
  return `${kind} ${namespace}/${name}`;
}
