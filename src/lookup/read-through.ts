// Evaluates against a cluster with plain requests, for commands that run once and keep no cache.
import type { ClusterView } from '../instance/cluster-view.ts';
import type { KubeClient } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { hasCode } from '../kube/errors.ts';
import { resourcePath } from '../kube/paths.ts';
import { keyOf } from '../object/keys.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../object/types.ts';

/** With no name, every object of the kind. */
interface Query {
  type: ResourceType;
  namespace: string | undefined;
  name?: string;
}

/** Reads a cluster on demand, and each object once. What the user may not read is unknown, and no error. */
export class ReadThrough {
  readonly #client: KubeClient;
  readonly #discovery: Discovery;
  readonly #answers = new Map<string, KubeObject[]>();
  readonly #requests = new Map<string, Promise<void>>();
  readonly #unreadable = new Set<string>();

  constructor(client: KubeClient) {
    this.#client = client;
    this.#discovery = new Discovery(client);
  }

  /** Runs a pure function until everything that it looks at has been fetched, and resolves with its last result. */
  async evaluate<Result>(namespace: string, compute: (view: ClusterView) => Result): Promise<Result> {
    for (;;) {
      const requests: Promise<void>[] = [];
      const read = (query: Query): KubeObject[] => {
        const key = keyOfQuery(query);
        if (!this.#answers.has(key)) requests.push(this.#fetchOnce(key, query));
        return this.#answers.get(key) ?? [];
      };
      const result = compute({
        find: (type, name, where = namespace) =>
          name ? read({ type, namespace: where, name })[0] : undefined,
        list: (type) => read({ type, namespace }),
        knows: (type, where = namespace) => !this.#unreadable.has(keyOfQuery({ type, namespace: where })),
      });
      if (requests.length === 0) return result;
      await Promise.all(requests);
    }
  }

  /** One object, or with no name a whole kind. Nothing, if the cluster does not serve the kind. It throws if that is forbidden. */
  async get({ type, namespace, name }: Query): Promise<KubeObject[] | undefined> {
    for (const apiVersion of type.versions.map((version) => apiVersionOf(type.group, version))) {
      if (type.versions.length > 1 && !(await this.#discovery.find(apiVersion, type.kind))) continue;
      const path = resourcePath({
        apiVersion,
        plural: type.plural,
        namespace: type.isClusterScoped ? undefined : namespace,
        name,
      });
      const answer = await this.#client.find<KubeObject & { items?: KubeObject[] }>({ path });
      if (name !== undefined) return answer ? [answer] : [];
      return answer?.items?.map((item) => ({ ...item, apiVersion, kind: type.kind }));
    }
    return undefined;
  }

  #fetchOnce(key: string, query: Query): Promise<void> {
    const request = this.#requests.get(key) ?? this.#fetch(key, query);
    this.#requests.set(key, request);
    return request;
  }

  async #fetch(key: string, query: Query): Promise<void> {
    const objects = await this.get(query).catch((error: unknown) => {
      if (hasCode(error, 403)) return undefined;
      throw error;
    });
    if (!objects) this.#unreadable.add(keyOfQuery({ ...query, name: undefined }));
    this.#answers.set(key, objects ?? []);
  }
}

function keyOfQuery({ type, namespace, name = '' }: Query): string {
  return keyOf(type, type.isClusterScoped ? undefined : namespace, name);
}
