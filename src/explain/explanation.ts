// The answer for one Application. All of it is safe to print.
import type { Cause, Finding, Strategy } from '../diagnose/finding.ts';
import type { Owner } from './application.ts';
import type { Application, ApplicationName, ResourceKey } from './argocd/types.ts';
import { safeText } from './notes.ts';

const OWN_CLUSTER = ['in-cluster', 'https://kubernetes.default.svc'];

export interface Advice {
  /** One of diagnose's cure types, or one that only an Application has. */
  type: string;
  text: string;
}

/** A finding that makes Argo CD show an object as OutOfSync. */
export interface Reason extends Omit<Finding, 'cause'> {
  cause: Cause | 'Unknown';
  /** Best first. `planCures` fills in the cause's usual cures where this is not set yet. */
  cures?: Advice[];
  /** Argo CD made up the expected value, so neither an edit of the manifest nor an ignore rule reaches it. */
  isArgoCdsOwn?: boolean;
  /** How the Application's patch cures it, if it does. */
  patchedBy?: 'ServerSideDiff' | 'IgnoreDifference';
}

export interface ObjectExplanation {
  resource: ResourceKey;
  /** The most severe comes first. A Synced object has none. */
  reasons: Reason[];
  /** Drift that Argo CD does not show, though no rule ignores it. */
  missed: Finding[];
}

export interface Explanation extends ApplicationName {
  status: 'Synced' | 'OutOfSync' | 'Error';
  error?: string;
  project?: string;
  /** The destination's name or URL, unless it is Argo CD's own cluster. */
  cluster?: string;
  syncOptions?: string[];
  strategy?: Strategy;
  owner?: Owner;
  /** Argo CD's own conditions, and a last sync that did not succeed. */
  notes: string[];
  objects: ObjectExplanation[];
  /** A JSON merge patch for the Application. */
  patch: object;
}

/** The order in which to cure them: nothing else can be cured while a sync is refused. */
const SEVERITY: Reason['cause'][] = [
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

export function bySeverity(one: { cause: Reason['cause'] }, other: { cause: Reason['cause'] }): number {
  return SEVERITY.indexOf(one.cause) - SEVERITY.indexOf(other.cause);
}

/** What the Application says by itself, before any of its objects is looked at. */
export function outline({ metadata: { name, namespace }, spec, status }: Application): Explanation {
  const cluster = spec?.destination?.name ?? spec?.destination?.server;
  return {
    name,
    namespace,
    status: status?.sync?.status === 'Synced' ? 'Synced' : 'OutOfSync',
    project: spec?.project,
    cluster: cluster && !OWN_CLUSTER.includes(cluster) ? safeText(cluster) : undefined,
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
