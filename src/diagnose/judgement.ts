// What the rules that judge a difference have in common.
import type { Difference } from '../drift/compare.ts';
import type { Place } from '../drift/places.ts';
import type { Subject } from './controllers.ts';
import { areDefaultsKnown } from './defaults.ts';
import type { Finding } from './finding.ts';

export type Judgement = Pick<Finding, 'verdict' | 'cause' | 'detail' | 'isRespelled' | 'isUnconfirmed'>;

/** A difference, with all that is known about its object. */
export interface Case extends Subject {
  place: Place;
  difference: Omit<Difference, 'verdict'>;
  /** The manifest with the defaults that are known without a dry run. */
  predicted: unknown;
}

export const DEFAULT: Judgement = { verdict: 'default', cause: 'ServerDefault' };
export const ADMISSION: Judgement = { verdict: 'default', cause: 'AdmissionRewrite' };
export const DISCARDED: Judgement = { verdict: 'drift', cause: 'DiscardedField' };
export const MANUAL: Judgement = { verdict: 'drift', cause: 'ManualEdit' };
export const SCALED: Judgement = { ...MANUAL, detail: 'it was scaled, and no autoscaler was found for it' };
export const PENDING: Judgement = { verdict: 'drift', cause: 'PendingChange' };

/** No one but those who apply the manifests owns the value. */
export function isAppliers({ place, history }: Case): boolean {
  return place.ownership.owners.every((owner) => history.appliers.includes(owner));
}

export function wasApplied({ history, difference, place }: Case): boolean | undefined {
  return history.wasApplied(difference.trail, place.expected);
}

export function canPredict({ manifest, schema }: Case): boolean {
  return areDefaultsKnown(manifest, schema);
}

export function isInsideAtomic({ above }: Place): boolean {
  return above?.place.ownership.isAtomic === true;
}

/** The scale subresource records no owner for a zero, or for replicas that had none. */
export function isScaled(it: Case): boolean {
  const { place, difference } = it;
  if (difference.path.join() !== 'spec,replicas' || place.ownership.owners.length > 0) return false;
  return place.expected === undefined ? canPredict(it) : place.live === 0 || wasApplied(it) === true;
}

export function uncertainIf(isUnconfirmed: boolean, judgement: Judgement): Judgement {
  return isUnconfirmed ? { ...judgement, isUnconfirmed } : judgement;
}
