import { once } from 'node:events';
import { createServer } from 'node:http';

export interface Page {
  ok: boolean;
  body: string;
  contentType?: string;
}

export type Pages = Record<string, () => Page | Promise<Page>>;

/** Serves `pages` on `host:port` or `:port`. The address `0` serves nothing. */
export async function serve(flag: string, address: string, pages: Pages): Promise<void> {
  if (address === '0') return;
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(address) ?? [];
  if (!port) {
    throw new Error(
      `${flag}: ${JSON.stringify(address)} is not an address such as :8080, 127.0.0.1:8080 or 0`,
    );
  }

  const routes = new Map(Object.entries(pages));
  const server = createServer((request, response) => {
    const page = routes.get(request.url?.split('?')[0] ?? '');
    if (!page) {
      response.writeHead(404).end();
      return;
    }
    Promise.resolve(page()).then(
      ({ ok, body, contentType = 'text/plain; charset=utf-8' }) =>
        response.writeHead(ok ? 200 : 503, { 'Content-Type': contentType }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(Number(port), host || undefined), 'listening').catch((error: unknown) => {
    throw new Error(`${flag}: ${(error as Error).message}; choose another address, or 0 for none`);
  });
}
