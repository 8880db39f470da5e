// Logged-in GET requests to one Argo CD server. Redirects are never followed, so the token goes nowhere else.
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { Dialer } from '../../kube/dialer.ts';
import { type HttpResponse, Transport } from '../../kube/transport.ts';
import { textAt } from '../../object/path.ts';
import { messageOf, truncate } from '../../object/text.ts';
import { delayAfter } from '../../runtime/backoff.ts';
import type { Login } from './login.ts';

const MIB = 2 ** 20;
const MAX_ANSWER_BYTES = 256 * MIB;
const TIMEOUT_MS = 60_000;
const ATTEMPTS = 5;
const BACKOFF = { firstMs: 250, maxMs: 60_000 };
const TOO_MANY_REQUESTS = 429;
const RETRIED_STATUSES = [TOO_MANY_REQUESTS, 502, 503, 504];
const LOST_CONNECTION = ['ECONNRESET', 'EPIPE'];
const TLS_HINTS: [RegExp, string][] = [
  [/certificate/, 'give its CA with --server-crt, or for a port-forward add --insecure'],
  [
    /wrong version number|packet length too long|before secure TLS|cannot reach.*ECONNRESET/,
    'if it serves no TLS, add --plaintext',
  ],
];

/** Argo CD, or a proxy in front of it, answered with an error. */
export class StatusError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

interface Answer {
  status: number;
  headers: HttpResponse['headers'];
  text: string;
}

export class Session {
  readonly #login: Login;
  readonly #headers: Record<string, string>;
  readonly #transport: Transport;
  /** A 429 holds back every request, not only the one that got it. */
  #resumeAt = 0;

  constructor(login: Login, userAgent: string) {
    const { url, token, headers, tls } = login;
    // A proxy may want Authorization for itself. Argo CD then reads its token from gRPC metadata.
    const [field, scheme] = headers.authorization
      ? ['grpc-metadata-token', '']
      : ['authorization', 'Bearer '];
    this.#login = login;
    this.#headers = {
      accept: 'application/json',
      'accept-encoding': 'gzip',
      'user-agent': userAgent,
      ...headers,
      ...(token && { [field]: scheme + token }),
    };
    const dialer = new Dialer({ name: 'argocd', server: url, skipTLSVerify: !tls.rejectUnauthorized }, tls);
    this.#transport = new Transport(new URL(url), dialer);
  }

  async get(path: string): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      while (Date.now() < this.#resumeAt) await sleep(this.#resumeAt - Date.now());
      const isLast = attempt === ATTEMPTS;
      const answer = await this.#request(path).catch((error: unknown) => {
        if (isLast || !LOST_CONNECTION.includes(textAt(error, ['code']) ?? '')) {
          throw this.#unreachable(error);
        }
        return undefined;
      });
      if (answer && (isLast || !RETRIED_STATUSES.includes(answer.status))) return this.#read(answer);

      const delay = retryAfterMs(answer) ?? delayAfter(attempt, BACKOFF);
      if (answer && delay > BACKOFF.maxMs) return this.#read(answer);
      if (answer?.status === TOO_MANY_REQUESTS) this.#resumeAt = Math.max(this.#resumeAt, Date.now() + delay);
      else await sleep(delay);
    }
  }

  async #request(path: string): Promise<Answer> {
    const response = await this.#transport.send({
      method: 'GET',
      path,
      headers: this.#headers,
      body: undefined,
      idleTimeoutMs: TIMEOUT_MS,
      isWatch: false,
      signal: undefined,
      beforeSend: () => undefined,
    });
    const { statusCode = 0, headers } = response;
    const bytes = await bytesOf(response);
    const isPacked = headers['content-encoding'] === 'gzip';
    const text = (isPacked ? gunzipSync(bytes, { maxOutputLength: MAX_ANSWER_BYTES }) : bytes).toString();
    return { status: statusCode, headers, text };
  }

  #read({ status, headers, text }: Answer): unknown {
    const { url } = this.#login;
    if (status >= 300 && status < 400) {
      throw new StatusError(status, this.#withoutCredentials(redirection(url, String(headers.location))));
    }
    const body = parsed(text);
    if (status === 200 && body) return body;

    const message = textAt(body, ['message']);
    if (message) throw new StatusError(status, truncate(this.#withoutCredentials(message), 2000));
    if (status === TOO_MANY_REQUESTS) {
      throw new StatusError(status, `${url} keeps answering 429 Too Many Requests`);
    }
    const content = /^\s*</.test(text) ? 'an HTML page, such as a login page,' : 'something other than JSON,';
    const hint =
      status >= 500
        ? ''
        : "; give a proxy's credentials with --header, or a root path with --grpc-web-root-path";
    throw new Error(`${url} answered ${status} with ${content} in place of Argo CD's API${hint}`);
  }

  #unreachable(error: unknown): Error {
    const { url } = this.#login;
    // The transport's "API server" would be read as that of Kubernetes.
    const reason = messageOf(error).trim().replace('the API server', 'the server');
    const hint = url.startsWith('https:')
      ? TLS_HINTS.find(([wording]) => wording.test(reason))?.[1]
      : undefined;
    return new Error(`Argo CD at ${url}: ${reason}${hint ? `; ${hint}` : ''}`, { cause: error });
  }

  /** A proxy may quote the request in its error, with or without a header's scheme or a cookie's name. */
  #withoutCredentials(text: string): string {
    const { token, headers } = this.#login;
    const parts = Object.values(headers).flatMap((value) => [value, ...value.split(/[\s;=]+/)]);
    const secrets = [token ?? '', ...parts].filter((secret) => secret.length >= 8);
    return secrets.reduce((safe, secret) => safe.replaceAll(secret, '(hidden)'), text);
  }
}

async function bytesOf(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES) throw new Error(`the answer is larger than ${MAX_ANSWER_BYTES / MIB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Retry-After holds seconds or a date. */
function retryAfterMs(answer: Answer | undefined): number | undefined {
  const value = String(answer?.headers['retry-after']);
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms > 0 ? ms : undefined;
}

/** The target's query is left out, since a login redirect carries state in it. */
function redirection(url: string, location: string): string {
  const from = new URL(url);
  const to = URL.canParse(location, url) ? new URL(location, url) : from;
  const isUpgrade = from.protocol === 'http:' && to.protocol === 'https:' && to.hostname === from.hostname;
  return isUpgrade
    ? `${url} redirects to HTTPS; leave out --plaintext`
    : `${url} redirects to ${to.origin}${to.pathname}, which may be a login page; give a proxy's credentials with --header`;
}
