// Gives one difference its cause.
import { isBuiltIn } from '../drift/built-in.ts';
import { isDroppedMapOfNulls } from '../drift/compare.ts';
import { isEmpty, isSame, isZero } from '../drift/values.ts';
import { addition, allocation, isAllocated } from './additions.ts';
import { controllerOf, isPlaceholder } from './controllers.ts';
import { isInteractive } from './history.ts';
import {
  ADMISSION,
  type DifferenceContext,
  DEFAULT,
  isOwnedByAppliers,
  isScaled,
  type Classification,
  MANUAL,
  PENDING,
  SCALED,
  unconfirmedIf,
  wasApplied,
} from './classification.ts';
import { removal } from './removals.ts';
import { isRespelled, isUnwrapped } from './spelling.ts';

export function classify(context: DifferenceContext): Classification {
  const { expected, live, defaulted, reorder } = context.place;
  if (reorder) return reordering(context);
  if (
    isRespelled(context.place, context.difference.path) ||
    isUnwrapped(context.place, context.difference.path, context.live.kind)
  ) {
    return { ...respelling(context), isRespelled: true };
  }
  if (isDroppedMapOfNulls(context.place) || isDroppedData(context)) return DEFAULT;
  if (live === undefined) return removal(context);
  if (isAllocated(context) && isZero(expected ?? '')) return allocation(context);
  // A chart leaves a field empty for the server or a controller to fill.
  const isLeftOpen =
    expected === undefined || (isEmpty(expected) && (!context.dryRun || !isSame(defaulted, expected)));
  return isLeftOpen || isPlaceholder(context.place) ? addition(context) : change(context);
}

/** A client-side apply leaves out the bare keys of a ConfigMap or a Secret, and so a map that has no others. */
function isDroppedData({ place, difference }: DifferenceContext): boolean {
  return (
    place.isBuiltIn &&
    difference.path.join() === 'data' &&
    place.live === undefined &&
    isSame(place.expected, {})
  );
}

function reordering(context: DifferenceContext): Classification {
  const classification = isOwnedByAppliers(context) && wasApplied(context) !== true ? PENDING : MANUAL;
  return context.place.reorder === 'harmless' ? { ...classification, verdict: 'default' } : classification;
}

function respelling(context: DifferenceContext): Classification {
  const isByAnother =
    !context.place.isBuiltIn &&
    !isOwnedByAppliers(context) &&
    !context.place.ownership.owners.some(isInteractive);
  return isByAnother && !isSame(context.place.defaulted, context.place.live)
    ? { verdict: 'foreign', cause: 'ControllerOwned', detail: 'the same value, spelled differently' }
    : DEFAULT;
}

/** Both have a value, and the two differ. */
function change(context: DifferenceContext): Classification {
  const { place, foreignManagers = [], difference } = context;
  if (isSame(place.defaulted, place.live)) {
    return isZero(place.expected) && isBuiltIn(context.live) ? DEFAULT : ADMISSION;
  }
  const controller = controllerOf(place, context);
  if (controller) {
    // Each sync undoes the controller's work, so this is drift until the user says otherwise.
    const verdict = foreignManagers.includes(difference.manager ?? '') ? 'foreign' : 'drift';
    return { verdict, cause: 'ControllerOwned', detail: controller };
  }
  return isScaled(context) ? SCALED : byWriter(context);
}

function byWriter(context: DifferenceContext): Classification {
  if (!isOwnedByAppliers(context)) return MANUAL;
  if (context.dryRun) return PENDING;
  const applied = wasApplied(context);
  const isOwned = context.place.ownership.owners.length > 0;
  if (applied === true && isOwned) {
    return isZero(context.place.expected) && isBuiltIn(context.live) ? DEFAULT : ADMISSION;
  }
  return unconfirmedIf(applied === undefined && isOwned, PENDING);
}
