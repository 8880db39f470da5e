// How `explain` meets a proxy or an overloaded server. What it says of Applications is judged in test/cluster.
import { afterEach, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { cli } from '../support/cli.ts';
import { sleep } from '../support/wait.ts';

const TOKEN = 'a-token-that-is-never-printed';
const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

const application = (name, status = 'OutOfSync') => ({
  metadata: { name, namespace: 'argocd' },
  status: { sync: { status } },
});

/** Serves `applications`. `intercept` may answer in its place, with `[status, body, headers]`. */
async function serve(applications, intercept = () => undefined) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    requests.push({ pathname, at: Date.now(), method: request.method, headers: request.headers });
    const found = applications.find(({ metadata }) => pathname.endsWith(`/applications/${metadata.name}`));
    const usual = pathname.endsWith('/applications') ? { items: applications } : (found ?? {});
    const [status, body, headers] = (await intercept(pathname, request)) ?? [200, usual];
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  servers.push(server);
  await once(server, 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  const env = { ARGOCD_SERVER: address, ARGOCD_AUTH_TOKEN: TOKEN, HOME: '/no-home' };
  return { address, requests, explain: (...args) => cli(['explain', '--plaintext', ...args], { env }) };
}

test('it only reads, and sends the extra headers under the root path', async () => {
  const { explain, requests } = await serve([application('shop', 'Synced')]);
  expect((await explain('shop', '--grpc-web-root-path=cd', '-H', 'X-Proxy: 1')).code).toBe(0);
  expect(requests.filter(({ pathname }) => pathname !== '/cd/api/version')).toMatchObject(
    ['settings', 'applications/shop', 'applications/shop/managed-resources'].map((path) => ({
      method: 'GET',
      pathname: `/cd/api/v1/${path}`,
      headers: { 'x-proxy': '1', authorization: `Bearer ${TOKEN}` },
    })),
  );
});

test.each([200, 401, 403])('an HTML page with status %i is called one', async (status) => {
  const { explain } = await serve([], () => [status, '<!doctype html><title>Sign in</title>']);
  expect(await explain('shop')).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/an HTML page.*--header/),
  });
});

test('a redirect is not followed, so the token stays with the server', async () => {
  const elsewhere = await serve([]);
  const { explain } = await serve([], () => [
    302,
    '',
    { location: `http://${elsewhere.address}/login?state=hush` },
  ]);
  expect(await explain('shop')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/redirects to \S+\/login, which/),
  });
  expect(elsewhere.requests).toEqual([]);
});

test('an error that quotes the token is printed without it', async () => {
  const { explain } = await serve([], (_, { headers }) => [
    400,
    { message: `bad header ${headers.authorization}` },
  ]);
  expect((await explain('shop')).stderr).toBe('error: bad header Bearer (hidden)\n');
});

test.each([
  ['a redirect', ({ authorization }) => [302, '', { location: `/login/${authorization.slice(7)}` }]],
  ["an error about a proxy's cookie", ({ cookie }) => [400, { message: `bad ${cookie.split('=')[1]}` }]],
])('%s is printed without the credential in it', async (_, answer) => {
  const { explain } = await serve([], (_, { headers }) => answer(headers));
  const { stderr } = await explain('shop', '-H', 'Cookie: session=a-cookie-that-is-never-printed');
  expect(stderr).toContain('(hidden)');
  expect(stderr).not.toContain('never-printed');
});

test('a port that is closed is named', async () => {
  const { address, explain } = await serve([]);
  await once(servers.pop().close(), 'close');
  expect(await explain('shop')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`ECONNREFUSED ${address}`),
  });
});

test('a 429 is retried, and not before its Retry-After', async () => {
  let refusals = 1;
  const { explain, requests } = await serve([application('shop', 'Synced')], (path) =>
    path.endsWith('/shop') && refusals-- > 0 ? [429, '', { 'retry-after': '1' }] : undefined,
  );
  expect((await explain('shop')).code).toBe(0);
  const [refused, retried] = requests.filter(({ pathname }) => pathname.endsWith('/shop'));
  expect(retried.at - refused.at).toBeGreaterThanOrEqual(1000);
});

test('a 429 that asks for a long wait is an error', async () => {
  const { explain } = await serve([], () => [429, '', { 'retry-after': '3600' }]);
  expect(await explain('--all')).toMatchObject({ code: 2, stderr: expect.stringContaining('429') });
});

test('a fleet has few requests under way, none for a Synced Application, and outlives one error', async () => {
  const fleet = Array.from({ length: 60 }, (_, index) =>
    application(`app-${index}`, index < 30 ? 'OutOfSync' : 'Synced'),
  );
  let [active, most] = [0, 0];
  const { explain, requests } = await serve(fleet, async (path) => {
    most = Math.max(most, ++active);
    await sleep(10);
    active--;
    return path.endsWith('/app-3/managed-resources')
      ? [500, { message: 'cache: key is missing' }]
      : undefined;
  });
  const { code, stdout } = await explain('--all', '-o', 'json');
  expect(code).toBe(2);
  expect(JSON.parse(stdout).summary).toEqual({ applications: 60, synced: 30, outOfSync: 29, errors: 1 });
  expect(most).toBeLessThanOrEqual(8);
  expect(requests).toHaveLength(3 + 30);
});

test("Argo CD's text cannot steer the terminal", async () => {
  const shop = application('shop', 'Unknown');
  shop.status.conditions = [{ type: 'ComparisonError', message: 'red \x1b[31m' }];
  const { explain } = await serve([shop]);
  expect((await explain('shop')).stdout).toContain('red \\u001b[31m');
});

test.each([
  [[], 'give either the names'],
  [['shop', '--all'], 'give either the names'],
  [['--all', '-o', 'patch'], '-o patch takes the name of one Application'],
  [['shop', '-n', 'argocd'], 'with -N'],
  [['../settings'], 'is not an Application'],
])('%j is refused before any request', async (args, message) => {
  const { explain, requests } = await serve([]);
  expect(await explain(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(requests).toEqual([]);
});
