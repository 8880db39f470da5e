import { printYaml } from '../manifests/dialect.ts';
import { groupBy } from '../object/group.ts';
import { printable } from '../object/text.ts';
import type { Note, Outcome } from './notes.ts';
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

/** The exposures, under their notes as comments. */
export function formatManifests({ exposures, notes }: Migration): string {
  const comments = linesOf(notes).map((line) => `# ${line}`.trimEnd());
  return `${comments.join('\n')}\n${exposures.map(printYaml).join('---\n')}`;
}

/** Only what stops the migration, which the other notes would bury. */
export function formatObstacles({ notes }: Migration): string {
  const obstacles = notes.filter(({ outcome }) => outcome === 'blocked' || outcome === 'unknown');
  return `${linesOf(obstacles).join('\n')}\n`;
}

function linesOf(notes: Note[]): string[] {
  const lines = Object.entries(HEADINGS).flatMap(([outcome, heading]) => {
    const group = notes.filter((note) => note.outcome === outcome);
    // Notes on the whole migration follow those on each Ingress.
    group.sort((one, other) => Number(!one.ingress) - Number(!other.ingress));
    return [...groupBy(group, ({ ingress }) => ingress)].flatMap(([ingress, entries]) => [
      ingress === undefined ? `${heading}:` : `${heading}, of Ingress ${ingress}:`,
      ...entries.map(({ subject, text }) => `  ${subject}: ${text}`),
    ]);
  });
  // YAML has line breaks beyond the control characters, and one would end the comment.
  return lines.map((line) => printable(line).replace(/[^ -~]/g, '?'));
}
