// The answer for one Application. All of it is safe to print.
import type { Cause, Finding, Strategy } from '../diagnose/finding.ts';
import type { Owner } from './application.ts';
import type { Application, ApplicationName, ResourceKey } from './argocd/types.ts';

export interface Advice {
  /** One of diagnose's cure types, or one that only an Application has. */
  type: string;
  text: string;
}

/** A finding that Argo CD holds against an object. */
export interface Reason extends Omit<Finding, 'cause'> {
  cause: Cause | 'Unknown';
  /** Best first. Until the cures are worked out, it is set only where those of the cause would be wrong. */
  cures?: Advice[];
  /** The expected value is of Argo CD's making, so neither an edit of the manifest nor an ignore rule reaches it. */
  isArgoCdsOwn?: boolean;
  /** How the Application's patch cures it, if it does. */
  patchedBy?: 'ServerSideDiff' | 'IgnoreDifference';
}

export interface ObjectExplanation {
  resource: ResourceKey;
  /** The gravest comes first. There is none if Argo CD holds the object Synced. */
  reasons: Reason[];
  /** Drift that Argo CD does not show, though no rule ignores it. */
  missed: Finding[];
}

export interface Explanation extends ApplicationName {
  status: 'Synced' | 'OutOfSync' | 'Error';
  error?: string;
  project?: string;
  syncOptions?: string[];
  strategy?: Strategy;
  owner?: Owner;
  /** Argo CD's own conditions, and a last sync that did not succeed. */
  notes: string[];
  objects: ObjectExplanation[];
  /** A JSON merge patch for the Application. */
  patch: object;
}

/** Causes that must be dealt with first come first: nothing else can be cured while a sync is refused. */
const GRAVITY: Reason['cause'][] = [
  'SyncRefused',
  'SharedResource',
  'DiscardedField',
  'UnstableRender',
  'ManualEdit',
  'PendingChange',
  'RequiresPruning',
  'ControllerOwned',
  'AdmissionRewrite',
  'ServerDefault',
  'Unknown',
];

export function byGravity(one: { cause: Reason['cause'] }, other: { cause: Reason['cause'] }): number {
  return GRAVITY.indexOf(one.cause) - GRAVITY.indexOf(other.cause);
}

/** What the Application says by itself, before any of its objects is looked at. */
export function outline({ metadata: { name, namespace }, spec, status }: Application): Explanation {
  return {
    name,
    namespace,
    status: status?.sync?.status === 'Synced' ? 'Synced' : 'OutOfSync',
    project: spec?.project,
    syncOptions: spec?.syncPolicy?.syncOptions ?? [],
    notes: [],
    objects: [],
    patch: {},
  };
}

export function nameOf({ namespace, name }: ApplicationName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function failed(name: ApplicationName, error: string): Explanation {
  return { ...name, status: 'Error', error, notes: [], objects: [], patch: {} };
}
