import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect as connectTcp, isIP, type LookupFunction, type Socket } from 'node:net';
import { checkServerIdentity, connect as connectTls, type SecureContext, TLSSocket } from 'node:tls';
import { messageOf } from '../../object/text.ts';
import type { Certificate, Connection, Failure } from '../observations.ts';
import { hostOf } from '../target.ts';

/** Where connections go, whatever the URL's host resolves to by then. */
export interface Peer {
  ips: string[];
  port: number;
  trust: SecureContext;
  /** Ends every connection that was made with it. */
  signal: AbortSignal;
}

/** Turns an error, or the end of the time allowed, into data. */
export async function attempt<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T | Failure> {
  const timeout: Failure = { error: 'timeout', message: 'no answer in time' };
  if (signal.aborted) return timeout;
  try {
    return await Promise.race([once(signal, 'abort').then(() => timeout), work()]);
  } catch (error) {
    // OpenSSL's `reason` is its message without the addresses and file names.
    const { code = 'unknown', reason } = error as { code?: string; reason?: string };
    return code === 'ABORT_ERR' ? timeout : { error: code, message: reason ?? messageOf(error) };
  }
}

/** Asks the system's resolver, as a browser and the CLI do, so that a hosts file and a VPN count. */
export async function resolve(host: string): Promise<{ addresses: string[] }> {
  return { addresses: (await lookup(host, { all: true })).map(({ address }) => address) };
}

/**
 * A bad certificate does not end the connection. It is judged once, by itself, and no request holds a secret,
 * so one run can also tell what is wrong behind it.
 */
export async function dial(url: URL, peer: Peer, protocols: string[]): Promise<Socket> {
  const host = hostOf(url);
  const addresses: LookupAddress[] = peer.ips.map((address) => ({ address, family: isIP(address) }));
  const known: LookupFunction = (_host, _options, done) => process.nextTick(done, null, addresses);
  // Node tries several addresses in turn only when it is given a name.
  const route = { host: peer.ips.length > 1 ? host : peer.ips[0], lookup: known, autoSelectFamily: true };
  const socket = connectTcp({ ...route, port: peer.port, signal: peer.signal, noDelay: true });
  await once(socket.on('error', ignore), 'connect');
  if (url.protocol === 'http:') return socket;

  const secure = connectTls({
    socket,
    servername: isIP(host) ? undefined : host,
    secureContext: peer.trust,
    ALPNProtocols: protocols,
    rejectUnauthorized: false,
    checkServerIdentity: () => undefined,
  });
  await once(secure.on('error', ignore), 'secureConnect');
  return secure;
}

/** Finds which of the peer's addresses answers, and with what certificate. */
export async function inspect(url: URL, peer: Peer): Promise<Connection> {
  const socket = await dial(url, peer, ['h2', 'http/1.1']);
  const certificate = socket instanceof TLSSocket ? certificateOf(socket, hostOf(url)) : undefined;
  const connection = { ip: socket.remoteAddress ?? '', port: peer.port, certificate };
  socket.end();
  return connection;
}

function certificateOf(socket: TLSSocket, host: string): Certificate {
  const certificate = socket.getPeerCertificate();
  const { subjectaltname, issuer, valid_from, valid_to } = certificate;
  return {
    names: subjectaltname?.split(', ').map((name) => name.replace(/^(DNS|IP Address):/, '')) ?? [],
    issuer: Object.values({ ...issuer }).join(', '),
    validFrom: Date.parse(valid_from),
    validTo: Date.parse(valid_to),
    // Node falls back on the common name. Browsers and the CLI do not.
    coversHost: !checkServerIdentity(host, { ...certificate, subject: { ...certificate.subject, CN: '' } }),
    chainError: socket.authorized ? undefined : String(socket.authorizationError),
  };
}

/** An error reaches whoever is waiting on the socket. One that comes later is of no interest. */
export function ignore(): void {}
