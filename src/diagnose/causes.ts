// Gives one difference its cause.
import { isBuiltIn } from '../drift/built-in.ts';
import { isDroppedMapOfNulls } from '../drift/compare.ts';
import { isEmpty, isSame, isZero } from '../drift/values.ts';
import { addition, allocation, isAllocated } from './additions.ts';
import { controllerOf, isPlaceholder } from './controllers.ts';
import { isInteractive } from './history.ts';
import {
  ADMISSION,
  type Case,
  DEFAULT,
  isAppliers,
  isScaled,
  type Judgement,
  MANUAL,
  PENDING,
  SCALED,
  uncertainIf,
  wasApplied,
} from './judgement.ts';
import { removal } from './removals.ts';
import { isRespelled, isUnwrapped } from './spelling.ts';

export function judge(it: Case): Judgement {
  const { expected, live, defaulted, reorder } = it.place;
  if (reorder) return reordering(it);
  if (isRespelled(it.place, it.difference.path) || isUnwrapped(it.place, it.difference.path, it.live.kind)) {
    return { ...respelling(it), isRespelled: true };
  }
  if (isDroppedMapOfNulls(it.place) || isDroppedData(it)) return DEFAULT;
  if (live === undefined) return removal(it);
  if (isAllocated(it) && isZero(expected ?? '')) return allocation(it);
  // A chart leaves a field empty for the server or a controller to fill.
  const isLeftOpen =
    expected === undefined || (isEmpty(expected) && (!it.dryRun || !isSame(defaulted, expected)));
  return isLeftOpen || isPlaceholder(it.place) ? addition(it) : change(it);
}

/** A client-side apply leaves out the bare keys of a ConfigMap or a Secret, and so a map that has no others. */
function isDroppedData({ place, difference }: Case): boolean {
  return (
    place.isBuiltIn &&
    difference.path.join() === 'data' &&
    place.live === undefined &&
    isSame(place.expected, {})
  );
}

function reordering(it: Case): Judgement {
  const judgement = isAppliers(it) && wasApplied(it) !== true ? PENDING : MANUAL;
  return it.place.reorder === 'harmless' ? { ...judgement, verdict: 'default' } : judgement;
}

function respelling(it: Case): Judgement {
  const isByAnother =
    !it.place.isBuiltIn && !isAppliers(it) && !it.place.ownership.owners.some(isInteractive);
  return isByAnother && !isSame(it.place.defaulted, it.place.live)
    ? { verdict: 'foreign', cause: 'ControllerOwned', detail: 'the same value, spelled differently' }
    : DEFAULT;
}

/** Both have a value, and the two differ. */
function change(it: Case): Judgement {
  const { place, foreignManagers = [], difference } = it;
  if (isSame(place.defaulted, place.live)) {
    return isZero(place.expected) && isBuiltIn(it.live) ? DEFAULT : ADMISSION;
  }
  const controller = controllerOf(place, it);
  if (controller) {
    // Each sync undoes the controller's work, so this is drift until the user says otherwise.
    const verdict = foreignManagers.includes(difference.manager ?? '') ? 'foreign' : 'drift';
    return { verdict, cause: 'ControllerOwned', detail: controller };
  }
  return isScaled(it) ? SCALED : byWriter(it);
}

function byWriter(it: Case): Judgement {
  if (!isAppliers(it)) return MANUAL;
  if (it.dryRun) return PENDING;
  const applied = wasApplied(it);
  const isOwned = it.place.ownership.owners.length > 0;
  if (applied === true && isOwned) {
    return isZero(it.place.expected) && isBuiltIn(it.live) ? DEFAULT : ADMISSION;
  }
  return uncertainIf(applied === undefined && isOwned, PENDING);
}
