import http, { type ClientRequest, type IncomingHttpHeaders } from 'node:http';
import type { ClientHttp2Stream } from 'node:http2';
import type { Readable } from 'node:stream';
import type { Headers } from './credentials.ts';
import type { Dialer } from './dialer.ts';
import { SilenceError } from './errors.ts';
import type { Multiplexer } from './multiplexer.ts';

export interface HttpRequest {
  method: string;
  path: string;
  headers: Headers;
  body: string | undefined;
  idleTimeoutMs: number;
  isWatch: boolean;
  signal: AbortSignal | undefined;
  /** Runs at the last moment before the request is written, and may throw to stop it. */
  beforeSend: () => void;
}

/** The unread body of an answer. */
export type HttpResponse = Readable & { statusCode?: number; headers: IncomingHttpHeaders };

/** HTTP to one server as one client: keep-alive connections for short requests, and HTTP/2 for watches. */
export class Transport {
  readonly #server: URL;
  readonly #dialer: Dialer;
  readonly #agent = new http.Agent({ keepAlive: true });
  #multiplexer: Multiplexer | undefined;

  constructor(server: URL, dialer: Dialer) {
    this.#server = server;
    this.#dialer = dialer;
    // The dialer does TLS, so a plain agent serves both schemes.
    this.#agent.createConnection = (_options, done) => {
      const callback = done as (error: unknown, socket?: unknown) => void;
      dialer.dial(['http/1.1']).then((socket) => callback(null, socket), callback);
      return undefined;
    };
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    request.signal?.throwIfAborted();
    const { method, headers } = request;
    const path = this.#server.pathname.replace(/\/$/, '') + request.path;
    if (request.isWatch && this.#server.protocol === 'https:') {
      const { Multiplexer } = await import('./multiplexer.ts');
      this.#multiplexer ??= new Multiplexer(this.#server, this.#dialer);
      const stream = await this.#multiplexer.request({ ...headers, ':path': path });
      if (stream) return this.#exchange(stream, request);
    }
    const outgoing = http.request({
      agent: this.#agent,
      method,
      path,
      headers: { ...headers, host: this.#server.host },
    });
    try {
      return await this.#exchange(outgoing, request);
    } catch (error) {
      // The server may close a pooled socket just as it is reused. Writes carry preconditions, so a repeat is safe.
      if (outgoing.reusedSocket && (error as NodeJS.ErrnoException).code === 'ECONNRESET') {
        return this.send(request);
      }
      throw error;
    }
  }

  /** Makes later requests use new connections. Those in flight go on. */
  retire(): void {
    this.#multiplexer?.retire();
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }

  #exchange(outgoing: ClientRequest | ClientHttp2Stream, request: HttpRequest): Promise<HttpResponse> {
    const { signal, idleTimeoutMs } = request;
    return new Promise((resolve, reject) => {
      let response: HttpResponse | undefined;
      const fail = (error: Error): void => {
        // A request that is still waiting for its socket would not report this until it has one.
        reject(error);
        (response ?? outgoing).destroy(error);
      };
      const abort = (): void => fail(new Error('the request was cancelled'));
      const write = (): void => {
        try {
          signal?.throwIfAborted();
          request.beforeSend();
          outgoing.end(request.body);
        } catch (error) {
          fail(error as Error);
        }
      };

      signal?.addEventListener('abort', abort);
      outgoing.setTimeout(idleTimeoutMs, () => {
        // When one connection has died without a word, the idle ones beside it have too.
        this.retire();
        fail(new SilenceError(`the API server was silent for ${idleTimeoutMs / 1000} s`));
      });
      outgoing.on('error', reject).on('close', () => {
        signal?.removeEventListener('abort', abort);
        if (!response) reject(new Error('the API server closed the connection without an answer'));
      });
      if (outgoing instanceof http.ClientRequest) {
        outgoing.once('socket', write).once('response', (incoming) => resolve((response = incoming)));
      } else {
        outgoing.once('response', (headers) => {
          resolve((response = Object.assign(outgoing, { statusCode: headers[':status'], headers })));
        });
        write();
      }
    });
  }
}
