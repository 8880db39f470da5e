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
}

export class SyncHistory {
  readonly #current: Rendering;
  readonly #lastOperation: Rendering | undefined;
  readonly #lastComplete: Rendering | undefined;
  readonly #results: Map<string, ResourceResult>;
  readonly #namespace: string | undefined;

  constructor({ spec, status = {} }: Application) {
    const { sync = {}, history } = status;
    const { operation, syncResult } = status.operationState ?? {};
    const { dryRun, manifests } = operation?.sync ?? {};
    const results = (syncResult?.resources ?? []).filter(({ hookType }) => !hookType && !dryRun);
    this.#namespace = spec?.destination?.namespace;
    this.#current = { ...sync.comparedTo, revision: sync.revision, revisions: sync.revisions };
    // A sync of local manifests applied something that no revision holds.
    [this.#lastOperation, this.#lastComplete] = manifests ? [] : [syncResult, history?.at(-1)];
    this.#results = new Map(results.map((result) => [keyOfResource(result), result]));
  }

  recordOf(resource: ResourceKey): SyncRecord | undefined {
    // A result files a cluster-scoped object under the destination's namespace.
    const result =
      this.#results.get(keyOfResource(resource)) ??
      this.#results.get(keyOfResource({ ...resource, namespace: resource.namespace ?? this.#namespace }));
    const rendering = result ? this.#lastOperation : this.#lastComplete;
    return rendering && { rendering, input: this.#inputOf(rendering), result };
  }

  #inputOf(rendering: Rendering): SyncRecord['input'] {
    if (!isSame(sourcesOf(rendering), sourcesOf(this.#current))) return 'OtherSource';
    return isSame(revisionsOf(rendering), revisionsOf(this.#current)) ? 'Same' : 'OtherRevision';
  }
}

function revisionsOf({ revision, revisions }: Rendering): (string | undefined)[] {
  return revisions ?? [revision];
}

/** Without the branch or version that is asked for, since the revision says what that came to. */
function sourcesOf({ source, sources }: Rendering): unknown {
  return (sources ?? [source]).map((it) => ({ ...it, targetRevision: undefined }));
}
