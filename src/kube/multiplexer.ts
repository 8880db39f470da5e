import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  type OutgoingHttpHeaders,
} from 'node:http2';
import type { TLSSocket } from 'node:tls';
import type { Dialer } from './dialer.ts';
import { UnreachableError } from './errors.ts';

/** A connection that has not answered one ping by the next is dead. */
const PING_EVERY_MS = 15_000;
const MAX_DIALS = 3;

/** Carries many streams over few HTTP/2 connections. A TLS connection for each watch costs about 100 KiB. */
export class Multiplexer {
  readonly #server: URL;
  readonly #dialer: Dialer;
  /** With the number of open streams on each. */
  readonly #sessions = new Map<ClientHttp2Session, { streams: number }>();
  #connecting: Promise<void> | undefined;
  #isSupported = true;

  constructor(server: URL, dialer: Dialer) {
    this.#server = server;
    this.#dialer = dialer;
  }

  /** Sends a request with no body. Resolves with nothing if HTTP/2 cannot be had, as behind some proxies. */
  async request(headers: OutgoingHttpHeaders): Promise<ClientHttp2Stream | undefined> {
    for (let dials = 0; this.#isSupported && dials < MAX_DIALS; dials++) {
      for (const [session, load] of this.#sessions) {
        if (session.closed || session.destroyed) continue;
        if (load.streams >= (session.remoteSettings.maxConcurrentStreams ?? Infinity)) continue;
        load.streams++;
        return session.request(headers).once('close', () => load.streams--);
      }
      await (this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined)));
    }
    return undefined;
  }

  /** Lets the open streams end in their own time, and puts new ones on new connections. */
  retire(): void {
    for (const session of this.#sessions.keys()) session.close();
  }

  async #connect(): Promise<void> {
    const socket = (await this.#dialer.dial(['h2', 'http/1.1'])) as TLSSocket;
    if (socket.alpnProtocol !== 'h2') {
      this.#isSupported = false;
      socket.destroy();
      return;
    }
    const session = connect(this.#server.origin, { createConnection: () => socket });
    keepAlive(session);
    await new Promise((resolve, reject) => {
      // Each stream gets the session's error too.
      session.on('error', () => undefined).once('remoteSettings', resolve);
      session.once('close', () => {
        this.#sessions.delete(session);
        reject(new UnreachableError('cannot reach the API server: it closed a new HTTP/2 connection'));
      });
    });
    this.#sessions.set(session, { streams: 0 });
  }
}

function keepAlive(session: ClientHttp2Session): void {
  let isAnswered = true;
  const timer = setInterval(() => {
    if (session.destroyed) return;
    if (!isAnswered) session.destroy(new Error('the API server did not answer a ping'));
    // A session that is closing sends no pings. Its streams have their own time-outs.
    else if (!session.closed) {
      isAnswered = false;
      session.ping(() => (isAnswered = true));
    }
  }, PING_EVERY_MS).unref();
  session.once('close', () => clearInterval(timer));
}
