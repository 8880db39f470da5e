// What an Application's own fields say about how it is compared and synced, and about who owns it.
import type { Strategy } from '../diagnose/finding.ts';
import { hasSyncOption, syncSettingsOf } from '../diagnose/sync-settings.ts';
import type { KubeObject, Metadata } from '../object/types.ts';
import type { Application, Settings } from './argocd/types.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';

export interface Owner {
  kind: 'ApplicationSet' | 'Application';
  name: string;
}

/** The API does not show the instance-wide switch for the server-side diff, so the caller brings `hasTraces` of it. */
export function strategyOf(application: Application, hasTraces: boolean, object?: KubeObject): Strategy {
  const { strategy } = syncSettingsOf(application);
  if (hasTraces || strategy === 'ServerSideDiff') return 'ServerSideDiff';
  // An object that asks for a server-side apply itself is compared that way too.
  return hasSyncOption(application, 'ServerSideApply', object) ? 'ServerSideApply' : strategy;
}

export function tracksByLabel({ trackingMethod = 'label' }: Settings): boolean {
  return trackingMethod === 'label';
}

/** The Application that an object's tracking mark names, as `NAME` or `NAMESPACE/NAME`. */
export function trackerOf({ labels, annotations }: Metadata, settings: Settings): string | undefined {
  const mark = tracksByLabel(settings)
    ? labels?.[settings.appLabelKey ?? 'app.kubernetes.io/instance']
    : annotations?.[TRACKING_ID]?.split(':')[0];
  return mark?.replace('_', '/');
}

/** Whoever would undo a patch to the Application. */
export function ownerOf({ metadata }: Application, settings: Settings): Owner | undefined {
  const set = metadata.ownerReferences?.find(({ kind }) => kind === 'ApplicationSet');
  if (set) return { kind: 'ApplicationSet', name: set.name };
  const parent = trackerOf(metadata, settings);
  return parent ? { kind: 'Application', name: parent } : undefined;
}

/** Plain YAML renders the same each time. Helm, a plugin and Kustomize's remote bases need not. */
export function mayRenderUnstably({ status }: Application): boolean {
  const types = status?.sourceTypes ?? [status?.sourceType];
  return types.some((type) => type && type !== 'Directory');
}
