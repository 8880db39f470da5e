// Judges a value that the live object has and the manifest does not.
import { groupKindOf } from '../drift/built-in.ts';
import { isSame, isZero } from '../drift/values.ts';
import { textAt, valueAt } from '../object/path.ts';
import { bookkeeperOf, controllerOf } from './controllers.ts';
import {
  ADMISSION,
  canPredict,
  type Case,
  DEFAULT,
  isAppliers,
  isInsideAtomic,
  isScaled,
  type Judgement,
  MANUAL,
  PENDING,
  SCALED,
  uncertainIf,
  wasApplied,
} from './judgement.ts';

/** A dry run copies these from the live Service, so it cannot tell who chose them. */
const ALLOCATED = new Set(['clusterIP', 'clusterIPs', 'ipFamilies', 'nodePort', 'healthCheckNodePort']);

export function addition(it: Case): Judgement {
  const { place } = it;
  const bookkeeper = bookkeeperOf(place, it);
  if (bookkeeper) return { verdict: 'foreign', cause: 'ControllerOwned', detail: bookkeeper };
  // The server stores a bare key of a string map as "".
  const isBareKey = place.isMentioned && place.expected === undefined && place.live === '';
  if (isBareKey || isSame(place.defaulted, place.live)) return filledIn(it);

  const controller = controllerOf(place, it);
  if (controller) return { verdict: 'foreign', cause: 'ControllerOwned', detail: controller };
  if (!isAppliers(it)) return uncertainIf(isInsideAtomic(place) && !it.dryRun && !canPredict(it), MANUAL);
  return appliersAddition(it);
}

export function isAllocated({ live, difference: { path } }: Case): boolean {
  return groupKindOf(live) === 'Service' && path[0] === 'spec' && ALLOCATED.has(String(path.at(-1)));
}

export function allocation(it: Case): Judgement {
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
  if (place.isBuiltIn && (field === 'serviceAccountName' || field === 'serviceAccount')) {
    return addedAccount(it);
  }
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

/** The two fields refill each other, so dropping one from a manifest never clears it. Admission gives a Pod both. */
function addedAccount({ manifest, place }: Case): Judgement {
  const wanted = textAt(manifest, ['spec', 'serviceAccountName']) ?? 'default';
  return manifest.kind === 'Pod' && place.live === wanted ? DEFAULT : PENDING;
}

/** A tool such as Helm is credited with the defaults too, and keeps no record of its manifest on the object. */
function unrecordedAddition(it: Case): Judgement {
  // The default follows the tag of the first image, and stays when the tag changes.
  if (it.difference.path.at(-1) === 'imagePullPolicy' && it.place.live !== 'Never') {
    return { ...DEFAULT, isUnconfirmed: true };
  }
  return it.dryRun ? PENDING : { ...(canPredict(it) ? PENDING : DEFAULT), isUnconfirmed: true };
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
