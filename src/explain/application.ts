// What an Application's own fields say about how it is compared and synced, and about who owns it.
import type { Strategy } from '../diagnose/finding.ts';
import { hasSyncOption, syncSettingsOf } from '../diagnose/sync-settings.ts';
import type { KubeObject } from '../object/types.ts';
import { type Application, keyOfResource, type Settings } from './argocd/types.ts';
import { trackerOf } from './tracking.ts';

export interface Owner {
  kind: 'ApplicationSet' | 'Application';
  name: string;
}

/** `hasServerSideDiff` covers the instance-wide setting, which the Application does not show. */
export function strategyOf(
  application: Application,
  hasServerSideDiff: boolean,
  object?: KubeObject,
): Strategy {
  const { strategy } = syncSettingsOf(application);
  if (hasServerSideDiff || strategy === 'ServerSideDiff') return 'ServerSideDiff';
  // An object that asks for a server-side apply itself is compared that way too.
  return hasSyncOption(application, 'ServerSideApply', object) ? 'ServerSideApply' : strategy;
}

/** Argo CD's sync status of each object, by `keyOfResource`. */
export function statusesOf({ status }: Application): Map<string, string | undefined> {
  return new Map(status?.resources?.map((resource) => [keyOfResource(resource), resource.status]));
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
