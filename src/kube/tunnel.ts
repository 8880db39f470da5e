import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP, isIPv6, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { basicAuthorization } from './credentials.ts';
import { type Endpoint, endpointOf } from './proxy-choice.ts';
import { systemRoots } from './system-roots.ts';

/** A TCP connection to `target` through an HTTP or SOCKS proxy. The proxy resolves the name. */
export async function openTunnel(proxy: URL, target: Endpoint, signal: AbortSignal): Promise<Socket> {
  const via = endpointOf(proxy);
  const [userId, password] = [unescape(proxy.username), unescape(proxy.password)];
  if (proxy.protocol.startsWith('socks')) {
    const { SocksClient } = (await import('socks')).default;
    const route = { proxy: { ...via, type: 5, userId, password }, destination: target } as const;
    return (await SocksClient.createConnection({ ...route, command: 'connect' })).socket;
  }

  const path = `${isIPv6(target.host) ? `[${target.host}]` : target.host}:${target.port}`;
  const headers = {
    host: path,
    ...(userId && { 'proxy-authorization': basicAuthorization(userId, password) }),
  };
  const options = { ...via, method: 'CONNECT', path, headers, agent: false, signal };
  const request =
    proxy.protocol === 'https:'
      ? https.request({ ...options, ca: systemRoots(), servername: isIP(via.host) ? '' : via.host })
      : http.request(options);
  const [answer, socket] = (await once(request.end(), 'connect')) as [IncomingMessage, Socket];
  if (answer.statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy answered ${String(answer.statusCode)}`);
}
