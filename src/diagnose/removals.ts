// Classifies a value that the manifest has and the live object does not.
import { isBuiltIn } from '../drift/built-in.ts';
import { isBlank, isEmpty } from '../drift/values.ts';
import { isRecord } from '../object/path.ts';
import { isInteractive } from './history.ts';
import {
  ADMISSION,
  type DifferenceContext,
  DEFAULT,
  DISCARDED,
  isOwnedByAppliers,
  isInsideAtomic,
  type Classification,
  MANUAL,
  PENDING,
  unconfirmedIf,
  wasApplied,
} from './classification.ts';
import { isOmittedString, isOmittedZero } from './zeros.ts';

export function removal(context: DifferenceContext): Classification {
  const { place, difference } = context;
  const isTyped = place.isBuiltIn || difference.path[0] === 'metadata';
  if (isTyped && isOmittedZero(difference.path, place.expected)) return DEFAULT;
  if (context.dryRun && place.defaulted === undefined) return dropped(context);
  if (isOmittedByController(context)) {
    return wasApplied(context)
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
  return context.dryRun ? missing(context) : inferredRemoval(context);
}

/** Without a dry run, ownership and the last applied manifest must tell what became of the value. */
function inferredRemoval(context: DifferenceContext): Classification {
  const { place, difference } = context;
  if (place.isBuiltIn && isOmittedString(place)) return DEFAULT;
  const isKnown = context.schema !== undefined || context.hasOnlyKnownFields === true;
  // A server-side apply owns what it sent even if the server dropped it, and loses what someone removes.
  const isStillOwned = place.ownership.owners.length > 0 && !isInsideAtomic(place);
  if (isStillOwned && isOwnedByAppliers(context)) return dropped(context);
  if (wasApplied(context) !== true) {
    return unconfirmedIf(isBlank(place.expected) || !isKnown, missing(context));
  }
  const isNeverEdited = context.live.metadata.generation === 1 && difference.path[0] !== 'metadata';
  if (isNeverEdited) return isKnown || isBuiltIn(context.live) ? dropped(context) : DISCARDED;
  return { ...(isKnown || !mayBeUnknown(context) ? MANUAL : DISCARDED), isUnconfirmed: true };
}

/** A removal leaves no record, so without a schema it looks just like a field that the server does not know. */
function mayBeUnknown({ live, history, difference, place }: DifferenceContext): boolean {
  if (isBuiltIn(live) || history.isServerSide || difference.path[0] === 'metadata') return false;
  if (typeof difference.path.at(-1) === 'number') return false;
  return !place.above?.place.ownership.owners.some(isInteractive);
}

/** A controller that updates its object through a Go type leaves out the zeros, and no record of that. */
function isOmittedByController(context: DifferenceContext): boolean {
  const { live, place, difference } = context;
  if (isBuiltIn(live) || difference.path[0] === 'metadata' || live.metadata.generation === 1) return false;
  // An empty map, as in `selfSigned: {}`, often picks one of several options.
  if (!isBlank(place.expected) || (isRecord(place.expected) && isEmpty(place.expected))) return false;
  const hasController = live.metadata.managedFields?.some(
    (entry) => entry.fieldsV1?.['f:status'] && !isInteractive(entry),
  );
  return hasController === true && wasApplied(context) !== false;
}

/** The write itself drops the value. */
function dropped({ live, place }: DifferenceContext): Classification {
  if (isBlank(place.expected)) return isBuiltIn(live) ? DEFAULT : ADMISSION;
  return { ...DISCARDED, detail: 'the server drops it on every write' };
}

/** It was removed by hand, or has not been applied yet. */
function missing(context: DifferenceContext): Classification {
  const applied = wasApplied(context);
  if (applied !== undefined) return applied ? MANUAL : PENDING;
  const editors = context.place.above?.place.ownership;
  return editors?.isAtomic && editors.owners.some((owner) => !context.history.appliers.includes(owner))
    ? MANUAL
    : PENDING;
}
