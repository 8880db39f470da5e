// Classifies a value that the live object has and the manifest does not.
import { groupKindOf } from '../drift/built-in.ts';
import { isSame, isZero } from '../drift/values.ts';
import { textAt, valueAt } from '../object/path.ts';
import { bookkeeperOf, controllerOf } from './controllers.ts';
import {
  ADMISSION,
  canPredict,
  type DifferenceContext,
  DEFAULT,
  isOwnedByAppliers,
  isInsideAtomic,
  isScaled,
  type Classification,
  MANUAL,
  PENDING,
  SCALED,
  unconfirmedIf,
  wasApplied,
} from './classification.ts';

/** A dry run copies these from the live Service, so it cannot tell who chose them. */
const ALLOCATED = new Set(['clusterIP', 'clusterIPs', 'ipFamilies', 'nodePort', 'healthCheckNodePort']);

export function addition(context: DifferenceContext): Classification {
  const { place } = context;
  const bookkeeper = bookkeeperOf(place, context);
  if (bookkeeper) return { verdict: 'foreign', cause: 'ControllerOwned', detail: bookkeeper };
  // The server stores a bare key of a string map as "".
  const isBareKey = place.isMentioned && place.expected === undefined && place.live === '';
  if (isBareKey || isSame(place.defaulted, place.live)) return filledIn(context);

  const controller = controllerOf(place, context);
  if (controller) return { verdict: 'foreign', cause: 'ControllerOwned', detail: controller };
  if (!isOwnedByAppliers(context)) return unconfirmedIf(mayBeDefault(context), MANUAL);
  return appliersAddition(context);
}

/** Whoever edits an atomic value owns all of it, the server's defaults included. */
function mayBeDefault(context: DifferenceContext): boolean {
  const { place, difference, dryRun } = context;
  const field = difference.path.at(-1);
  if (!isInsideAtomic(place) || dryRun || canPredict(context) || typeof field !== 'string') return false;
  // Every item of a list gets the same defaults.
  const items = place.above?.place.above?.place.live;
  return !Array.isArray(items) || items.every((item) => valueAt(item, [field]) !== undefined);
}

export function isAllocated({ live, difference: { path } }: DifferenceContext): boolean {
  return groupKindOf(live) === 'Service' && path[0] === 'spec' && ALLOCATED.has(String(path.at(-1)));
}

export function allocation(context: DifferenceContext): Classification {
  if (!isOwnedByAppliers(context)) return MANUAL;
  const isPinned = context.place.ownership.owners.length > 0 && wasApplied(context) !== true;
  // A manifest that says `clusterIP: null` or `""` owns the field, and leaves its value to the server.
  const isAskedFor = context.place.isMentioned && context.place.live !== 'None';
  return isPinned && !isAskedFor
    ? PENDING
    : { verdict: 'foreign', cause: 'ServerDefault', detail: 'allocated' };
}

/** Only the appliers own it, so the server added it or an earlier manifest left it. */
function appliersAddition(context: DifferenceContext): Classification {
  const { place, difference, live, history } = context;
  const { owners } = place.ownership;
  const field = difference.path.at(-1);
  if (place.isBuiltIn && (field === 'serviceAccountName' || field === 'serviceAccount')) {
    return addedServiceAccount(context);
  }
  if (isScaled(context)) return SCALED;
  if (owners.length === 0) {
    return live.metadata.managedFields?.length ? filledIn(context) : unconfirmedIf(!context.dryRun, MANUAL);
  }

  // A server-side apply owns only what it sent, unless the value lies inside an atomic one or was sent as a null.
  const isSent =
    owners.some(({ operation }) => operation === 'Apply') && !isInsideAtomic(place) && !place.isMentioned;
  if (isSent) return PENDING;
  // The record of the last apply says nothing about what an earlier tool left behind.
  const applied = owners.every((owner) => history.isLastApplier(owner)) ? wasApplied(context) : undefined;
  if (applied === undefined) return unrecordedAddition(context);
  return applied ? filledIn(context) : PENDING;
}

/**
 * The server copies `serviceAccount` and `serviceAccountName` into each other, so dropping one from a manifest never
 * clears it. Admission gives a Pod both.
 */
function addedServiceAccount({ manifest, place }: DifferenceContext): Classification {
  const wanted = textAt(manifest, ['spec', 'serviceAccountName']) ?? 'default';
  return manifest.kind === 'Pod' && place.live === wanted ? DEFAULT : PENDING;
}

/** A tool such as Helm owns the defaults of what it writes too, and keeps no record of its manifest on the object. */
function unrecordedAddition(context: DifferenceContext): Classification {
  // The default follows the tag of the first image, and stays when the tag changes.
  if (context.difference.path.at(-1) === 'imagePullPolicy' && context.place.live !== 'Never') {
    return { ...DEFAULT, isUnconfirmed: true };
  }
  return context.dryRun ? PENDING : { ...(canPredict(context) ? PENDING : DEFAULT), isUnconfirmed: true };
}

/** The write itself added the value: through a default, or else through admission. */
function filledIn(context: DifferenceContext): Classification {
  const { place, difference } = context;
  const predicted = valueAt(
    context.predicted,
    difference.trail.map((step) => step.expected),
  );
  const isDefault = typeof predicted === 'object' ? isSame(predicted, place.live) : predicted !== undefined;
  const isNewItem = typeof difference.path.at(-1) === 'number' && place.expected === undefined;
  if (isNewItem) return ADMISSION;
  if (isDefault || isZero(place.live)) return DEFAULT;
  return canPredict(context) || difference.path[0] === 'metadata' ? ADMISSION : DEFAULT;
}
