// Single requests. None has a cookie, a token or a client certificate, and none leaves the URL's origin.
import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { connect } from 'node:http2';
import type { Readable } from 'node:stream';
import type { Response } from '../observations.ts';
import { dial, ignore, type Peer } from './sockets.ts';

/** Argo CD's largest answer here is its page, of about 1 KiB. */
const BODY_KEPT = 64 * 1024;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** A gRPC frame that holds an empty message. */
const EMPTY_FRAME = Buffer.alloc(5);
const USER_AGENT = { 'user-agent': 'argocd-ingress-check' };

interface Message {
  method: string;
  headers: Record<string, string>;
  body?: Buffer | string;
}

/** Follows redirects as a browser does, but only within the origin. */
export async function get(url: URL, peer: Peer, accept: string): Promise<Response> {
  const seen = new Set<string>();
  for (let next = url; ;) {
    seen.add(next.href);
    const response = await send(next, peer, { method: 'GET', headers: { accept } });
    if (!response.location) return response;
    next = new URL(response.location);
    if (next.origin !== url.origin) return response;
    if (seen.has(next.href) || seen.size > MAX_REDIRECTS) return { ...response, loops: true };
  }
}

/** With no header that names an event, both of Argo CD's webhook handlers answer before they read the body. */
export function postEmptyEvent(url: URL, peer: Peer): Promise<Response> {
  return send(url, peer, { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' });
}

export function callGrpcWeb(url: URL, peer: Peer): Promise<Response> {
  const headers = { 'content-type': 'application/grpc-web+proto' };
  return send(url, peer, { method: 'POST', headers, body: EMPTY_FRAME });
}

export async function callGrpc(url: URL, peer: Peer): Promise<Response> {
  const socket = await dial(url, peer, ['h2']);
  if ('alpnProtocol' in socket && socket.alpnProtocol !== 'h2') throw new Error('HTTP/2 is not offered');
  const session = connect(url.origin, { createConnection: () => socket }).on('error', ignore);
  try {
    const headers = { ...USER_AGENT, 'content-type': 'application/grpc', te: 'trailers' };
    const stream = session.request({ ':method': 'POST', ':path': url.pathname, ...headers });
    const received: IncomingHttpHeaders = {};
    const keep = (more: object): object => Object.assign(received, more);
    stream.on('response', keep).on('trailers', keep).end(EMPTY_FRAME);
    const body = await startOf(stream);
    if (!received[':status']) throw new Error('the stream was closed with no answer');
    return responseTo(url, Number(received[':status']), received, body);
  } finally {
    session.destroy();
  }
}

async function send(url: URL, peer: Peer, { method, headers, body }: Message): Promise<Response> {
  const socket = await dial(url, peer, ['http/1.1']);
  const outgoing = request({
    createConnection: () => socket,
    method,
    path: url.pathname + url.search,
    headers: { host: url.host, ...USER_AGENT, ...headers },
  });
  const [incoming] = (await once(outgoing.on('error', ignore).end(body), 'response')) as [IncomingMessage];
  return responseTo(url, incoming.statusCode ?? 0, incoming.headers, await startOf(incoming));
}

async function startOf(stream: Readable): Promise<string> {
  let body = '';
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    body += chunk.toString('latin1');
    if (body.length >= BODY_KEPT) break;
  }
  return body;
}

function responseTo(url: URL, status: number, headers: IncomingHttpHeaders, body: string): Response {
  const isRedirect = REDIRECTS.includes(status) && headers.location !== undefined;
  const location = isRedirect ? URL.parse(headers.location ?? '', url.href)?.href : undefined;
  return {
    url: url.href,
    status,
    location,
    loops: location === url.href,
    contentType: headers['content-type'],
    grpcStatus: headers['grpc-status']?.toString(),
    grpcMessage: headers['grpc-message']?.toString(),
    body,
  };
}
