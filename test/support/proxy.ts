import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';

/** Stands between a client and the real API server, to record requests and to inject faults. */
export class Proxy {
  /** Each request so far: `{ method, url, time, code }`. */
  requests = [];
  connections = 0;
  /**
   * Sees each request first, as `(request, response, forward)`. Returning true means that it has taken
   * the request over. `forward(relay)` sends it on, and hands the answer to `relay` if one is given.
   */
  intercept = undefined;

  static async start(plane) {
    const proxy = new Proxy();
    proxy.agent = new Agent({ keepAlive: true, ca: plane.ca });
    const certificate = { cert: plane.ca, key: readFileSync(plane.file('apiserver.key')) };
    proxy.server = createServer({ ...certificate, keepAliveTimeout: 90_000 }, (incoming, response) =>
      proxy.#handle(plane.port, incoming, response),
    );
    proxy.server.on('secureConnection', () => proxy.connections++);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    proxy.port = proxy.server.address().port;
    return proxy;
  }

  #handle(port, incoming, response) {
    const { method, url, headers } = incoming;
    const record = { method, url, time: Date.now() };
    this.requests.push(record);
    const passOn = (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.pipe(response);
    };
    const forward = (relay = passOn) => {
      const outgoing = request({ host: '127.0.0.1', port, method, path: url, headers, agent: this.agent });
      outgoing.on('response', (answer) => {
        record.code = answer.statusCode;
        relay(answer.on('error', () => response.destroy()));
      });
      outgoing.on('error', () => response.destroy());
      response.on('close', () => response.writableFinished || outgoing.destroy());
      incoming.pipe(outgoing);
    };
    if (!this.intercept?.(incoming, response, forward)) forward();
  }

  /** Every request that is not a read, dry runs included, from position `since` of `requests` on. */
  writes(since = 0) {
    return this.requests
      .slice(since)
      .filter(({ method }) => method !== 'GET')
      .map(({ method, url }) => `${method} ${url}`);
  }

  cutConnections() {
    this.server.closeAllConnections();
  }

  stop() {
    this.server.close().closeAllConnections();
    this.agent.destroy();
  }
}

/** Answers as the API server does when it refuses. */
export function refuse(response, code, headers = {}) {
  response.writeHead(code, { 'Content-Type': 'application/json', ...headers });
  response.end(JSON.stringify({ kind: 'Status', code, message: `injected ${code}` }));
  return true;
}
