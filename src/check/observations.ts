// What the probes saw, as plain data. Every verdict is a pure function of a target and this.

export interface Failure {
  /** `timeout`, or the code of Node's error. */
  error: string;
  message: string;
}

export interface Response {
  /** The URL that gave this response, after any redirects. */
  url: string;
  status: number;
  /** Absolute. */
  location?: string;
  /** Set when redirects came back to a URL that had been requested, or did not end. */
  loops?: boolean;
  contentType?: string;
  grpcStatus?: string;
  grpcMessage?: string;
  /** The start of the body, one character for each byte. */
  body: string;
}

export type Reply = Response | Failure;

export interface Certificate {
  names: string[];
  issuer: string;
  validFrom: number;
  validTo: number;
  coversHost: boolean;
  /** OpenSSL's code for what is wrong with the chain. */
  chainError?: string;
}

export interface Connection {
  ip: string;
  port: number;
  certificate?: Certificate;
}

/** The requests that a target calls for. Those that it does not are absent. */
export interface Replies {
  plainHttp?: Reply;
  ui?: Reply;
  /** The UI's main script, if its page names one. */
  script?: Reply;
  api?: Reply;
  health?: Reply;
  grpcWeb?: Reply;
  grpc?: Reply;
  webhook?: Reply;
  /** A gRPC-Web call below the webhook's path. */
  belowWebhook?: Reply;
  /** By path. */
  extraPaths?: Record<string, Reply>;
}

export interface Observations extends Replies {
  at: number;
  /** Absent where no name had to be looked up. */
  dns?: { addresses: string[] } | Failure;
  /** Absent where the name did not resolve. */
  connection?: Connection | Failure;
}

export function isFailure(value: object): value is Failure {
  return 'error' in value;
}

export function isTimeout(reply: Reply | undefined): boolean {
  return reply !== undefined && isFailure(reply) && reply.error === 'timeout';
}

export function responseOf(reply: Reply | undefined): Response | undefined {
  return reply && !isFailure(reply) ? reply : undefined;
}
