// The parts of Argo CD's API that `explain` reads. The server leaves out whatever is empty or false.
import type { IgnoreRule } from '../../diagnose/ignore-rules.ts';
import { parseJson } from '../../object/json.ts';
import type { KubeObject } from '../../object/types.ts';

export interface ApplicationName {
  name: string;
  /** Absent for Argo CD's own namespace. */
  namespace?: string;
}

export interface ResourceKey {
  group?: string;
  kind: string;
  namespace?: string;
  name: string;
}

export interface ResourceStatus extends ResourceKey {
  status?: 'Synced' | 'OutOfSync' | 'Unknown';
}

export interface ResourceResult extends ResourceKey {
  status?: 'Synced' | 'SyncFailed' | 'Pruned' | 'PruneSkipped';
  message?: string;
  hookType?: string;
  hookPhase?: string;
}

export interface Source {
  targetRevision?: string;
}

/** What was rendered. An Application with several sources uses the plural fields. */
export interface Rendering {
  revision?: string;
  revisions?: string[];
  source?: Source;
  sources?: Source[];
}

export interface OperationState {
  phase: 'Running' | 'Terminating' | 'Failed' | 'Error' | 'Succeeded';
  message?: string;
  startedAt?: string;
  operation?: { sync?: { dryRun?: boolean; manifests?: string[] } };
  syncResult?: Rendering & { resources?: ResourceResult[]; managedNamespaceMetadata?: object };
}

export interface Application extends KubeObject {
  spec?: {
    project?: string;
    destination?: { server?: string; name?: string; namespace?: string };
    ignoreDifferences?: IgnoreRule[];
    syncPolicy?: { syncOptions?: string[]; managedNamespaceMetadata?: object };
  };
  status?: {
    sync?: Rendering & { status?: 'Synced' | 'OutOfSync' | 'Unknown'; comparedTo?: Rendering };
    resources?: ResourceStatus[];
    conditions?: { type: string; message: string }[];
    operationState?: OperationState;
    /** The syncs that succeeded, oldest first. */
    history?: (Rendering & { deployStartedAt?: string })[];
    sourceType?: string;
    sourceTypes?: string[];
  };
}

/** Each state is an object as JSON, or `"null"`. */
export interface ManagedResource extends ResourceKey {
  targetState?: string;
  liveState?: string;
  /** Argo CD shows an object as OutOfSync when these two differ. Ignore rules have been applied to both. */
  normalizedLiveState?: string;
  predictedLiveState?: string;
  modified?: boolean;
}

export interface Settings {
  /** As in `v3.4.3+1801122`. */
  version?: string;
  appLabelKey?: string;
  /** Empty before Argo CD 3.0, where it means `label`. */
  trackingMethod?: string;
}

export function keyOfResource({ group, kind, namespace, name }: ResourceKey): string {
  return [group, kind, namespace, name].join('/');
}

export function parseState(state: string | undefined): KubeObject | undefined {
  const object = parseJson(state ?? 'null') as Partial<KubeObject> | null;
  // Where a comparison failed, Argo CD gives `{}`.
  return object?.metadata ? (object as KubeObject) : undefined;
}
