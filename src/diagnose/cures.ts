// What to do about each cause. A cure that would hide a real change or block a later sync is never offered.
import { isBlank } from '../drift/values.ts';
import { formatPath, type Path } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Cause, Finding, Refusal, Strategy } from './finding.ts';
import { isCompiledIntoArgo } from './strategies.ts';

/** How the object's Application compares and syncs. What is omitted is unknown. */
export interface SyncSettings {
  strategy?: Strategy;
  respectsIgnoreDifferences?: boolean;
  /** A server-side diff would hide a removal from one of its objects, or fail on one. */
  barsServerSideDiff?: boolean;
}

const PLAIN_CURES = {
  SetInManifest: 'write the live value into the manifest',
  RemoveFromManifest: 'take the field out of the manifest',
  ServerSideDiff:
    'beside ServerSideApply=true, annotate the Application with argocd.argoproj.io/compare-options: ServerSideDiff=true',
  Sync: 'sync',
  Commit: 'commit the change, if it should stay',
  Recreate: 'restore the value in the manifest, or delete the object and sync to create it anew',
  RemoveRepeat: 'keep one of the items that share the key',
  CorrectManifest: 'correct what the server objects to',
  PinValue: 'pin the value, so that each render gives the same one',
  KeepOneOwner: 'keep the object in one Application only',
  Prune: 'sync with pruning, or stop its controller from copying the tracking mark',
};

export type Cure =
  | { type: keyof typeof PLAIN_CURES }
  | { type: 'CorrectField'; nearest?: Path }
  /** `isRisky`: it blocks later changes if the Application has `RespectIgnoreDifferences=true`, which is unknown. */
  | { type: 'IgnoreDifference'; isRisky: boolean };

const MEANINGS: Record<Cause, string> = {
  ServerDefault: 'the API server filled a value in, dropped an empty one or spelled it differently',
  AdmissionRewrite: 'a webhook or a policy changes the value on every write',
  ControllerOwned: 'another controller sets the field',
  DiscardedField: 'the server discards the field, so the setting has no effect',
  ManualEdit: 'the live object was changed outside of its manifest',
  PendingChange: 'the manifest has not been applied yet',
  SyncRefused: 'no sync can succeed',
  UnstableRender: 'each render of one revision differs',
  SharedResource: 'another Application tracks the object',
  RequiresPruning: 'the object is tracked, and is not in git',
};

const FOR_REFUSAL: Record<Refusal, Cure> = {
  ImmutableField: { type: 'Recreate' },
  RepeatedKey: { type: 'RemoveRepeat' },
  StaleResourceVersion: { type: 'RemoveFromManifest' },
  Rejected: { type: 'CorrectManifest' },
};

/** Best first. */
export function curesOf(object: KubeObject, finding: Finding, settings: SyncSettings): Cure[] {
  switch (finding.cause) {
    case 'ServerDefault':
    case 'AdmissionRewrite':
      return [
        ...manifestCure(finding),
        ...serverSideDiffCure(finding, settings),
        ...ignoreCure(object, finding, settings),
      ];
    case 'ControllerOwned':
      return [...manifestCure(finding), ...ignoreCure(object, finding, settings)];
    case 'DiscardedField':
      return [{ type: 'CorrectField', nearest: finding.nearest }];
    case 'ManualEdit':
      return [{ type: 'Sync' }, { type: 'Commit' }];
    case 'PendingChange':
      return [{ type: 'Sync' }];
    case 'SyncRefused':
      return [FOR_REFUSAL[finding.refusal ?? 'Rejected']];
    case 'UnstableRender':
      return [{ type: 'PinValue' }];
    case 'SharedResource':
      return [{ type: 'KeepOneOwner' }];
    case 'RequiresPruning':
      return [{ type: 'Prune' }];
  }
}

function manifestCure(finding: Finding): Cure[] {
  const { cause, verdict, expected, live, path, isRedacted, isRespelled } = finding;
  if (isRedacted || typeof path.at(-1) === 'number') return [];
  if (isRespelled && live !== undefined) return [{ type: 'SetInManifest' }];
  // What a controller or an allocator chose would be wrong in another cluster, or on another day.
  if (cause === 'ControllerOwned' || verdict === 'foreign') {
    return expected === undefined ? [] : [{ type: 'RemoveFromManifest' }];
  }
  if (live !== undefined) return [{ type: 'SetInManifest' }];
  return isBlank(expected) ? [{ type: 'RemoveFromManifest' }] : [];
}

function serverSideDiffCure({ outOfSyncUnder }: Finding, settings: SyncSettings): Cure[] {
  // Beside a client-side sync, a server-side diff hides whatever is removed from git.
  const isSafe =
    (settings.strategy ?? 'ServerSideApply') === 'ServerSideApply' && !settings.barsServerSideDiff;
  return isSafe && !outOfSyncUnder.includes('ServerSideDiff') ? [{ type: 'ServerSideDiff' }] : [];
}

function ignoreCure(object: KubeObject, finding: Finding, settings: SyncSettings): Cure[] {
  // If the guess is wrong, the rule hides a real change.
  if (finding.isUnconfirmed) return [];
  // A rule for a value that the write itself sets has to spell that value out.
  if (finding.isRedacted && !ignoresAnyValue(finding)) return [];
  const isHazard = blocksLaterChanges(object, finding);
  if (isHazard && settings.respectsIgnoreDifferences) return [];
  return [
    { type: 'IgnoreDifference', isRisky: isHazard && settings.respectsIgnoreDifferences === undefined },
  ];
}

/** What a controller or an allocator sets will change, so a rule cannot be tied to today's value. */
export function ignoresAnyValue({ cause, verdict, path, live, isRespelled }: Finding): boolean {
  return (
    (cause === 'ControllerOwned' || verdict === 'foreign') &&
    live !== undefined &&
    !isRespelled &&
    typeof path.at(-1) !== 'number'
  );
}

/**
 * Under `RespectIgnoreDifferences=true`, a sync patches the ignored live values into the manifest.
 * That patch replaces a list whole unless Argo CD knows its keys, and it overwrites any later value that git
 * gives the field. The second is wanted only where the field is a controller's.
 */
function blocksLaterChanges(object: KubeObject, finding: Finding): boolean {
  if (finding.live === undefined) return false;
  const isInReplacedList = finding.trail.some(
    (step) => typeof step.live === 'number' && !(step.key && isCompiledIntoArgo(object)),
  );
  return isInReplacedList || !ignoresAnyValue(finding);
}

export function describeCause(cause: Cause): string {
  return MEANINGS[cause];
}

export function describeCure(cure: Cure): string {
  if (cure.type === 'CorrectField') {
    return cure.nearest
      ? `correct the field; the nearest real one is ${formatPath(cure.nearest)}`
      : 'correct the field';
  }
  if (cure.type !== 'IgnoreDifference') return PLAIN_CURES[cure.type];
  const rule = "add a rule to the Application's ignoreDifferences";
  return cure.isRisky ? `${rule}, unless it has RespectIgnoreDifferences=true` : rule;
}
