// What the last sync did with each object. It tells "git is ahead" from "the server changed what was applied".
import { isSame } from '../drift/values.ts';
import {
  type Application,
  keyOfResource,
  type Rendering,
  type ResourceKey,
  type ResourceResult,
} from './argocd/types.ts';

export interface SyncRecord {
  rendering: Rendering;
  /** How that sync's input relates to what Argo CD compares now. */
  input: 'Same' | 'OtherRevision' | 'OtherSource';
  /** Absent if the object was not part of the last operation, and the record is of an earlier, complete sync. */
  result?: ResourceResult;
  /** When the first of the consecutive syncs of this rendering began. A repeated sync leaves no mark on an object. */
  startedAt: string | undefined;
}

type Sync = Pick<SyncRecord, 'rendering' | 'input' | 'startedAt'>;

export class SyncHistory {
  readonly #lastOperation: Sync | undefined;
  readonly #lastComplete: Sync | undefined;
  readonly #results: Map<string, ResourceResult>;
  readonly #namespace: string | undefined;

  constructor({ spec, status = {} }: Application) {
    const { sync = {}, history = [] } = status;
    const { operation, syncResult, startedAt } = status.operationState ?? {};
    const { dryRun, manifests } = operation?.sync ?? {};
    const results = (syncResult?.resources ?? []).filter(({ hookType }) => !hookType && !dryRun);
    this.#namespace = spec?.destination?.namespace;
    const current = { ...sync.comparedTo, revision: sync.revision, revisions: sync.revisions };
    const firstStartOf = (rendering: Rendering): string | undefined =>
      history[history.findLastIndex((it) => inputOf(it, rendering) !== 'Same') + 1]?.deployStartedAt;
    // A sync of local manifests applied something that no revision holds.
    const syncOf = (rendering: Rendering | undefined, time?: string): Sync | undefined =>
      rendering && !manifests
        ? { rendering, input: inputOf(rendering, current), startedAt: firstStartOf(rendering) ?? time }
        : undefined;
    this.#lastOperation = syncOf(syncResult, startedAt);
    this.#lastComplete = syncOf(history.at(-1));
    this.#results = new Map(results.map((result) => [keyOfResource(result), result]));
  }

  recordOf(resource: ResourceKey): SyncRecord | undefined {
    // A result lists a cluster-scoped object under the destination's namespace.
    const result =
      this.#results.get(keyOfResource(resource)) ??
      this.#results.get(keyOfResource({ ...resource, namespace: resource.namespace ?? this.#namespace }));
    const sync = result ? this.#lastOperation : this.#lastComplete;
    return sync && { ...sync, result };
  }
}

function inputOf(synced: Rendering, current: Rendering): SyncRecord['input'] {
  if (!isSame(sourcesOf(synced), sourcesOf(current))) return 'OtherSource';
  return isSame(revisionsOf(synced), revisionsOf(current)) ? 'Same' : 'OtherRevision';
}

function revisionsOf({ revision, revisions }: Rendering): (string | undefined)[] {
  return revisions ?? [revision];
}

/** Without the branch or version that is asked for, since the revision says what that came to. */
function sourcesOf({ source, sources }: Rendering): unknown {
  return (sources ?? [source]).map((it) => ({ ...it, targetRevision: undefined }));
}
