// `check --url` against small servers on loopback, for the faults that a real Argo CD and Traefik do not show.
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { selfSigned } from '../support/certificates.ts';
import { check, everywhere, resultsOf } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { freePorts, outputOf } from '../support/processes.ts';

const HOST = 'cd.example.com';
const SCRIPT = 'main.0123456789abcdef0123.js';
const folder = mkdtempSync(join(tmpdir(), 'argocd-ingress-check-'));
const scratch = { file: (name) => join(folder, name) };
const closers = [];
let certificate;

beforeAll(async () => {
  certificate = await selfSigned(scratch, [HOST, 'localhost']);
});
afterEach(() => closers.splice(0).forEach((close) => close()));
afterAll(() => rmSync(folder, { recursive: true }));

async function listen(server) {
  server.on('connection', (socket) => closers.push(() => socket.on('error', () => {}).destroy()));
  closers.push(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** Answers as a build of the server that has its UI does. */
function argoCd({ root = '', baseHref = `${root}/`, hasScript = true } = {}) {
  const page = `<title>Argo CD</title><base href="${baseHref}"><script defer="defer" src="${SCRIPT}"></script>`;
  const answers = {
    '/': [200, 'text/html', page],
    [`/${SCRIPT}`]: hasScript && [200, 'text/javascript', 'x'.repeat(5_000_000)],
    '/api/version': [200, 'application/json', '{"Version":"v3.4.3"}'],
    '/api/webhook': [400, 'text/plain', 'Unknown webhook event\n'],
    '/version.VersionService/Version': [200, 'application/grpc-web+proto', '\0\0\0\0\x08\n\x06v3.4.3'],
  };
  return ({ url }, response) => {
    const [status, type, body] = answers[url.slice(root.length)] || [404, 'text/plain', ''];
    response.writeHead(status, { 'content-type': type }).end(body);
  };
}

const redirectTo =
  (location, status = 302) =>
  (request, response) =>
    response
      .writeHead(status, { location: typeof location === 'string' ? location : location(request) })
      .end();
const serve = (handler, pair = certificate) => listen(https.createServer(pair, handler));
const flagsFor = (port, path = '', caFile = certificate.certFile) => [
  ...['--url', `https://${HOST}${path}`, '--address', `127.0.0.1:${port}`],
  ...['--timeout', '30', '--ca-file', caFile],
];

describe('a healthy host', () => {
  test('the report ends with the login line', async () => {
    const { code, stdout } = await cli(['check', ...flagsFor(await serve(argoCd()))]);
    expect(stdout).toMatch(/ok +ui +the page and its script load/);
    expect(stdout.trimEnd().split('\n').at(-1)).toContain(`argocd login ${HOST} --grpc-web`);
    expect(code).toBe(0);
  });

  test('its name is looked up when no address is given', async () => {
    const url = `localhost:${await serve(argoCd())}`;
    const { code, target } = await check([
      '--url',
      url,
      '--ca-file',
      certificate.certFile,
      '--timeout',
      '30',
    ]);
    expect(resultsOf(target)).toMatchObject({ dns: 'pass', connection: 'pass', api: 'pass' });
    expect(code).toBe(0);
  });

  test('no request holds a credential, and each names the host', async () => {
    const requests = [];
    const port = await serve((request, response) => {
      requests.push(request.headers);
      response.setHeader('set-cookie', 'session=1');
      argoCd()(request, response);
    });
    await check(flagsFor(port), { env: { ARGOCD_AUTH_TOKEN: 'token' } });
    expect(new Set(requests.flatMap(Object.keys))).toEqual(
      new Set(['host', 'user-agent', 'accept', 'connection', 'content-type', 'content-length']),
    );
    expect(new Set(requests.map(({ host }) => host))).toEqual(new Set([HOST]));
  });

  test('a closed plain-HTTP port is no fault', async () => {
    const [port, [closed]] = [await serve(argoCd()), await freePorts(1)];
    const { code, target } = await check([...flagsFor(port), '--http-port', `${closed}`]);
    expect(resultsOf(target)['plain-http']).toBe('pass');
    expect(code).toBe(0);
  });
});

test('a plain-HTTP port that serves Argo CD slowly is still found', async () => {
  const slow = await listen(http.createServer((...exchange) => setTimeout(argoCd(), 1000, ...exchange)));
  const { faults } = await check([...flagsFor(await serve(argoCd())), '--http-port', `${slow}`]);
  expect(faults).toEqual({ 'plain-http': 'ServedOverPlainHTTP' });
});

describe('a blank UI', () => {
  test.each([
    ['a base href that is not the path', { root: '/cd', baseHref: '/' }, 'BaseHrefMismatch'],
    ['a route that matches only the page', { hasScript: false }, 'OnlyRootRouted'],
  ])('%s', async (_, options, reason) => {
    expect((await check(flagsFor(await serve(argoCd(options)), options.root))).faults).toEqual({
      ui: reason,
    });
  });

  test('an application that answers 200 to everything is not Argo CD', async () => {
    const port = await serve((_, response) => response.end('<title>Welcome</title>'));
    expect((await check(flagsFor(port))).faults).toEqual(everywhere('NotArgoCD'));
  });
});

describe('a host that does not answer', () => {
  test.each([
    ['a closed port', async () => (await freePorts(1))[0], 'ConnectionRefused'],
    ['a port without TLS', () => listen(http.createServer(argoCd())), 'HandshakeFailed'],
  ])('%s', async (_, start, reason) => {
    expect(await check(flagsFor(await start()))).toMatchObject({ code: 1, faults: { connection: reason } });
  });

  test('silence before the handshake', async () => {
    const port = await listen(net.createServer());
    expect(await check([...flagsFor(port), '--timeout', '0.5'])).toMatchObject({
      code: 1,
      faults: { connection: 'Unreachable' },
    });
  });

  test.each([
    ['silence after it', () => {}],
    ['an answer that never ends', (_, response) => response.write('...')],
  ])('%s', async (_, handler) => {
    const { faults } = await check([...flagsFor(await serve(handler)), '--timeout', '2']);
    expect(faults).toEqual(everywhere('NoAnswer'));
  });
});

describe('a bad certificate', () => {
  test('an untrusted one fails, the rest is still checked, and no login line is given', async () => {
    const port = await serve(argoCd());
    const { code, faults, target } = await check(flagsFor(port).slice(0, -2));
    expect(faults).toEqual({ certificate: 'CertificateUntrusted' });
    expect(resultsOf(target).api).toBe('pass');
    expect(target.login).toBeUndefined();
    expect(code).toBe(1);
  });

  test('one for another host', async () => {
    const other = await selfSigned(scratch, ['other.example.com']);
    const { faults } = await check(flagsFor(await serve(argoCd(), other), '', other.certFile));
    expect(faults).toEqual({ certificate: 'CertificateName' });
  });

  /** The good certificate, signed again with other settings. */
  async function reissued(name, settings) {
    const certFile = scratch.file(name);
    const { certFile: source, keyFile, key } = certificate;
    await outputOf('openssl', ['x509', '-in', source, '-signkey', keyFile, '-out', certFile, ...settings]);
    return flagsFor(await serve(argoCd(), { key, cert: readFileSync(certFile) }), '', certFile);
  }

  test('an expired one', async () => {
    expect((await check(await reissued('expired.crt', ['-days', '0']))).faults).toEqual({
      certificate: 'CertificateExpired',
    });
  });

  test('one that names the host only as its common name', async () => {
    const flags = await reissued('common-name.crt', ['-clrext', '-subj', `/CN=${HOST}`]);
    expect((await check(flags)).faults).toEqual({ certificate: 'CertificateName' });
  });

  test("one from a CA in the system's store is trusted, as by a browser and the CLI", async () => {
    const env = { SSL_CERT_FILE: certificate.certFile };
    expect((await check(flagsFor(await serve(argoCd())).slice(0, -2), { env })).faults).toEqual({});
  });

  test('a CA file with a BOM, CRLF and a comment is read', async () => {
    const caFile = scratch.file('windows.pem');
    writeFileSync(caFile, `\uFEFF# Our CA\n${certificate.cert}`.replaceAll('\n', '\r\n'));
    expect((await check(flagsFor(await serve(argoCd()), '', caFile))).faults).toEqual({});
  });
});

describe('redirects', () => {
  test('one to another host is reported, without its query, and not followed', async () => {
    let connections = 0;
    const other = await listen(net.createServer(() => connections++));
    const port = await serve(redirectTo(`https://localhost:${other}/login?state=nonce`));
    const { code, faults, report } = await check(flagsFor(port));
    expect(faults).toEqual(everywhere('ForeignRedirect'));
    expect(JSON.stringify(report)).not.toContain('nonce');
    expect(connections).toBe(0);
    expect(code).toBe(1);
  });

  test("a proxy's own loop is told from the server's", async () => {
    const port = await serve(redirectTo(({ url }) => `https://${HOST}${url}`, 308));
    expect((await check(flagsFor(port))).faults).toEqual(everywhere('EdgeRedirectLoop'));
  });

  test('a chain that never repeats is given up', async () => {
    const port = await serve(redirectTo(({ url }) => `${url}x`));
    expect((await check(flagsFor(port))).faults).toMatchObject({ ui: 'EdgeRedirectLoop' });
  });
});

test("a server's text cannot steer the terminal", async () => {
  const port = await serve((_, response) => response.end('{"Version":"\x1b[2J\nok"}'));
  const { stdout } = await cli(['check', ...flagsFor(port)]);
  expect(stdout).toContain('Argo CD \\u001b[2J\\u000aok');
});

describe('bad input exits with 2 before any request', () => {
  const url = ['--url', 'https://ADDRESS'];
  test.each([
    [['--url', 'ftp://ADDRESS'], '--url: not an HTTP or HTTPS URL'],
    [['--url', 'https://admin:hunter2@ADDRESS'], '--url: check sends no credentials'],
    [[...url, '--address', 'localhost'], '--address: "localhost" is not IP or IP:PORT'],
    [[...url, '--address', '127.0.0.1:70000'], '--address: "70000" is not a port'],
    [[...url, '--timeout', 'soon'], '--timeout: "soon" is not a number of seconds'],
    [[...url, '--ca-file', 'missing.pem'], '--ca-file: cannot use missing.pem'],
    [[...url, '--ca-file', 'package.json'], 'it holds no PEM certificate'],
    [[...url, 'public'], 'give a name or --url, not both'],
  ])('%j', async (args, message) => {
    let connections = 0;
    const address = `127.0.0.1:${await listen(net.createServer(() => connections++))}`;
    const { code, stderr } = await check(args.map((arg) => arg.replace('ADDRESS', address)));
    expect(connections).toBe(0);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain('hunter2');
    expect(code).toBe(2);
  });
});
