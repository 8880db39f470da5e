// How to tell Argo CD's own answers from those of a proxy or of another application. A status alone cannot.
import { truncate } from '../../object/text.ts';
import { isFailure, type Reply, responseOf } from '../observations.ts';

/** The version in an answer of `/api/version`. */
export function restVersionOf(reply: Reply | undefined): string | undefined {
  const response = responseOf(reply);
  return response?.status === 200 ? /^\{\s*"Version":\s*"([^"]{1,64})"/.exec(response.body)?.[1] : undefined;
}

/** The version in an answer of VersionService: a 5-byte frame header, then field 1 as tag, length and text. */
export function grpcVersionOf(reply: Reply | undefined): string | undefined {
  const { status, contentType, grpcStatus = '0', body = '' } = responseOf(reply) ?? {};
  const isMessage = status === 200 && contentType?.startsWith('application/grpc') && grpcStatus === '0';
  return isMessage && body[0] === '\0' && body[5] === '\n'
    ? body.slice(7, 7 + body.charCodeAt(6))
    : undefined;
}

/** Native gRPC also needs the trailer with its status, which some proxies drop. */
export function nativeVersionOf(reply: Reply | undefined): string | undefined {
  return responseOf(reply)?.grpcStatus === '0' ? grpcVersionOf(reply) : undefined;
}

export function isWebhookHandler(reply: Reply | undefined): boolean {
  const response = responseOf(reply);
  return response?.status === 400 && response.body.startsWith('Unknown webhook event');
}

export function isArgoCD(reply: Reply | undefined): boolean {
  return restVersionOf(reply) !== undefined || isWebhookHandler(reply);
}

export function isHealthHandler(reply: Reply | undefined): boolean {
  const response = responseOf(reply);
  return response?.status === 200 && response.body === 'ok\n';
}

export function isArgoCDPage(reply: Reply | undefined): boolean {
  const response = responseOf(reply);
  return response?.status === 200 && response.body.includes('<title>Argo CD</title>');
}

/** Builds made without the UI, such as conda-forge's, route its requests and have no page to give. */
export function isMissingPage(reply: Reply | undefined): boolean {
  const response = responseOf(reply);
  return response?.status === 500 && response.body.startsWith('open dist/app/index.html');
}

/**
 * The server hands a gRPC-Web call on any path to its gRPC dispatcher, which says that it knows no such method.
 * That shows that a path reaches the server, without running the path's own handler.
 */
export function isDispatcher(reply: Reply | undefined): boolean {
  return /^(unknown (service|method)|malformed method name)/.test(responseOf(reply)?.grpcMessage ?? '');
}

export function describe(reply: Reply): string {
  if (isFailure(reply)) return truncate(reply.message, 120);
  const { status, location, loops, grpcStatus, grpcMessage } = reply;
  if (loops) return `${status}, in a loop`;
  if (location) {
    // The query of a login redirect holds state and nonces.
    const { protocol, host, pathname } = new URL(location);
    return `${status} to ${truncate(`${protocol}//${host}${pathname}`, 120)}`;
  }
  if (grpcStatus && grpcStatus !== '0') {
    return truncate(`gRPC status ${grpcStatus} ${grpcMessage ?? ''}`.trim(), 120);
  }
  return status < 300 ? `${status}, but not Argo CD's answer` : `HTTP ${status}`;
}
