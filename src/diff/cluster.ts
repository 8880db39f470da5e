import { Schema } from '../drift/schema.ts';
import type { KubeClient } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { ApiError, hasCode } from '../kube/errors.ts';
import { fetchDocument } from '../kube/openapi.ts';
import { type Address, resourcePath } from '../kube/paths.ts';
import { stableResource } from '../kube/stable-resources.ts';
import type { Manifest } from '../manifests/parse.ts';
import { groupBy } from '../object/group.ts';
import { resourceName } from '../object/keys.ts';
import { groupOf, type KubeObject } from '../object/types.ts';

/** One list is cheaper than a request for each of many small objects. Large ones would only fill the memory. */
const LIST = { minObjects: 5, maxMeanBytes: 32 * 2 ** 10, maxBytes: 8 * 2 ** 20 };

/** The objects of one kind and namespace that the input holds. */
interface Collection {
  wanted: number;
  bytes: number;
  listed?: Promise<Map<string, KubeObject>>;
}

/** Reads objects of any kind, and their schemas. */
export class Cluster {
  /** For objects that name none. */
  readonly namespace: string;
  readonly #client: KubeClient;
  readonly #discovery: Discovery;
  readonly #collections = new Map<string, Collection>();
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(client: KubeClient, namespace: string, manifests: Manifest[]) {
    this.namespace = namespace;
    this.#client = client;
    this.#discovery = new Discovery(client);
    const byDocument = groupBy(manifests, ({ document }) => document);
    for (const { object, document } of manifests) {
      const key = this.#collectionKey(object);
      const { wanted = 0, bytes = 0 } = this.#collections.get(key) ?? {};
      const size = document.text.length / (byDocument.get(document)?.length ?? 1);
      this.#collections.set(key, { wanted: wanted + 1, bytes: bytes + size });
    }
  }

  /** Nothing, if the cluster does not serve the kind. */
  async addressOf({ apiVersion, kind, metadata }: KubeObject): Promise<Address | undefined> {
    const resource = stableResource(apiVersion, kind) ?? (await this.#discovery.find(apiVersion, kind));
    if (!resource) return undefined;
    const namespace = resource.namespaced ? metadata.namespace || this.namespace : undefined;
    return { apiVersion, plural: resource.name, namespace, name: metadata.name };
  }

  /** The live object, from a list if many of its kind are wanted. */
  async readInBulk(object: KubeObject, address: Address): Promise<KubeObject | undefined> {
    const collection = this.#collections.get(this.#collectionKey(object));
    if (!collection || !isWorthListing(collection)) return this.read(address);
    const page = await (collection.listed ??= this.#firstPage(address, collection.wanted * 2));
    const listed = page.get(object.metadata.name);
    page.delete(object.metadata.name);
    return listed ? { ...listed, apiVersion: object.apiVersion, kind: object.kind } : this.read(address);
  }

  async read(address: Address): Promise<KubeObject | undefined> {
    try {
      return await this.#client.find<KubeObject>({ path: resourcePath(address) });
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      const resource = resourceName({ plural: address.plural, group: groupOf(address.apiVersion) });
      const where = address.namespace ? `in namespace ${address.namespace}` : 'cluster-wide';
      throw new Error(`you lack the verb "get" on ${resource} ${where}`, { cause: error });
    }
  }

  /** Nothing, if the server publishes none or the user may not read it. */
  schemaOf({ apiVersion, kind }: KubeObject): Promise<Schema | undefined> {
    return this.#once(`schema ${apiVersion} ${kind}`, async () => {
      const document = this.#once(`schemas ${apiVersion}`, () =>
        unlessRefused(fetchDocument(this.#client, apiVersion)),
      );
      return Schema.ofKind(await document, kind);
    });
  }

  /** Empty, if the user may not list them. */
  autoscalersIn(namespace: string | undefined): Promise<KubeObject[]> {
    const address = { apiVersion: 'autoscaling/v2', plural: 'horizontalpodautoscalers', namespace };
    return this.#once(`autoscalers ${namespace ?? ''}`, async () =>
      ((await this.#list(address, {})) ?? []).map((item) => ({ ...item, kind: 'HorizontalPodAutoscaler' })),
    );
  }

  /** Argo CD's Applications of this name, as far as the user may read them. */
  applicationsNamed(name: string, namespace: string | undefined): Promise<KubeObject[]> {
    const address = { apiVersion: 'argoproj.io/v1alpha1', plural: 'applications' };
    return this.#once(`applications ${namespace ?? ''} ${name}`, async () => {
      const query = { fieldSelector: `metadata.name=${name}` };
      const listed = namespace ? undefined : await this.#list(address, query);
      if (listed) return listed;
      const path = resourcePath({ ...address, name, namespace: namespace ?? 'argocd' });
      const application = await unlessRefused(this.#client.find<KubeObject>({ path }));
      return application ? [application] : [];
    });
  }

  /** One page only, so a large namespace costs no more than the job. What it lacks is read by name. */
  async #firstPage(address: Address, limit: number): Promise<Map<string, KubeObject>> {
    const items = (await this.#list({ ...address, name: undefined }, { limit })) ?? [];
    return new Map(items.map((item) => [item.metadata.name, item]));
  }

  /** Nothing, if the user may not list them. A kind that is not served has none. */
  #list(address: Address, query: Record<string, string | number>): Promise<KubeObject[] | undefined> {
    const page = this.#client.find<{ items: KubeObject[] | null }>({ path: resourcePath(address), query });
    return unlessRefused(page.then((it) => it?.items ?? []));
  }

  #once<Answer>(key: string, ask: () => Promise<Answer>): Promise<Answer> {
    if (!this.#answers.has(key)) this.#answers.set(key, ask());
    return this.#answers.get(key) as Promise<Answer>;
  }

  #collectionKey({ apiVersion, kind, metadata }: KubeObject): string {
    return [apiVersion, kind, metadata.namespace || this.namespace].join(' ');
  }
}

function isWorthListing({ wanted, bytes }: Collection): boolean {
  return wanted >= LIST.minObjects && bytes <= Math.min(LIST.maxBytes, wanted * LIST.maxMeanBytes);
}

/** For evidence that a verdict can do without. */
async function unlessRefused<Answer>(answer: Promise<Answer>): Promise<Answer | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof ApiError && error.code !== 401) return undefined;
    throw error;
  }
}
