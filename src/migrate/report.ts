import { printYaml } from '../manifests/dialect.ts';
import { printable } from '../object/text.ts';
import type { Note, Outcome } from './account.ts';
import type { Migration } from './migrate.ts';

/** In the order in which they are printed, so that what needs doing comes last. */
const HEADINGS: Record<Outcome, string> = {
  carried: 'Carried',
  notNeeded: 'Not needed',
  dropped: 'Dropped',
  leftToYou: 'Left to you',
  unknown: 'Not known',
  blocked: 'Blocked',
};

/** The exposures, under their account as comments. */
export function formatManifests({ exposures, notes }: Migration): string {
  const comments = linesOf(notes).map((line) => `# ${line}`.trimEnd());
  return `${comments.join('\n')}\n${exposures.map(printYaml).join('---\n')}`;
}

export function formatAccount(notes: Note[]): string {
  return `${linesOf(notes).join('\n')}\n`;
}

function linesOf(notes: Note[]): string[] {
  const lines = Object.entries(HEADINGS).flatMap(([outcome, heading]) => {
    const group = notes.filter((note) => note.outcome === outcome);
    const bySource = new Map<string | undefined, string[]>();
    for (const { ingress, subject, text } of group) {
      const entries = bySource.get(ingress) ?? [];
      bySource.set(ingress, entries);
      entries.push(`  ${subject}: ${text}`);
    }
    return [...bySource].flatMap(([ingress, entries]) => [
      ingress === undefined ? `${heading}:` : `${heading}, of Ingress ${ingress}:`,
      ...entries,
    ]);
  });
  // YAML has line breaks beyond the control characters, and one would end the comment.
  return lines.map((line) => printable(line).replace(/[^ -~]/g, '?'));
}
