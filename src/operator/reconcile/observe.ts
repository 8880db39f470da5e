// Finds children: in the cache where that can be trusted, and otherwise on the server.
import { messageOf } from '../../object/text.ts';
import { isControlledBy, type KubeObject } from '../../object/types.ts';
import { type ChildId, idOf, isSameChild, nameOf } from '../../plan/steps.ts';
import { conditionOf } from '../report/conditions.ts';
import type { Pass, StepResult } from './pass.ts';
import { recordFailure } from './execute.ts';
import { responseToFault } from './write-failures.ts';

export interface Observation {
  live: KubeObject | undefined;
  /** Children are watched by label, so a change to an object without it wakes nobody. */
  isWatched: boolean;
}

export async function observe(child: ChildId, { parent, ledger, children }: Pass): Promise<Observation> {
  const { exists, isCacheInDoubt } = ledger.stateOf(child);
  let live = children.cached(child, parent);
  // An earlier process may have found the name taken. Looking first spares a create that is bound to fail.
  const mayBeUnwatched = exists ?? conditionOf(parent, 'Synced')?.status === 'False';
  if (isCacheInDoubt || (!live && mayBeUnwatched)) live = await children.fetch(child, parent);
  ledger.record(child, { type: 'observed', exists: live !== undefined });
  return { live, isWatched: children.cached(child, parent) !== undefined };
}

/** The parent's unwanted children. One that was seen earlier and is not in the cache may have only lost its label. */
export async function observeUnwanted(
  controlled: KubeObject[],
  isUnwanted: (child: ChildId) => boolean,
  pass: Pass,
): Promise<KubeObject[]> {
  const { parent, ledger, view } = pass;
  const cached = controlled.map(idOf);
  const remembered = ledger.existing.filter(
    (child) => !cached.some((other) => isSameChild(child, other)) && !view.problemWith(child.type),
  );
  const found = await Promise.all(
    [...cached, ...remembered].filter(isUnwanted).map(async (child) => {
      const { live } = await observe(child, pass);
      if (live && isControlledBy(live, parent)) return live.metadata.deletionTimestamp ? [] : live;
      ledger.record(child, { type: 'observed', exists: false });
      return [];
    }),
  );
  return found.flat();
}

export function unreadable(error: unknown, child: ChildId, pass: Pass): StepResult {
  const message = `cannot read ${nameOf(child)}: ${messageOf(error)}`;
  return recordFailure(child, error, (count) => responseToFault(message, count), pass);
}
