// What the rules that classify a difference have in common.
import type { Difference } from '../drift/compare.ts';
import type { Place } from '../drift/places.ts';
import type { ObjectContext } from './controllers.ts';
import { areDefaultsKnown } from './defaults.ts';
import type { Finding } from './finding.ts';

export type Classification = Pick<Finding, 'verdict' | 'cause' | 'detail' | 'isRespelled' | 'isUnconfirmed'>;

/** A difference, with all that is known about its object. */
export interface DifferenceContext extends ObjectContext {
  place: Place;
  difference: Omit<Difference, 'verdict'>;
  /** The manifest with the defaults that are known without a dry run. */
  predicted: unknown;
}

export const DEFAULT: Classification = { verdict: 'default', cause: 'ServerDefault' };
export const ADMISSION: Classification = { verdict: 'default', cause: 'AdmissionRewrite' };
export const DISCARDED: Classification = { verdict: 'drift', cause: 'DiscardedField' };
export const MANUAL: Classification = { verdict: 'drift', cause: 'ManualEdit' };
export const SCALED: Classification = {
  ...MANUAL,
  detail: 'it was scaled, and no autoscaler was found for it',
};
export const PENDING: Classification = { verdict: 'drift', cause: 'PendingChange' };

/** No one but those who apply the manifests owns the value. */
export function isOwnedByAppliers({ place, history }: DifferenceContext): boolean {
  return place.ownership.owners.every((owner) => history.appliers.includes(owner));
}

export function wasApplied({ history, difference, place }: DifferenceContext): boolean | undefined {
  return history.wasApplied(difference.trail, place.expected);
}

export function canPredict({ manifest, schema }: DifferenceContext): boolean {
  return areDefaultsKnown(manifest, schema);
}

export function isInsideAtomic({ above }: Place): boolean {
  return above?.place.ownership.isAtomic === true;
}

/** The scale subresource records no owner for a zero, or for replicas that had none. */
export function isScaled(context: DifferenceContext): boolean {
  const { place, difference } = context;
  if (difference.path.join() !== 'spec,replicas' || place.ownership.owners.length > 0) return false;
  return place.expected === undefined
    ? canPredict(context)
    : place.live === 0 || wasApplied(context) === true;
}

export function unconfirmedIf(isUnconfirmed: boolean, classification: Classification): Classification {
  return isUnconfirmed ? { ...classification, isUnconfirmed } : classification;
}
