import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../object/text.ts';
import { uptimeMs } from '../runtime/clock.ts';
import { type Headers, loadCredentials } from './credentials.ts';
import { Dialer } from './dialer.ts';
import { UnreachableError } from './errors.ts';
import type { KubeConfig } from './kubeconfig.ts';
import { type HttpRequest, type HttpResponse, Transport } from './transport.ts';

interface Session {
  transport: Transport;
  headers: Headers;
}

/** The authenticated way to the API server. It follows credentials as they rotate. */
export class Connection {
  readonly #load: () => KubeConfig;
  #config: KubeConfig | undefined;
  #session: Promise<Session> | undefined;
  #expires = Infinity;
  #pool: { transport: Transport; identity: unknown } | undefined;

  constructor(load: () => KubeConfig) {
    this.#load = load;
  }

  /** After a 401, the next request reads the kubeconfig and every file that it names again. */
  async send(request: HttpRequest): Promise<HttpResponse> {
    if (!this.#session || uptimeMs() > this.#expires) {
      // A plugin may wait for a person, and must not be started again meanwhile.
      this.#expires = Infinity;
      this.#session = this.#authenticate().catch((error: unknown) => {
        this.#forgetCredentials();
        // A parser's error quotes the text, which is a credential.
        const cause =
          error instanceof SyntaxError ? 'a credential or its plugin gave no valid JSON' : messageOf(error);
        throw new UnreachableError(`cannot authenticate to the API server: ${cause}`);
      });
    }
    const session = this.#session;
    const { transport, headers } = await session;
    const response = await transport.send({ ...request, headers: { ...headers, ...request.headers } });
    // Requests that are refused together renew the credentials once.
    if (response.statusCode === 401 && session === this.#session) this.#forgetCredentials();
    return response;
  }

  #forgetCredentials(): void {
    this.#config = undefined;
    this.#session = undefined;
  }

  async #authenticate(): Promise<Session> {
    const config = (this.#config ??= this.#load());
    const { cluster } = config;
    const { headers, certificates, maxAgeMs } = await loadCredentials(config);
    const identity = [cluster, certificates];
    if (!this.#pool || !isDeepStrictEqual(this.#pool.identity, identity)) {
      this.#pool?.transport.retire();
      const transport = new Transport(new URL(cluster.server), new Dialer(cluster, certificates));
      this.#pool = { transport, identity };
    }
    this.#expires = uptimeMs() + maxAgeMs;
    return { transport: this.#pool.transport, headers };
  }
}
