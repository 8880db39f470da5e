import type { IncomingMessage } from 'node:http';

import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../object/text.ts';
import type { Connection } from './connection.ts';
import { ApiError, hasCode, UnreachableError } from './errors.ts';

export const MERGE_PATCH = 'application/merge-patch+json';

const IDLE_TIMEOUT_MS = 35_000;
const MAX_ATTEMPTS = 6;
const MAX_RETRY_AFTER_SECONDS = 30;

export interface Request {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** How long the server may stay silent before the connection counts as dead. */
  idleTimeoutMs?: number;
  signal?: AbortSignal;
}

export interface ClientOptions {
  userAgent: string;
  /** How many calls of `send` may run at once, each on a connection of its own. The rest wait their turn. */
  connections?: number;
  /** Runs just before each attempt is sent, and may throw to stop it. */
  beforeSend?: (method: string) => void;
  /** Gets the status code of each attempt, or nothing if there was no answer. */
  onAnswer?: (method: string, code: number | undefined) => void;
}

/** JSON requests to the API server. Retries what any caller would: throttling, stale credentials and sockets. */
export class KubeClient {
  readonly #connection: Connection;
  readonly #options: ClientOptions;
  readonly #inTurn: LimitFunction;

  constructor(connection: Connection, options: ClientOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#inTurn = pLimit(options.connections ?? Infinity);
  }

  async send<Answer>(request: Request): Promise<Answer> {
    return JSON.parse(await this.#inTurn(async () => readText(await this.stream(request)))) as Answer;
  }

  /** Like `send`, but something that does not exist is `undefined`. */
  async find<Answer>(request: Request): Promise<Answer | undefined> {
    try {
      return await this.send<Answer>(request);
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  /** Resolves with the unread body of a successful answer. */
  async stream(request: Request): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.#attempt(request);
      const code = response.statusCode ?? 0;
      if (code < 300) return response;

      const body = await readText(response);
      const retryAfter = Number(response.headers['retry-after']);
      if (code === 401 && attempt === 1) {
        this.#connection.forgetCredentials();
      } else if ((code === 429 || code >= 500) && retryAfter >= 0 && attempt < MAX_ATTEMPTS) {
        await sleep(Math.min(retryAfter, MAX_RETRY_AFTER_SECONDS) * 1000, undefined, {
          signal: request.signal,
        });
      } else {
        const isJson = response.headers['content-type']?.startsWith('application/json') && body !== '';
        throw new ApiError(code, isJson ? JSON.parse(body) : body);
      }
    }
  }

  async #attempt(request: Request, tunnelsLost = 0): Promise<IncomingMessage> {
    const { method = 'GET', idleTimeoutMs = IDLE_TIMEOUT_MS, signal } = request;
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const outgoing = await this.#connection.open(method, request.path + queryString(request.query), {
      'User-Agent': this.#options.userAgent,
      Accept: request.accept ?? 'application/json',
      ...(body !== undefined && {
        'Content-Type': request.contentType ?? 'application/json',
        'Content-Length': Buffer.byteLength(body),
      }),
    });

    return new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined;
      const fail = (error: Error): unknown => (response ?? outgoing).destroy(error);
      const abort = (): unknown => fail(new Error('the request was cancelled'));
      const timer = setTimeout(() => {
        this.#connection.dropIdle();
        fail(new Error(`the API server was silent for ${idleTimeoutMs / 1000} s`));
      }, idleTimeoutMs);
      const stillAlive = (): unknown => timer.refresh();

      signal?.addEventListener('abort', abort);
      outgoing.on('close', () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
        outgoing.socket?.off('data', stillAlive);
      });
      outgoing.on('response', (incoming) => {
        response = incoming;
        incoming.socket.on('data', stillAlive);
        this.#options.onAnswer?.(method, incoming.statusCode);
        resolve(incoming);
      });
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        if (response) return;
        this.#options.onAnswer?.(method, undefined);
        const isReset = error.code === 'ECONNRESET';
        // The server may close a pooled socket just as it is reused. Writes carry preconditions, so a repeat is safe.
        if (isReset && outgoing.reusedSocket) resolve(this.#attempt(request, tunnelsLost));
        // Recent Node discards a new tunnel through a proxy if the handshake is answered at once. Nothing was sent.
        else if (isReset && !outgoing.socket && tunnelsLost < MAX_ATTEMPTS) {
          resolve(this.#attempt(request, tunnelsLost + 1));
        } else if (error.code && !(isReset && outgoing.socket)) {
          reject(new UnreachableError(`cannot reach the API server: ${messageOf(error)}`));
        } else reject(error);
      });
      try {
        signal?.throwIfAborted();
        this.#options.beforeSend?.(method);
        outgoing.end(body);
      } catch (error) {
        fail(error as Error);
      }
    });
  }
}

/** `stream/consumers` does this through an async iterator, at several times the cost for a small answer. */
function readText(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = '';
    response.setEncoding('utf8').on('error', reject);
    response.on('data', (chunk: string) => (text += chunk)).on('end', () => resolve(text));
  });
}

function queryString(query: Request['query'] = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}
