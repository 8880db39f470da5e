import type { KubeClient, Request } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { hasCode } from '../kube/errors.ts';
import { type Address, resourcePath } from '../kube/paths.ts';
import { groupOf, type KubeObject } from '../object/types.ts';

const DRY_RUN = { dryRun: 'All', fieldValidation: 'Ignore' };

export interface Rendition {
  defaulted: KubeObject;
  isFromCreation: boolean;
}

/** Asks the cluster about objects of any kind. Whatever it sends that is not a read is a dry run. */
export class Cluster {
  readonly #client: KubeClient;
  readonly #discovery: Discovery;
  readonly #namespace: string;

  constructor(client: KubeClient, namespace: string) {
    this.#client = client;
    this.#discovery = new Discovery(client);
    this.#namespace = namespace;
  }

  /** Nothing, if the cluster does not serve the kind. */
  async addressOf({ apiVersion, kind, metadata }: KubeObject): Promise<Address | undefined> {
    const resource = await this.#discovery.find(apiVersion, kind);
    if (!resource) return undefined;
    const namespace = resource.namespaced ? metadata.namespace || this.#namespace : undefined;
    return { apiVersion, plural: resource.name, namespace, name: metadata.name };
  }

  read(address: Address): Promise<KubeObject | undefined> {
    return needing('get', address, this.#client.find({ path: resourcePath(address) }));
  }

  /** What the server would store for the manifest: all of its defaults, and nothing that others have added. */
  async render(manifest: KubeObject, live: KubeObject, address: Address): Promise<Rendition> {
    // An exported manifest still has the identity of the object that it came from.
    const { labels, annotations, finalizers, ownerReferences } = manifest.metadata;
    const metadata = { name: address.name, labels, annotations, finalizers, ownerReferences };
    try {
      const body = { ...manifest, metadata: { ...metadata, resourceVersion: live.metadata.resourceVersion } };
      return {
        defaulted: await this.#dryRun('update', address, { method: 'PUT', body }),
        isFromCreation: false,
      };
    } catch (refusal) {
      // An immutable field differs, or was generated, as a Job's selector is. A namesake can still be tried out.
      if (!hasCode(refusal, 422)) throw refusal;
      const body = {
        ...manifest,
        metadata: {
          ...metadata,
          name: undefined,
          generateName: manifest.metadata.name.slice(0, 40).replace(/\W+$/, ''),
        },
      };
      const defaulted = await this.#dryRun(
        'create',
        { ...address, name: undefined },
        { method: 'POST', body },
      ).catch((error: unknown) => {
        throw error instanceof MissingVerbError ? error : refusal;
      });
      return { defaulted, isFromCreation: true };
    }
  }

  #dryRun(verb: string, address: Address, request: Omit<Request, 'path'>): Promise<KubeObject> {
    return needing(
      verb,
      address,
      this.#client.send({ ...request, path: resourcePath(address), query: DRY_RUN }),
    );
  }
}

class MissingVerbError extends Error {}

async function needing<Answer>(verb: string, address: Address, answer: Promise<Answer>): Promise<Answer> {
  try {
    return await answer;
  } catch (error) {
    // Admission and quotas answer 403 too.
    if (!hasCode(error, 403) || !error.message.includes(`cannot ${verb} resource`)) throw error;
    const resource = [address.plural, groupOf(address.apiVersion)].filter(Boolean).join('.');
    const where = address.namespace ? `in namespace ${address.namespace}` : 'cluster-wide';
    const why = verb === 'get' ? '' : ', which a dry run needs though it changes nothing';
    throw new MissingVerbError(`you lack the verb "${verb}" on ${resource} ${where}${why}`);
  }
}
