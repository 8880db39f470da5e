import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';

const SOCKS_NO_AUTHENTICATION = Buffer.from([5, 0]);
const SOCKS_GRANTED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);

const SERVERS = {
  http: (join, asked) =>
    createHttpServer().on('connect', ({ url, headers }, socket) => {
      asked.push({ url, authorization: headers['proxy-authorization'] });
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      join(socket);
    }),
  socks5: (join) =>
    createServer(async (socket) => {
      for (const answer of [SOCKS_NO_AUTHENTICATION, SOCKS_GRANTED]) {
        await once(socket, 'data');
        socket.write(answer);
      }
      join(socket);
    }),
};

/** Joins a connection to `port` on loopback. */
export function relay(socket, port) {
  const onward = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => socket.destroy());
  socket.setNoDelay().on('error', () => onward.destroy());
  socket.pipe(onward).pipe(socket);
}

/** A proxy for a kubeconfig's `proxy-url`. Whatever it is asked for, it leads to `port` on loopback, after `drops` hang-ups. */
export async function startTunnel(protocol, port, drops = 0) {
  /** What each CONNECT asked for. */
  const asked = [];
  const server = SERVERS[protocol]((socket) => relay(socket, port), asked);
  server.on('connection', (socket) => drops-- > 0 && socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `${protocol}://127.0.0.1:${server.address().port}`, asked, stop: () => server.close() };
}
