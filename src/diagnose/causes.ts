// Gives one difference its cause.
import { groupKindOf, isBuiltIn } from '../drift/built-in.ts';
import { type Difference, isDroppedMapOfNulls } from '../drift/compare.ts';
import type { Place } from '../drift/places.ts';
import { isBlank, isEmpty, isSame, isZero } from '../drift/values.ts';
import { isRecord, valueAt } from '../object/path.ts';
import { bookkeeperOf, controllerOf, isPlaceholder, type Subject } from './controllers.ts';
import { areDefaultsKnown } from './defaults.ts';
import type { Finding } from './finding.ts';
import { isInteractive } from './history.ts';
import { isRespelled } from './spelling.ts';
import { isOmittedZero } from './zeros.ts';

export type Judgement = Pick<Finding, 'verdict' | 'cause' | 'detail' | 'isRespelled' | 'isUnconfirmed'>;

/** A difference, with all that is known about its object. */
interface Case extends Subject {
  place: Place;
  difference: Omit<Difference, 'verdict'>;
  /** The manifest with the defaults that are known without a dry run. */
  predicted: unknown;
}

const DEFAULT: Judgement = { verdict: 'default', cause: 'ServerDefault' };
const ADMISSION: Judgement = { verdict: 'default', cause: 'AdmissionRewrite' };
const DISCARDED: Judgement = { verdict: 'drift', cause: 'DiscardedField' };
const MANUAL: Judgement = { verdict: 'drift', cause: 'ManualEdit' };
const SCALED: Judgement = { ...MANUAL, detail: 'it was scaled, and no autoscaler was found for it' };
const PENDING: Judgement = { verdict: 'drift', cause: 'PendingChange' };

/** A dry run copies these from the live Service, so it cannot tell who chose them. */
const ALLOCATED = new Set(['clusterIP', 'clusterIPs', 'ipFamilies', 'nodePort', 'healthCheckNodePort']);

export function judge(it: Case): Judgement {
  const { expected, live, defaulted, reorder } = it.place;
  if (reorder) return reordering(it);
  if (isRespelled(it.place, it.difference.path)) return { ...respelling(it), isRespelled: true };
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

/** The live object has a value where the manifest has none. */
function addition(it: Case): Judgement {
  const { place } = it;
  const bookkeeper = bookkeeperOf(place, it);
  if (bookkeeper) return { verdict: 'foreign', cause: 'ControllerOwned', detail: bookkeeper };
  // The server stores a bare key of a string map as "".
  if (
    isSame(place.defaulted, place.live) ||
    (place.isMentioned && place.expected === undefined && place.live === '')
  ) {
    return filledIn(it);
  }

  const controller = controllerOf(place, it);
  if (controller) return { verdict: 'foreign', cause: 'ControllerOwned', detail: controller };
  if (!isAppliers(it)) return uncertainIf(isInsideAtomic(place) && !it.dryRun && !canPredict(it), MANUAL);
  return appliersAddition(it);
}

function isAllocated({ live, difference: { path } }: Case): boolean {
  return groupKindOf(live) === 'Service' && path[0] === 'spec' && ALLOCATED.has(String(path.at(-1)));
}

function allocation(it: Case): Judgement {
  if (!isAppliers(it)) return MANUAL;
  const isPinned = it.place.ownership.owners.length > 0 && wasApplied(it) !== true;
  // A manifest that says `clusterIP: null` or `""` owns the field, and leaves its value to the server.
  const isAskedFor = it.place.isMentioned && it.place.live !== 'None';
  return isPinned && !isAskedFor
    ? PENDING
    : { verdict: 'foreign', cause: 'ServerDefault', detail: 'allocated' };
}

/** No one else wrote it, so the server added it or an earlier manifest left it. */
function appliersAddition(it: Case): Judgement {
  const { place, difference, live, history } = it;
  const { owners } = place.ownership;
  const field = difference.path.at(-1);
  // These two refill each other, so dropping one from a manifest never clears it.
  if (field === 'serviceAccountName' || field === 'serviceAccount') return PENDING;
  if (isScaled(it)) return SCALED;
  if (owners.length === 0) {
    return live.metadata.managedFields?.length ? filledIn(it) : uncertainIf(!it.dryRun, MANUAL);
  }

  // A server-side apply owns only what it sent, unless the value lies inside an atomic one or was sent as a null.
  const isSent =
    owners.some(({ operation }) => operation === 'Apply') && !isInsideAtomic(place) && !place.isMentioned;
  if (isSent) return PENDING;
  // The record of the last apply says nothing about what an earlier tool left behind.
  const applied = owners.every((owner) => history.isLastApplier(owner)) ? wasApplied(it) : undefined;
  if (applied === undefined) return unrecordedAddition(it);
  return applied ? filledIn(it) : PENDING;
}

/** A tool such as Helm is credited with the defaults too, and keeps no record of its manifest on the object. */
function unrecordedAddition(it: Case): Judgement {
  // The default follows the tag of the first image, and stays when the tag changes.
  if (it.difference.path.at(-1) === 'imagePullPolicy' && it.place.live !== 'Never') {
    return { ...DEFAULT, isUnconfirmed: true };
  }
  return it.dryRun ? PENDING : { ...(canPredict(it) ? PENDING : DEFAULT), isUnconfirmed: true };
}

function isInsideAtomic({ above }: Place): boolean {
  return above?.place.ownership.isAtomic === true;
}

/** The write itself added the value: through a default, or else through admission. */
function filledIn(it: Case): Judgement {
  const { place, difference } = it;
  const predicted = valueAt(
    it.predicted,
    difference.trail.map((step) => step.expected),
  );
  const isDefault = typeof predicted === 'object' ? isSame(predicted, place.live) : predicted !== undefined;
  const isNewItem = typeof difference.path.at(-1) === 'number' && place.expected === undefined;
  if (isNewItem) return ADMISSION;
  if (isDefault || isZero(place.live)) return DEFAULT;
  return canPredict(it) || difference.path[0] === 'metadata' ? ADMISSION : DEFAULT;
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

/** The scale subresource records no owner for a zero, or for replicas that had none. */
function isScaled(it: Case): boolean {
  const { place, difference } = it;
  if (difference.path.join() !== 'spec,replicas' || place.ownership.owners.length > 0) return false;
  return place.expected === undefined ? canPredict(it) : place.live === 0 || wasApplied(it) === true;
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

/** The manifest has a value that the live object lacks. */
function removal(it: Case): Judgement {
  const { place, difference } = it;
  const isTyped = place.isBuiltIn || difference.path[0] === 'metadata';
  if (isTyped && isOmittedZero(difference.path, place.expected)) return DEFAULT;
  if (it.dryRun && place.defaulted === undefined) return dropped(it);
  if (isOmittedByController(it)) {
    return {
      verdict: 'foreign',
      cause: 'ControllerOwned',
      detail: "the object's controller leaves out empty values",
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
    (it) => it.fieldsV1?.['f:status'] && !isInteractive(it),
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

/** No one but those who apply the manifests owns the value. */
function isAppliers({ place, history }: Case): boolean {
  return place.ownership.owners.every((owner) => history.appliers.includes(owner));
}

function wasApplied({ history, difference, place }: Case): boolean | undefined {
  return history.wasApplied(difference.trail, place.expected);
}

function canPredict({ manifest, schema }: Case): boolean {
  return areDefaultsKnown(manifest, schema);
}

function uncertainIf(isUnconfirmed: boolean, judgement: Judgement): Judgement {
  return isUnconfirmed ? { ...judgement, isUnconfirmed } : judgement;
}
