import { uptimeMs } from '../runtime/clock.ts';
import type { KubeClient } from './client.ts';
import { apiPath } from './paths.ts';

export interface ApiResource {
  /** The plural, with `/status` or the like on a subresource. */
  name: string;
  kind: string;
  namespaced: boolean;
  verbs: string[];
}

/** What the cluster serves. Callers that ask about one API within `maxAgeMs` share one request. */
export class Discovery {
  readonly #client: KubeClient;
  readonly #maxAgeMs: number;
  readonly #answers = new Map<string, { expires: number; resources: Promise<ApiResource[]> }>();

  constructor(client: KubeClient, maxAgeMs = Infinity) {
    this.#client = client;
    this.#maxAgeMs = maxAgeMs;
  }

  /** `undefined` means that the kind is absent. An API that is merely unavailable throws. */
  async find(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    let answer = this.#answers.get(apiVersion);
    if (!answer || uptimeMs() > answer.expires) {
      const list = this.#client.find<{ resources: ApiResource[] }>({ path: apiPath(apiVersion) });
      answer = {
        expires: uptimeMs() + this.#maxAgeMs,
        resources: list.then((it) => it?.resources ?? []),
      };
      this.#answers.set(apiVersion, answer);
    }
    return (await answer.resources).find(
      (resource) => resource.kind === kind && !resource.name.includes('/'),
    );
  }
}
