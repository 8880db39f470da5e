import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { parseJson, toJson } from '../object/json.ts';
import type { Connection } from './connection.ts';
import { ApiError, hasCode } from './errors.ts';
import type { HttpResponse } from './transport.ts';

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
  /** `send` reads an integer beyond 2^53 as a `bigint`. */
  exactIntegers?: boolean;
  /** Runs just before each attempt is sent, and may throw to stop it. */
  beforeSend?: (method: string) => void;
  /** Gets the status code of each attempt, or nothing if there was no answer. */
  onAnswer?: (method: string, code: number | undefined) => void;
}

/** JSON requests to the API server. Retries what any caller would: throttling and stale credentials. */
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
    const text = await this.#inTurn(async () => readText(await this.stream(request)));
    return parseAnswer(text, this.#options.exactIntegers) as Answer;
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
  async stream(request: Request): Promise<HttpResponse> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.#attempt(request);
      const code = response.statusCode ?? 0;
      if (code < 300) return response;

      const body = await readText(response);
      const retryAfter = Number(response.headers['retry-after']);
      // The connection has dropped the credentials that were refused.
      if (code === 401 && attempt === 1) continue;
      if ((code === 429 || code >= 500) && retryAfter >= 0 && attempt < MAX_ATTEMPTS) {
        await sleep(Math.min(retryAfter, MAX_RETRY_AFTER_SECONDS) * 1000, undefined, {
          signal: request.signal,
        });
      } else {
        const isJson = response.headers['content-type']?.startsWith('application/json') && body !== '';
        throw new ApiError(code, isJson ? parseAnswer(body) : body);
      }
    }
  }

  async #attempt(request: Request): Promise<HttpResponse> {
    const { method = 'GET', idleTimeoutMs = IDLE_TIMEOUT_MS, signal } = request;
    const { userAgent, beforeSend, onAnswer } = this.#options;
    const body = request.body === undefined ? undefined : toJson(request.body);
    let response: HttpResponse | undefined;
    try {
      response = await this.#connection.send({
        method,
        path: request.path + queryString(request.query),
        headers: {
          'user-agent': userAgent,
          accept: request.accept ?? 'application/json',
          ...(body !== undefined && {
            'content-type': request.contentType ?? 'application/json',
            'content-length': String(Buffer.byteLength(body)),
          }),
        },
        body,
        idleTimeoutMs,
        isWatch: request.query?.watch === true,
        signal,
        beforeSend: () => beforeSend?.(method),
      });
      return response;
    } finally {
      onAnswer?.(method, response?.statusCode);
    }
  }
}

export function parseAnswer(text: string, exactIntegers = false): unknown {
  try {
    return exactIntegers ? parseJson(text) : JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may be part of a Secret.
    throw new Error("the server's answer is not valid JSON; is it a Kubernetes API server?");
  }
}

/** `stream/consumers` does this through an async iterator, at several times the cost for a small answer. */
function readText(response: HttpResponse): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
    response.on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

function queryString(query: Request['query'] = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}
