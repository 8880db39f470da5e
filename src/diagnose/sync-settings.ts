import { listAt, textAt } from '../object/path.ts';
import type { KubeObject, Metadata } from '../object/types.ts';
import type { SyncSettings } from './cures.ts';

export function optionsOf({ annotations }: Metadata, name: 'sync-options' | 'compare-options'): string[] {
  const options = (textAt(annotations, [`argocd.argoproj.io/${name}`]) ?? '').split(',');
  return options.map((option) => option.trim()).filter(Boolean);
}

/** An object's own annotation overrides its Application. */
export function hasSyncOption(application: KubeObject, name: string, object?: KubeObject): boolean {
  const own = object ? optionsOf(object.metadata, 'sync-options') : [];
  if (own.includes(`${name}=false`)) return false;
  return [...own, ...listAt(application, ['spec', 'syncPolicy', 'syncOptions'])].includes(`${name}=true`);
}

/** How an Application compares and syncs. Argo CD picks the diff strategy for the Application as a whole. */
export function syncSettingsOf(application: KubeObject): Required<SyncSettings> {
  const isServerSideDiff = optionsOf(application.metadata, 'compare-options').includes('ServerSideDiff=true');
  const otherwise = hasSyncOption(application, 'ServerSideApply') ? 'ServerSideApply' : 'ClientSide';
  return {
    strategy: isServerSideDiff ? 'ServerSideDiff' : otherwise,
    respectsIgnoreDifferences: hasSyncOption(application, 'RespectIgnoreDifferences'),
    barsServerSideDiff: hasSyncOption(application, 'Replace'),
  };
}
