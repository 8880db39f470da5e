// Argo CD's tracking marks, and the objects that are OutOfSync as a whole:
// tracked and not in git, tracked by another Application, or deleted on purpose.
import { objectFinding } from '../diagnose/finding.ts';
import { optionsOf } from '../diagnose/sync-settings.ts';
import { groupKindOf } from '../drift/built-in.ts';
import { valueAt } from '../object/path.ts';
import type { KubeObject, Metadata } from '../object/types.ts';
import type { Settings } from './argocd/types.ts';
import type { Advice, Reason } from './explanation.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
/** It tells apart the Argo CDs that deploy to one cluster, where they have an `installationID`. */
const INSTALLATION_ID = 'argocd.argoproj.io/installation-id';

export const TRACK_BY_ANNOTATION: Advice = {
  type: 'TrackByAnnotation',
  text: 'have Argo CD track by annotation, which a copy does not fool; do not prune, since the copy is in use',
};

function tracksByLabel({ trackingMethod = 'label' }: Settings): boolean {
  return trackingMethod === 'label';
}

/** The Application that an object's tracking mark names, as `NAME` or `NAMESPACE/NAME`. */
export function trackerOf({ labels, annotations }: Metadata, settings: Settings): string | undefined {
  const mark = tracksByLabel(settings)
    ? labels?.[settings.appLabelKey ?? 'app.kubernetes.io/instance']
    : annotations?.[TRACKING_ID]?.split(':')[0];
  return mark?.replace('_', '/');
}

function installationOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[INSTALLATION_ID];
}

/**
 * Whether the live object has the tracking mark that a sync of `target` leaves. A CRD may be given none.
 * The tracking ID holds the destination's namespace too.
 */
export function hasTrackingOf(target: KubeObject, live: KubeObject, settings: Settings): boolean {
  const markOf = ({ metadata }: KubeObject): string | undefined =>
    tracksByLabel(settings) ? trackerOf(metadata, settings) : metadata.annotations?.[TRACKING_ID];
  return (
    !markOf(target) || (markOf(live) === markOf(target) && installationOf(live) === installationOf(target))
  );
}

/** The other Application, if the live object's tracking mark names one. */
export function otherTrackerOf(target: KubeObject, live: KubeObject, settings: Settings): string | undefined {
  const [ours, theirs] = [target, live].map(({ metadata }) => trackerOf(metadata, settings));
  if (!ours || !theirs) return undefined;
  const installation = installationOf(live);
  if (installation && installation !== installationOf(target)) {
    return `${theirs} of the Argo CD with the installation ID ${installation}`;
  }
  return theirs === ours ? undefined : theirs;
}

/** The object is tracked, and git does not have it. */
export function extraneous(live: KubeObject, settings: Settings): Reason {
  const reason = (detail: string | undefined, ...cures: Advice[]): Reason => ({
    ...objectFinding('RequiresPruning', detail),
    cures,
  });
  const { deletionTimestamp, finalizers = [] } = live.metadata;
  if (deletionTimestamp) {
    const text = 'find out why the controller behind the finalizer does not finish';
    return reason(`it is being deleted, and waits for ${finalizers.join(', ') || 'its dependents'}`, {
      type: 'Finalize',
      text,
    });
  }
  const copier = tracksByLabel(settings) ? copierOf(live) : undefined;
  if (copier) {
    const stop = { type: 'StopCopying', text: 'stop that controller from copying the label' };
    return {
      ...reason(`${copier} made it, and copied the tracking label onto it`, TRACK_BY_ANNOTATION, stop),
      manager: copier,
    };
  }
  if (optionsOf(live.metadata, 'compare-options').includes('IgnoreExtraneous')) {
    return reason('IgnoreExtraneous keeps it from counting against the Application');
  }
  const restore = { type: 'Commit', text: 'put it back in git, if it should stay' };
  return optionsOf(live.metadata, 'sync-options').includes('Prune=false')
    ? reason('it is annotated Prune=false', { type: 'Delete', text: 'delete it yourself' }, restore)
    : reason(undefined, { type: 'Prune', text: 'sync with pruning, which deletes it' }, restore);
}

/** Who made an object that Argo CD has never written. */
function copierOf({ metadata: { managedFields = [] } }: KubeObject): string | undefined {
  const managers = managedFields.filter(({ subresource }) => !subresource).map(({ manager = '' }) => manager);
  return managers.some((manager) => /^argocd(-application)?(-controller)?$/.test(manager))
    ? undefined
    : managers[0];
}

/** A Job that was synced and is gone, and that asked to be deleted. */
export function expiredJob(target: KubeObject): Reason | undefined {
  if (
    groupKindOf(target) !== 'Job.batch' ||
    valueAt(target, ['spec', 'ttlSecondsAfterFinished']) === undefined
  ) {
    return undefined;
  }
  return {
    ...objectFinding(
      'ControllerOwned',
      'the cluster deletes a finished Job that has a time to live, and each sync runs it again',
    ),
    cures: [
      { type: 'RemoveFromManifest', text: 'take ttlSecondsAfterFinished out of the manifest' },
      { type: 'MakeHook', text: 'make the Job a sync hook, which Argo CD does not compare' },
    ],
  };
}
