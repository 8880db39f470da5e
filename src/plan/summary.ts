import type { Difference } from '../drift/compare.ts';
import { formatPath } from '../object/path.ts';
import { quote } from '../object/text.ts';
import { isOperator, wasHeld } from './managers.ts';
import { nameOf, type Write } from './steps.ts';

export interface Change {
  field: string;
  from: string;
  to: string;
  changedBy?: string;
}

/** Why a write is made. `edit`: the parent asks for something new. `repair`: someone else changed the child. */
export type WriteCause = 'edit' | 'repair' | 'adoption' | 'withdrawal';

/** A write in words, for its Event, its log line and its metric. */
export interface WriteSummary {
  cause: WriteCause;
  reason: 'Created' | 'Updated' | 'Adopted' | 'DriftRepaired' | 'Deleted';
  kind: string;
  message: string;
  changes: Change[];
}

/** The API server records who set a field, but not who removed one. */
export const UNRECORDED_WRITER = 'an unrecorded writer';

/** `wasAsAsked` says that the child has been just what the parent asks for now, so a difference is someone else's doing. */
export function summarize(step: Write, wasAsAsked: boolean): WriteSummary {
  const child = nameOf(step.child);
  const summary = (
    cause: WriteCause,
    reason: WriteSummary['reason'],
    message: string,
    changes: Change[] = [],
  ): WriteSummary => ({
    cause,
    reason,
    kind: step.child.type.kind,
    message,
    changes,
  });
  switch (step.action) {
    case 'delete':
      return summary('withdrawal', 'Deleted', `Deleted ${child}, ${step.why}`);
    case 'narrow': {
      const addresses = new Set(step.withdrawn.map(({ host, path }) => host + (path || '/')));
      return summary('withdrawal', 'Updated', `Updated ${child}: withdrew ${[...addresses].join(', ')}`);
    }
    case 'create':
      return wasAsAsked
        ? summary('repair', 'DriftRepaired', `Created ${child} again, after it was deleted`)
        : summary('edit', 'Created', `Created ${child}`);
    case 'patch': {
      if (step.drift.length === 0) {
        return summary('adoption', 'Adopted', `Adopted the fields of ${child}, and changed no value`);
      }
      const changes = step.drift.map((difference) => changeOf(difference, wasAsAsked));
      const list = changes
        .map(
          ({ field, from, to, changedBy }) =>
            `${field} from ${from} to ${to}${changedBy ? ` (changed by ${changedBy})` : ''}`,
        )
        .join('; ');
      if (step.adopts) return summary('adoption', 'Adopted', `Adopted ${child}: ${list}`, changes);
      if (changes.some(({ changedBy }) => changedBy)) {
        return summary('repair', 'DriftRepaired', `Repaired ${child}: ${list}`, changes);
      }
      return summary('edit', 'Updated', `Updated ${child}: ${list}`, changes);
    }
  }
}

function changeOf({ path, expected, live, manager }: Difference, wasAsAsked: boolean): Change {
  const other = isOperator(manager) ? undefined : manager;
  // A held value is dropped because the hold has ended, and not because anyone changed it.
  const isUndone = wasAsAsked && !wasHeld(manager, { path, live });
  const changedBy = other ?? (isUndone ? UNRECORDED_WRITER : undefined);
  return { field: formatPath(path), from: quote(live), to: quote(expected), changedBy };
}
