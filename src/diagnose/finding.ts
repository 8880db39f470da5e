// The vocabulary that `diff` and `explain` share.
import type { Difference } from '../drift/compare.ts';
import type { Schema } from '../drift/schema.ts';
import type { Path } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

export const CAUSES = [
  'ServerDefault',
  'AdmissionRewrite',
  'ControllerOwned',
  'DiscardedField',
  'ManualEdit',
  'PendingChange',
  'SyncRefused',
  'UnstableRender',
  'SharedResource',
  'RequiresPruning',
] as const;
export type Cause = (typeof CAUSES)[number];

/** No sync clears these causes, and only these are ever hidden by a rule. */
export function isIgnorable(cause: Cause | 'Unknown'): boolean {
  return cause === 'ServerDefault' || cause === 'AdmissionRewrite' || cause === 'ControllerOwned';
}

/** The server refuses a server-side apply of an object that has such a finding. */
export function failsDryRun({ cause }: { cause: Cause | 'Unknown' }): boolean {
  return cause === 'SyncRefused' || cause === 'DiscardedField';
}

/** Argo CD's diff strategies: its default, and those that `ServerSideApply=true` and `ServerSideDiff=true` pick. */
export const STRATEGIES = ['ClientSide', 'ServerSideApply', 'ServerSideDiff'] as const;
export type Strategy = (typeof STRATEGIES)[number];

/** What is known about one object. Each optional part turns inferences into facts. */
export interface Evidence {
  manifest: KubeObject;
  /** With its `managedFields`. Nothing, if the object is missing. */
  live: KubeObject | undefined;
  isNamespaceMissing?: boolean;
  schema?: Schema;
  /** What the server would store for the manifest, from a dry run. */
  dryRun?: KubeObject;
  /** The server has confirmed that it knows every field of the manifest. */
  hasOnlyKnownFields?: boolean;
  /** The server's refusal of this manifest, from a dry run or from the last sync. */
  rejection?: Rejection;
  /** This very manifest is the last one that was applied, and the apply succeeded. */
  isApplied?: boolean;
  /** The manifest of the last successful apply. */
  lastApplied?: KubeObject;
  /** Whether a sync applies the manifest server-side. If unknown, the live object's managers tell. */
  isServerSideApply?: boolean;
  /** Objects that may scale this one: HorizontalPodAutoscalers and ScaledObjects. Other kinds are ignored. */
  autoscalers?: KubeObject[];
  /** The two sides of Argo CD's own comparison. */
  argo?: { normalizedLive: KubeObject; predictedLive: KubeObject };
  /** Field managers that the user has declared to be controllers. */
  foreignManagers?: string[];
}

export interface Rejection {
  message: string;
  /** The details of the server's Status, where the caller has them. */
  causes?: { field?: string; reason?: string; message?: string }[];
}

/** Why no sync can succeed. */
export type Refusal = 'ImmutableField' | 'RepeatedKey' | 'StaleResourceVersion' | 'Rejected';

/** One difference and its cause. It is safe to print. An empty path stands for the whole object. */
export interface Finding extends Difference {
  cause: Cause;
  /** One clause that adds to the cause: the controller's name, or the server's objection. */
  detail?: string;
  /** For a `DiscardedField`: the real field that was most likely meant. */
  nearest?: Path;
  refusal?: Refusal;
  /** The two values mean the same. */
  isRespelled?: boolean;
  /** The manifest has an empty map or a null around it, which makes a client-side apply remove the whole map. */
  isInClearedMap?: boolean;
  /** The cause is the likeliest one, and only a dry run or a schema could confirm it. */
  isUnconfirmed?: boolean;
  /** `expected` and `live` are confidential, and have been replaced. */
  isRedacted?: boolean;
  /** Argo CD's own diff shows it. Set only where `Evidence.argo` is given. */
  isInArgoDiff?: boolean;
  /** The strategies under which Argo CD is expected to show it as OutOfSync, if no rule ignores it. */
  outOfSyncUnder: Strategy[];
}

export interface Diagnosis {
  findings: Finding[];
  /** What Argo CD's own diff shows and no finding accounts for. It is safe to print. */
  unexplained: Difference[];
}

/** A finding about the object as a whole. */
export function objectFinding(cause: Cause, detail?: string): Finding {
  const nowhere = { path: [], trail: [], expected: undefined, live: undefined, manager: undefined };
  return { ...nowhere, verdict: 'drift', cause, detail, outOfSyncUnder: [...STRATEGIES] };
}
