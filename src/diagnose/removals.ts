// Judges a value that the manifest has and the live object does not.
import { isBuiltIn } from '../drift/built-in.ts';
import { isBlank, isEmpty } from '../drift/values.ts';
import { isRecord } from '../object/path.ts';
import { isInteractive } from './history.ts';
import {
  ADMISSION,
  type Case,
  DEFAULT,
  DISCARDED,
  isAppliers,
  isInsideAtomic,
  type Judgement,
  MANUAL,
  PENDING,
  uncertainIf,
  wasApplied,
} from './judgement.ts';
import { isOmittedZero } from './zeros.ts';

export function removal(it: Case): Judgement {
  const { place, difference } = it;
  const isTyped = place.isBuiltIn || difference.path[0] === 'metadata';
  if (isTyped && isOmittedZero(difference.path, place.expected)) return DEFAULT;
  if (it.dryRun && place.defaulted === undefined) return dropped(it);
  if (isOmittedByController(it)) {
    return wasApplied(it)
      ? {
          verdict: 'foreign',
          cause: 'ControllerOwned',
          detail: "the object's controller leaves out empty values",
        }
      : {
          ...PENDING,
          detail: "or else the object's controller leaves out empty values",
          isUnconfirmed: true,
        };
  }
  return it.dryRun ? missing(it) : inferredRemoval(it);
}

function inferredRemoval(it: Case): Judgement {
  const { place, difference } = it;
  const isKnown = it.schema !== undefined || it.hasOnlyKnownFields === true;
  // A server-side apply owns what it sent even if the server dropped it, and loses what someone removes.
  const isStillOwned = place.ownership.owners.length > 0 && !isInsideAtomic(place);
  if (isStillOwned && isAppliers(it)) return dropped(it);
  if (wasApplied(it) !== true) return uncertainIf(isBlank(place.expected) || !isKnown, missing(it));
  const isNeverEdited = it.live.metadata.generation === 1 && difference.path[0] !== 'metadata';
  if (isNeverEdited) return isKnown || isBuiltIn(it.live) ? dropped(it) : DISCARDED;
  return { ...(isKnown || !mayBeUnknown(it) ? MANUAL : DISCARDED), isUnconfirmed: true };
}

/** A removal leaves no record, so without a schema it looks just like a field that the server does not know. */
function mayBeUnknown({ live, history, difference, place }: Case): boolean {
  if (isBuiltIn(live) || history.isServerSide || difference.path[0] === 'metadata') return false;
  if (typeof difference.path.at(-1) === 'number') return false;
  return !place.above?.place.ownership.owners.some(isInteractive);
}

/** A controller that updates its object through a Go type leaves out the zeros, and no record of that. */
function isOmittedByController(it: Case): boolean {
  const { live, place, difference } = it;
  if (isBuiltIn(live) || difference.path[0] === 'metadata' || live.metadata.generation === 1) return false;
  // An empty map, as in `selfSigned: {}`, often picks one of several options.
  if (!isBlank(place.expected) || (isRecord(place.expected) && isEmpty(place.expected))) return false;
  const hasController = live.metadata.managedFields?.some(
    (entry) => entry.fieldsV1?.['f:status'] && !isInteractive(entry),
  );
  return hasController === true && wasApplied(it) !== false;
}

function dropped({ live, place }: Case): Judgement {
  if (isBlank(place.expected)) return isBuiltIn(live) ? DEFAULT : ADMISSION;
  return { ...DISCARDED, detail: 'the server drops it on every write' };
}

/** It was removed by hand, or has not been applied yet. */
function missing(it: Case): Judgement {
  const applied = wasApplied(it);
  if (applied !== undefined) return applied ? MANUAL : PENDING;
  const editors = it.place.above?.place.ownership;
  return editors?.isAtomic && editors.owners.some((owner) => !it.history.appliers.includes(owner))
    ? MANUAL
    : PENDING;
}
