import type { Cluster } from '@kubernetes/client-node/dist/config_types.js';
import { once } from 'node:events';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import { messageOf } from '../object/text.ts';
import type { Credentials } from './credentials.ts';
import { UnreachableError } from './errors.ts';
import { type Endpoint, endpointOf, proxyFor } from './proxy-choice.ts';
import { systemRoots } from './system-roots.ts';

const CONNECT_TIMEOUT_MS = 30_000;
const MAX_RESETS = 5;

/** Opens sockets to one API server, with its proxy and its TLS settings. */
export class Dialer {
  readonly #target: Endpoint;
  readonly #proxy: URL | undefined;
  readonly #tls: tls.ConnectionOptions | undefined;
  /** Resuming a TLS session spares both sides the certificates of a full handshake. */
  #session: Buffer | undefined;

  constructor(cluster: Cluster, { ca, cert, key }: Credentials['certificates']) {
    const server = new URL(cluster.server);
    this.#target = endpointOf(server);
    this.#proxy = proxyFor(server, cluster.proxyUrl);
    if (server.protocol === 'http:') return;
    const name = cluster.tlsServerName || this.#target.host;
    this.#tls = {
      // Like Go, trust any certificate in the bundle, even an intermediate without its root.
      secureContext: tls.createSecureContext({
        ca: ca ?? systemRoots(),
        cert,
        key,
        allowPartialTrustChain: true,
      }),
      // The certificate is checked against `host`. SNI may not carry an IP address.
      host: name,
      servername: net.isIP(name) ? undefined : name,
      ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
    };
  }

  /** Resolves once the socket is ready for HTTP. `protocols` are offered in the TLS handshake. */
  async dial(protocols: string[]): Promise<Socket> {
    for (let resets = 0; ; resets++) {
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(), CONNECT_TIMEOUT_MS);
      try {
        return await this.#connect(protocols, timeout.signal);
      } catch (error) {
        // A busy proxy or load balancer may hang up. Nothing was sent, so a repeat is safe.
        if ((error as NodeJS.ErrnoException).code === 'ECONNRESET' && resets < MAX_RESETS) continue;
        const via = this.#proxy ? ` through the proxy ${this.#proxy.host}` : '';
        const cause = timeout.signal.aborted
          ? `no connection in ${CONNECT_TIMEOUT_MS / 1000} s`
          : messageOf(error);
        throw new UnreachableError(`cannot reach the API server${via}: ${cause}`);
      } finally {
        clearTimeout(timer);
      }
    }
  }

  async #connect(protocols: string[], signal: AbortSignal): Promise<Socket> {
    const socket = this.#proxy
      ? await (await import('./tunnel.ts')).openTunnel(this.#proxy, this.#target, signal)
      : await ready(net.connect(this.#target), 'connect', signal);
    socket.setNoDelay();
    if (!this.#tls) return socket;
    const secured = tls.connect({ ...this.#tls, socket, session: this.#session, ALPNProtocols: protocols });
    secured.on('session', (session: Buffer) => (this.#session = session));
    return ready(secured, 'secureConnect', signal);
  }
}

async function ready(socket: Socket, event: string, signal: AbortSignal): Promise<Socket> {
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
