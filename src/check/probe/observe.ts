import { setMaxListeners } from 'node:events';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SecureContext } from 'node:tls';
import { isFailure, type Observations, type Replies, type Reply, responseOf } from '../observations.ts';
import { mainScriptOf } from '../page.ts';
import { hostOf, portOf, rootOf, type Target, WEBHOOK_PATH, withPath } from '../target.ts';
import { callGrpc, callGrpcWeb, get, postEmptyEvent } from './requests.ts';
import { attempt, inspect, type Peer, resolve } from './sockets.ts';

export interface ProbeOptions {
  /** Takes the place of DNS, and with a port, of the URL's port too. */
  address?: { ip: string; port?: number };
  trust: SecureContext;
  timeoutMs: number;
}

/** A gRPC method that needs no login. */
const VERSION_METHOD = '/version.VersionService/Version';
/** How long to wait for a port or a protocol that need not answer. */
const GRACE_MS = 400;

type Probes = { [Name in keyof Replies]?: Promise<Replies[Name]> };

export async function observe(target: Target, options: ProbeOptions): Promise<Observations> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), options.timeoutMs);
  setMaxListeners(0, deadline.signal);
  try {
    return { at: Date.now(), ...(await reach(target, options, deadline)) };
  } finally {
    clearTimeout(timer);
    deadline.abort();
  }
}

async function reach(
  target: Target,
  { address, trust }: ProbeOptions,
  deadline: AbortController,
): Promise<Omit<Observations, 'at'>> {
  const { signal } = deadline;
  const host = address?.ip ?? hostOf(target.url);
  const dns = isIP(host) ? undefined : await attempt(signal, () => resolve(host));
  if (dns && isFailure(dns)) return { dns };

  const peer = { ips: dns?.addresses ?? [host], port: address?.port ?? portOf(target.url), trust, signal };
  const connection = await attempt(signal, () => inspect(target.url, peer));
  if (isFailure(connection)) return { dns, connection };

  const { required, optional } = sendRequests(target, { ...peer, ips: [connection.ip] });
  const replies = await settle(required);
  await Promise.race([settle(optional), sleep(GRACE_MS, undefined, { ref: false })]);
  deadline.abort();
  return { dns, connection, ...replies, ...(await settle(optional)) };
}

/** Sends every request at once. */
function sendRequests(target: Target, peer: Peer): { required: Probes; optional: Probes } {
  const { url, endpoint, plainHttp } = target;
  const root = rootOf(target);
  const to = (path: string, send: (url: URL, peer: Peer) => Promise<Reply>): Promise<Reply> =>
    attempt(peer.signal, () => send(withPath(url, path), peer));
  if (endpoint === 'grpc') return { required: { grpc: to(VERSION_METHOD, callGrpc) }, optional: {} };

  const extraPaths = settle(
    Object.fromEntries(target.extraPaths.map((path) => [path, to(path, callGrpcWeb)])),
  );
  if (target.isPathsOnly) return { required: { extraPaths }, optional: {} };

  const required: Probes = { extraPaths, health: to(`${root}/healthz`, getData) };
  const optional: Probes = {};
  if (endpoint === 'server' || target.webhookOnly) {
    required.ui = to(`${root}/`, getPage);
    required.api = to(`${root}/api/version`, getData);
    required.grpcWeb = to(root + VERSION_METHOD, callGrpcWeb);
    (target.grpc || target.webhookOnly ? required : optional).grpc = to(VERSION_METHOD, callGrpc);
  }
  if (endpoint === 'server') {
    required.webhook = to(root + WEBHOOK_PATH, postEmptyEvent);
    required.script = required.ui?.then((page) => {
      const script = mainScriptOf(responseOf(page)?.body ?? '');
      return script ? to(`${root}/${script}`, getData) : undefined;
    });
  } else {
    required.webhook = to(url.pathname, postEmptyEvent);
    if (target.webhookOnly) required.belowWebhook = to(url.pathname + VERSION_METHOD, callGrpcWeb);
  }
  if (plainHttp) required.plainHttp = overPlainHttp(target, { ...peer, port: plainHttp.port });
  return { required, optional };
}

async function overPlainHttp(target: Target, peer: Peer): Promise<Reply> {
  const origin = new URL(`http://${target.url.hostname}:${peer.port}`);
  if (target.plainHttp?.expected === 'private') {
    // Many firewalls drop port 80, and a healthy host must not wait for that. An open port gets the full time.
    const opened = await attempt(AbortSignal.timeout(GRACE_MS), () => inspect(origin, peer));
    if (isFailure(opened)) return opened;
  }
  return attempt(peer.signal, () =>
    target.endpoint === 'server'
      ? getData(withPath(origin, `${rootOf(target)}/api/version`), peer)
      : postEmptyEvent(withPath(origin, target.url.pathname), peer),
  );
}

/** The server gives its page only to a request that asks for HTML. */
const getPage = (url: URL, peer: Peer): Promise<Reply> => get(url, peer, 'text/html');
const getData = (url: URL, peer: Peer): Promise<Reply> => get(url, peer, '*/*');

async function settle<T extends object>(pending: T): Promise<{ [Key in keyof T]: Awaited<T[Key]> }> {
  const entries = Object.entries(pending).map(async ([key, value]) => [key, await value] as const);
  return Object.fromEntries(await Promise.all(entries)) as { [Key in keyof T]: Awaited<T[Key]> };
}
