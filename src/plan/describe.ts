import { FIELD_MANAGER } from '../api/names.ts';
import type { Difference } from '../drift/compare.ts';
import { formatPath } from '../object/path.ts';
import { quote } from '../object/text.ts';
import { nameOf, type Step } from './plan.ts';

export type Write = Extract<Step, { action: 'create' | 'patch' | 'delete' }>;

export interface Change {
  field: string;
  from: string;
  to: string;
  changedBy?: string;
}

export interface Account {
  reason: 'Created' | 'Updated' | 'Adopted' | 'DriftRepaired' | 'Deleted';
  message: string;
  changes: Change[];
}

/** The API server records who set a field, but not who removed one. */
export const UNRECORDED_WRITER = 'an unrecorded writer';

/**
 * A write in words, for its Event and its log line.
 * `isRepair` says that the parent asked for the very same child before, so someone else made the difference.
 */
export function describeWrite(step: Write, isRepair: boolean): Account {
  const child = nameOf(step.child);
  if (step.action === 'delete') {
    return { reason: 'Deleted', message: `Deleted ${child}, which is no longer wanted`, changes: [] };
  }
  if (step.action === 'create') {
    if (!isRepair) return { reason: 'Created', message: `Created ${child}`, changes: [] };
    return { reason: 'DriftRepaired', message: `Created ${child} again, after it was deleted`, changes: [] };
  }

  const changes = step.drift.map((difference) => changeOf(difference, isRepair));
  const list = changes.map(
    ({ field, from, to, changedBy }) =>
      `${field} from ${from} to ${to}${changedBy ? ` (changed by ${changedBy})` : ''}`,
  );
  const isTampered = changes.some(({ changedBy }) => changedBy);
  const verb = step.adopts ? 'Adopted' : isTampered ? 'Repaired' : 'Updated';
  return {
    reason: verb === 'Repaired' ? 'DriftRepaired' : verb,
    message: `${verb} ${child}: ${list.join('; ')}`,
    changes,
  };
}

function changeOf({ path, expected, live, manager }: Difference, isRepair: boolean): Change {
  const other = manager === FIELD_MANAGER ? undefined : manager;
  const changedBy = other ?? (isRepair ? UNRECORDED_WRITER : undefined);
  return { field: formatPath(path), from: quote(live), to: quote(expected), changedBy };
}
