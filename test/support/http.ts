import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

/** One request for `url`, sent to `port` on loopback whatever its host is. It follows no redirect. */
export async function requestAt(port, url, { method = 'GET', headers, body, ca } = {}) {
  const { protocol, host, pathname, search } = new URL(url);
  const request = (protocol === 'https:' ? https : http).request({
    host: '127.0.0.1',
    port,
    method,
    path: pathname + search,
    headers: { host, ...headers },
    ca,
    agent: false,
  });
  const [response] = await once(request.end(body), 'response');
  return { code: response.statusCode, headers: response.headers, body: await text(response) };
}
