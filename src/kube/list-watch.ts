import { apiVersionOf, type KubeObject, type ResourceType } from '../object/types.ts';
import { type KubeClient, parseAnswer, type Request } from './client.ts';
import type { Discovery } from './discovery.ts';
import { ApiError } from './errors.ts';
import { forEachInnerObject, forEachLine } from './json-stream.ts';
import { resourcePath } from './paths.ts';

const PAGE_SIZE = 500;
/**
 * A watch that outstays its time is how a dead connection shows, so watches are short.
 * Where there are many, they last longer, so that renewing them stays a light load on the server.
 */
const WATCH = { minSeconds: 20, maxSeconds: 240, renewalsPerSecond: 4 };
const SILENCE_MARGIN_SECONDS = 5;

/** Which objects of a kind to read. */
export interface Collection {
  type: ResourceType;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** The server sends only each object's `metadata`. `apiVersion` and `kind` are still the object's own. */
  metadataOnly?: boolean;
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

/** Hands over events until the server ends the watch. Throws if it fails or falls silent. */
export type Watch = (take: (event: WatchEvent) => void) => Promise<void>;

/** What a reflector asks of the server about one collection. */
export interface ListWatch {
  /** The best version that is served, or nothing if the API is absent. `known` is taken to be served. */
  servedVersion(known: string | undefined): Promise<string | undefined>;
  /** Hands over each object, and resolves with the resource version of the list. */
  list(apiVersion: string, take: (object: KubeObject) => void, signal: AbortSignal): Promise<string>;
  /** Resolves once the server has accepted the watch. */
  watch(apiVersion: string, resourceVersion: string, signal: AbortSignal): Promise<Watch>;
  /** The resource version that a list would have now. */
  latestVersion(apiVersion: string, signal: AbortSignal): Promise<string>;
}

interface ListMeta {
  resourceVersion: string;
  continue?: string;
}

export class ApiListWatch implements ListWatch {
  static #openWatches = 0;
  readonly #collection: Collection;
  readonly #client: KubeClient;
  readonly #discovery: Discovery;

  constructor(collection: Collection, client: KubeClient, discovery: Discovery) {
    this.#collection = collection;
    this.#client = client;
    this.#discovery = discovery;
  }

  async servedVersion(known: string | undefined): Promise<string | undefined> {
    const { group, versions, kind } = this.#collection.type;
    for (const apiVersion of versions.map((version) => apiVersionOf(group, version))) {
      if (apiVersion === known || (await this.#discovery.find(apiVersion, kind))) return apiVersion;
    }
    return undefined;
  }

  async list(apiVersion: string, take: (object: KubeObject) => void, signal: AbortSignal): Promise<string> {
    const { kind } = this.#collection.type;
    const accept = this.#collection.metadataOnly ? metadataAs('PartialObjectMetadataList') : undefined;
    let next: string | undefined;
    for (;;) {
      const request = this.#request(apiVersion, { limit: PAGE_SIZE, continue: next });
      const response = await this.#client.stream({ ...request, accept, signal });
      // A page can be hundreds of megabytes, so it is never held whole.
      let page: ListMeta | undefined;
      await forEachInnerObject(response.setEncoding('utf8'), (json) => {
        const part = parseAnswer(json) as KubeObject | ListMeta;
        if ('metadata' in part) take(Object.assign(part, { apiVersion, kind }));
        else page = part;
      });
      if (!page?.resourceVersion) throw new Error(`the server's answer is not a list of ${kind}`);
      if (!page.continue) return page.resourceVersion;
      next = page.continue;
    }
  }

  async watch(apiVersion: string, resourceVersion: string, signal: AbortSignal): Promise<Watch> {
    const { type, metadataOnly } = this.#collection;
    const timeoutSeconds = watchSeconds(ApiListWatch.#openWatches);
    const response = await this.#client.stream({
      ...this.#request(apiVersion, {
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion,
        timeoutSeconds,
      }),
      accept: metadataOnly ? metadataAs('PartialObjectMetadata') : undefined,
      idleTimeoutMs: (timeoutSeconds + SILENCE_MARGIN_SECONDS) * 1000,
      signal,
    });
    ApiListWatch.#openWatches++;
    response.once('close', () => ApiListWatch.#openWatches--);
    return (take) =>
      forEachLine(response.setEncoding('utf8'), (line) => {
        const event = parseAnswer(line) as WatchEvent | { type: 'ERROR'; object: { code: number } };
        if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object);
        Object.assign(event.object, { apiVersion, kind: type.kind });
        take(event);
      });
  }

  async latestVersion(apiVersion: string, signal: AbortSignal): Promise<string> {
    // With a label selector, the server would search the collection for a match.
    const request = this.#request(apiVersion, { labelSelector: undefined, limit: 1 });
    const accept = metadataAs('PartialObjectMetadataList');
    return (await this.#client.send<{ metadata: ListMeta }>({ ...request, accept, signal })).metadata
      .resourceVersion;
  }

  #request(apiVersion: string, query: Request['query']): Request {
    const { type, namespace, labelSelector, fieldSelector } = this.#collection;
    const path = resourcePath({ apiVersion, plural: type.plural, namespace });
    return { path, query: { labelSelector, fieldSelector, ...query } };
  }
}

/** The jitter keeps watches that began together from ending together. */
function watchSeconds(openWatches: number): number {
  const { minSeconds, maxSeconds, renewalsPerSecond } = WATCH;
  const seconds = Math.min(maxSeconds, Math.max(minSeconds, openWatches / renewalsPerSecond));
  return Math.floor(seconds * (1 + Math.random() / 4));
}

/** An aggregated API that cannot cut objects down may send them whole. */
function metadataAs(kind: string): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;
}
