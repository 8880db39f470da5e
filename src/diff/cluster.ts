import type { KubeClient, Request } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { hasCode } from '../kube/errors.ts';
import { type Address, resourcePath } from '../kube/paths.ts';
import { resourceName } from '../object/keys.ts';
import { groupOf, type KubeObject } from '../object/types.ts';

const DRY_RUN = { dryRun: 'All', fieldValidation: 'Ignore' };
/** From this many objects of one collection on, one list is cheaper than a request for each. */
const LIST_FROM = 5;

/** Asks the cluster about objects of any kind. Whatever it sends that is not a read is a dry run. */
export class Cluster {
  readonly #client: KubeClient;
  readonly #discovery: Discovery;
  readonly #namespace: string;
  /** By kind and namespace: how many objects will be read, and their list if that has been asked for. */
  readonly #collections = new Map<string, { wanted: number; listed?: Promise<Map<string, KubeObject>> }>();

  constructor(client: KubeClient, namespace: string, objects: KubeObject[]) {
    this.#client = client;
    this.#discovery = new Discovery(client);
    this.#namespace = namespace;
    for (const key of objects.map(collectionKey)) {
      this.#collections.set(key, { wanted: (this.#collections.get(key)?.wanted ?? 0) + 1 });
    }
  }

  /** Nothing, if the cluster does not serve the kind. */
  async addressOf({ apiVersion, kind, metadata }: KubeObject): Promise<Address | undefined> {
    const resource = await this.#discovery.find(apiVersion, kind);
    if (!resource) return undefined;
    const namespace = resource.namespaced ? metadata.namespace || this.#namespace : undefined;
    return { apiVersion, plural: resource.name, namespace, name: metadata.name };
  }

  /** The live object, from a list if many of its kind are wanted. */
  async readInBulk(object: KubeObject, address: Address): Promise<KubeObject | undefined> {
    const collection = this.#collections.get(collectionKey(object));
    if (!collection || collection.wanted < LIST_FROM) return this.read(address);
    const listed = (await (collection.listed ??= this.#list(address, collection.wanted))).get(
      object.metadata.name,
    );
    return listed ? { ...listed, apiVersion: object.apiVersion, kind: object.kind } : this.read(address);
  }

  read(address: Address): Promise<KubeObject | undefined> {
    return needing('get', address, this.#client.find({ path: resourcePath(address) }));
  }

  /** What the server would store for the manifest: all of its defaults, and nothing that others have added. */
  async render(manifest: KubeObject, live: KubeObject, address: Address): Promise<KubeObject> {
    // An exported manifest still has the identity of the object that it came from.
    const { name, labels, annotations, finalizers, ownerReferences } = manifest.metadata;
    const as = (identity: object): object => ({
      ...manifest,
      metadata: { labels, annotations, finalizers, ownerReferences, ...identity },
    });
    try {
      return await this.#dryRun('update', address, {
        method: 'PUT',
        // One empty entry turns off the tracking of owners, which is most of the server's work and of its answer.
        body: as({ name, resourceVersion: live.metadata.resourceVersion, managedFields: [{}] }),
      });
    } catch (refusal) {
      // An immutable field differs, or was generated, as a Job's selector is. A namesake can still be tried out.
      if (!hasCode(refusal, 422)) throw refusal;
      const body = as({ generateName: name.slice(0, 40).replace(/\W+$/, '') });
      return this.#dryRun('create', { ...address, name: undefined }, { method: 'POST', body }).catch(
        (error: unknown) => {
          throw error instanceof MissingVerbError ? error : refusal;
        },
      );
    }
  }

  /** One page only, so a large namespace costs no more than the job. What it lacks is read by name. */
  async #list(address: Address, wanted: number): Promise<Map<string, KubeObject>> {
    const request = { path: resourcePath({ ...address, name: undefined }), query: { limit: wanted * 2 } };
    const page = await this.#client.send<{ items: KubeObject[] | null }>(request).catch(() => undefined);
    return new Map(page?.items?.map((item) => [item.metadata.name, item]));
  }

  #dryRun(verb: string, address: Address, request: Omit<Request, 'path'>): Promise<KubeObject> {
    return needing(
      verb,
      address,
      this.#client.send({ ...request, path: resourcePath(address), query: DRY_RUN }),
    );
  }
}

function collectionKey({ apiVersion, kind, metadata }: KubeObject): string {
  return [apiVersion, kind, metadata.namespace].join(' ');
}

class MissingVerbError extends Error {}

async function needing<Answer>(verb: string, address: Address, answer: Promise<Answer>): Promise<Answer> {
  try {
    return await answer;
  } catch (error) {
    // Admission and quotas answer 403 too.
    if (!hasCode(error, 403) || !error.message.includes(`cannot ${verb} resource`)) throw error;
    const resource = resourceName({ plural: address.plural, group: groupOf(address.apiVersion) });
    const where = address.namespace ? `in namespace ${address.namespace}` : 'cluster-wide';
    const why = verb === 'get' ? '' : ', which a dry run needs though it changes nothing';
    throw new MissingVerbError(`you lack the verb "${verb}" on ${resource} ${where}${why}`);
  }
}
