import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import http from 'node:http';
import https from 'node:https';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { textAt } from '../object/path.ts';
import { messageOf } from '../object/text.ts';
import { uptimeMs } from '../runtime/clock.ts';
import { UnreachableError } from './errors.ts';

const CREDENTIALS_MAX_AGE_MS = 10_000;

interface Session {
  options: https.RequestOptions;
  headers: http.OutgoingHttpHeaders;
  pathPrefix: string;
}

/**
 * A pool of keep-alive connections to the API server that follows rotating credentials.
 * client-node authenticates, but on its own would open a TLS connection for each request.
 */
export class Connection {
  readonly #load: () => KubeConfig;
  #config: KubeConfig | undefined;
  #session: Promise<Session> | undefined;
  #expires = 0;
  #pool: { agent: http.Agent; identity: unknown } | undefined;

  constructor(load: () => KubeConfig) {
    this.#load = load;
  }

  async open(method: string, path: string, headers: http.OutgoingHttpHeaders): Promise<http.ClientRequest> {
    if (!this.#session || uptimeMs() > this.#expires) {
      this.#expires = uptimeMs() + CREDENTIALS_MAX_AGE_MS;
      this.#session = this.#authenticate().catch((error: unknown) => {
        this.forgetCredentials();
        // A parser's error quotes the text, which is a credential.
        const cause =
          error instanceof SyntaxError ? 'a credential or its plugin gave no valid JSON' : messageOf(error);
        throw new UnreachableError(`cannot authenticate to the API server: ${cause}`);
      });
    }
    const session = await this.#session;
    return (session.options.protocol === 'http:' ? http : https).request({
      ...session.options,
      method,
      path: session.pathPrefix + path,
      headers: { ...session.headers, ...headers },
    });
  }

  /** Makes the next request read the kubeconfig, and every file that it names, again. */
  forgetCredentials(): void {
    this.#config = undefined;
    this.#session = undefined;
  }

  /** When one connection has died without a word, the idle ones beside it have too. */
  dropIdle(): void {
    for (const sockets of Object.values(this.#pool?.agent.freeSockets ?? {})) {
      for (const socket of [...(sockets ?? [])]) socket.destroy();
    }
  }

  async #authenticate(): Promise<Session> {
    const config = (this.#config ??= this.#load());
    const cluster = config.getCurrentCluster();
    const server = new URL(cluster?.server ?? '');
    const { protocol, hostname, port } = urlToHttpOptions(server);
    const applied: https.RequestOptions = {};
    const provider = config.getCurrentUser()?.authProvider as unknown;
    // client-node would refresh it and not save the new refresh token, which can sign kubectl out.
    const idToken = textAt(provider, ['config', 'id-token']);
    if (idToken && OpenIDConnectAuth.expirationFromToken(idToken) < Date.now() / 1000) {
      throw new Error("the kubeconfig's OIDC id-token has expired; any kubectl command renews it");
    }
    await config.applyToHTTPSOptions(applied);

    const identity = [server.href, applied.ca, applied.cert, applied.key];
    if (!this.#pool || !isDeepStrictEqual(this.#pool.identity, identity)) {
      this.dropIdle();
      this.#pool = { agent: pooledAgent(applied, cluster?.tlsServerName || hostname || ''), identity };
    }
    const headers = { ...(applied.headers as http.OutgoingHttpHeaders) };
    if (typeof headers.Authorization === 'string') headers.Authorization = headers.Authorization.trim();
    return {
      options: { protocol, hostname, port, auth: applied.auth, agent: this.#pool.agent },
      headers,
      pathPrefix: server.pathname.replace(/\/$/, ''),
    };
  }
}

/** The agent is client-node's, since it knows the proxy settings. It offers no way to ask for keep-alive. */
function pooledAgent({ agent, ca, cert, key }: https.RequestOptions, serverName: string): http.Agent {
  const pooled = Object.assign(agent as https.Agent, { keepAlive: true });
  Object.assign(pooled.options, {
    // Left as they are, the certificates are parsed for each connection and copied into a key for each request.
    secureContext: createSecureContext({ ca, cert, key }),
    ca: undefined,
    cert: undefined,
    key: undefined,
    // The SOCKS agent drops an IP address, and Node would then look for `localhost` in the certificate.
    checkServerIdentity: (_: string, peer: PeerCertificate) => checkServerIdentity(serverName, peer),
  });
  return pooled;
}
