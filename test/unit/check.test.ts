import { describe, expect, test } from '@jest/globals';
import { judge } from '../../src/check/judge/judge.ts';
import { parseAddress, parseUrl } from '../../src/check/options.ts';
import { jsonReport, summaryOf, textReport } from '../../src/check/report.ts';
import { targetOfUrl } from '../../src/check/target.ts';
import { everywhere, faultsOf } from '../support/check.ts';

const ORIGIN = 'https://cd.example.com';
const DAY = 86_400_000;
const NOW = Date.UTC(2026, 0, 1);
const FRAME = '\0\0\0\0\x08\n\x06v3.4.3';
const TIMEOUT = { error: 'timeout', message: 'no answer in time' };

const reply = (status, fields = {}) => ({ url: `${ORIGIN}/`, status, body: '', ...fields });
const page = (base) => reply(200, { body: `<title>Argo CD</title><base href="${base}">` });
const dispatcher = reply(200, { grpcStatus: '12', grpcMessage: 'unknown service cd/version.VersionService' });
const all = (answer) => ({
  ui: answer,
  api: answer,
  grpcWeb: answer,
  grpc: answer,
  webhook: answer,
  health: answer,
});
const connection = (fields = {}) => {
  const valid = { validFrom: NOW - 30 * DAY, validTo: NOW + 60 * DAY };
  const certificate = { names: ['cd.example.com'], issuer: 'CA', coversHost: true, ...valid, ...fields };
  return { ip: '192.0.2.7', port: 443, certificate };
};

const HEALTHY = {
  at: NOW,
  dns: { addresses: ['192.0.2.7'] },
  connection: connection(),
  plainHttp: reply(301, { location: `${ORIGIN}/api/version` }),
  ui: page('/'),
  api: reply(200, { body: '{"Version":"v3.4.3"}' }),
  health: reply(200, { body: 'ok\n' }),
  grpcWeb: reply(200, { contentType: 'application/grpc-web+proto', body: FRAME }),
  grpc: reply(200, { contentType: 'application/grpc', grpcStatus: '0', body: FRAME }),
  webhook: reply(400, { body: 'Unknown webhook event\n' }),
};

function judged(seen, { url = ORIGIN, caFile, ...asked } = {}) {
  const target = { ...targetOfUrl(new URL(url), asked), ...asked };
  return judge(target, { ...HEALTHY, ...seen }, caFile);
}
const faults = (seen, asked) => faultsOf({ checks: judged(seen, asked).verdicts });
const verdictOf = (check, seen, asked) =>
  judged(seen, asked).verdicts.find((verdict) => verdict.check === check);

test('a healthy host has no fault', () => {
  expect(faults({})).toEqual({});
});

test('a name that does not resolve is the only verdict, and its cure names the address', () => {
  const target = { ...targetOfUrl(new URL(ORIGIN)), hints: { address: '192.0.2.7' } };
  expect(
    judge(target, { at: NOW, dns: { error: 'ENOTFOUND', message: 'not found' } }).verdicts,
  ).toMatchObject([
    { check: 'dns', result: 'fail', reason: 'NameNotResolved', cure: expect.stringContaining('192.0.2.7') },
  ]);
});

test.each([
  ['about to expire', { validFrom: NOW - 80 * DAY, validTo: NOW + 10 * DAY }, 'warn', 'CertificateExpiring'],
  ['short-lived and fresh', { validFrom: NOW - DAY, validTo: NOW + 5 * DAY }, 'pass', undefined],
  ['expired', { validTo: NOW - 1, chainError: 'CERT_HAS_EXPIRED' }, 'fail', 'CertificateExpired'],
  ['under an expired intermediate', { chainError: 'CERT_HAS_EXPIRED' }, 'fail', 'CertificateUntrusted'],
  ['from the future', { validFrom: NOW + DAY }, 'fail', 'CertificateNotYetValid'],
  ['without its chain', { chainError: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE' }, 'fail', 'CertificateUntrusted'],
])('a certificate that is %s', (_, fields, result, reason) => {
  const verdict = verdictOf('certificate', { connection: connection(fields) });
  expect({ result: verdict.result, reason: verdict.reason }).toEqual({ result, reason });
});

test.each([
  ['private', 'served', HEALTHY.api, 'fail'],
  ['redirect', 'served', HEALTHY.api, 'fail'],
  ['served', 'served', HEALTHY.api, 'warn'],
  ['private', 'silent', TIMEOUT, 'pass'],
  ['private', 'not routed', reply(404), 'pass'],
  ['redirect', 'not routed', reply(404), 'fail'],
  ['redirect', 'redirected', HEALTHY.plainHttp, 'pass'],
  ['redirect', 'redirected to another port', reply(301, { location: `${ORIGIN}:8443/` }), 'fail'],
])('plain HTTP that should be %s and is %s', (expected, _, plainHttp, result) => {
  expect(verdictOf('plain-http', { plainHttp }, { plainHttp: { port: 80, expected } }).result).toBe(result);
});

test.each([
  [reply(307, { location: `${ORIGIN}/`, loops: true }), {}, 'RedirectLoop'],
  [reply(308, { location: `${ORIGIN}/`, loops: true }), {}, 'EdgeRedirectLoop'],
  [reply(302, { location: 'https://sso.example.com/' }), {}, 'ForeignRedirect'],
  [reply(302, { location: `${ORIGIN}:8443/` }), {}, 'UnexpectedRedirect'],
  [reply(401), {}, 'AccessDenied'],
  [reply(403), {}, 'AccessDenied'],
  [reply(404), {}, 'NoRoute'],
  [reply(415), {}, 'GRPCRouteTakesHost'],
  [reply(502), {}, 'BadGateway'],
  [reply(503), {}, 'BackendDown'],
  [reply(504), {}, 'NoAnswer'],
  [reply(500), { backendTlsHostname: 'wrong' }, 'BackendTLS'],
  [reply(503), { backendTlsHostname: 'wrong' }, 'BackendTLS'],
  [TIMEOUT, {}, 'NoAnswer'],
])('%j to every request, with the hints %j, is %s', (answer, hints, reason) => {
  expect(faults(all(answer), { hints, grpc: true })).toEqual({ ...everywhere(reason), grpc: reason });
});

test.each([
  [
    'gRPC without its trailer',
    { grpc: { ...HEALTHY.grpc, grpcStatus: undefined } },
    { grpc: 'GRPCNotCarried' },
  ],
  ['gRPC-Web taken by the gRPC backend', { grpcWeb: reply(415) }, { 'grpc-web': 'GRPCWebNotCarried' }],
  ['a closed webhook', { webhook: reply(403) }, { webhook: 'WebhookClosed' }],
  ["a proxy's own 400 at the webhook", { webhook: reply(400) }, { webhook: 'NotArgoCD' }],
  ['another application at /', { ui: reply(200) }, { ui: 'NotArgoCD' }],
  [
    'a page in place of the script',
    { script: reply(200, { contentType: 'text/html' }) },
    { ui: 'OnlyRootRouted' },
  ],
  ['a script that is too slow', { script: TIMEOUT }, { ui: 'NoAnswer' }],
  ['a script behind a filter', { script: reply(403) }, { ui: 'AccessDenied' }],
  ['an extra path that is not routed', { extraPaths: { '/a': reply(404) } }, { 'extra-path': 'NoRoute' }],
  ['an extra path that is', { extraPaths: { '/a': dispatcher } }, {}],
])('%s', (_, seen, expected) => {
  expect(faults(seen, { grpc: true })).toEqual(expected);
});

describe('a webhook-only host', () => {
  const closed = { ...all(reply(404)), webhook: HEALTHY.webhook, belowWebhook: reply(404) };
  const envoy404 = reply(200, { contentType: 'application/grpc', grpcStatus: '12' });
  test.each([
    ['nothing else', {}, 'exact', 'pass'],
    ["a gateway's own gRPC refusal", { belowWebhook: envoy404, grpc: envoy404 }, 'exact', 'pass'],
    ['a default page', { ui: reply(200) }, 'exact', 'pass'],
    ['the UI', { ui: HEALTHY.ui }, 'exact', 'fail'],
    ['the API', { api: HEALTHY.api }, 'prefix', 'fail'],
    ['gRPC-Web', { grpcWeb: HEALTHY.grpcWeb }, 'exact', 'fail'],
    ['native gRPC', { grpc: HEALTHY.grpc }, 'exact', 'fail'],
    ['the dispatcher', { belowWebhook: dispatcher }, 'exact', 'fail'],
    ['the dispatcher', { belowWebhook: dispatcher }, 'prefix', 'warn'],
    ['silence', { api: TIMEOUT }, 'exact', 'warn'],
    ['the UI', { ui: HEALTHY.ui }, undefined, 'skip'],
  ])('with %s', (_, seen, webhookOnly, result) => {
    const asked = { url: `${ORIGIN}/api/webhook`, webhookOnly };
    expect(verdictOf('webhook-only', { ...closed, ...seen }, asked).result).toBe(result);
  });
});

test.each([
  [{}, {}, 'argocd login cd.example.com'],
  [{ grpc: reply(502) }, {}, 'argocd login cd.example.com --grpc-web'],
  [{ grpc: TIMEOUT }, {}, 'argocd login cd.example.com --grpc-web --skip-test-tls'],
  [{ ui: page('/cd/') }, { url: `${ORIGIN}/cd` }, 'argocd login cd.example.com --grpc-web-root-path /cd'],
  [{}, { url: `${ORIGIN}/a;b` }, "argocd login cd.example.com --grpc-web-root-path '/a;b'"],
  [{}, { url: 'http://cd.example.com' }, 'argocd login cd.example.com:80 --plaintext --skip-test-tls'],
  [{}, { caFile: "it's.pem" }, "SSL_CERT_FILE='it'\\''s.pem' argocd login cd.example.com"],
  [{ connection: connection({ coversHost: false }) }, {}, undefined],
  [all(reply(404)), {}, undefined],
  [{}, { url: `${ORIGIN}/api/webhook` }, undefined],
])('login line %#', (seen, asked, line) => {
  expect(judged(seen, asked).login).toBe(line);
});

describe('a parent that is not Ready', () => {
  const hints = { notReady: 'IngressClass treafik does not exist' };

  test('fails, even while its old children serve', () => {
    expect(summaryOf({ results: [judged({}, { hints })], unchecked: [] })).toMatchObject({ failed: 1 });
  });

  test('gives the cause of a 404, once', () => {
    const text = textReport(
      { results: [judged(all(reply(404)), { hints })], unchecked: [] },
      (_, plain) => plain,
    );
    expect(text.match(/Likely cause: .*/g)).toEqual([`Likely cause: ${hints.notReady}`]);
  });
});

test.each([
  [{ hasArgoCD: true, carrier: 'gateway' }, /spec\.server\.insecure: true.*spec\.gateway\.backendTLS/],
  [{ carrier: 'gateway', serverTls: false }, /spec\.service\.tls: true and set spec\.gateway\.backendTLS/],
  [{ carrier: 'route' }, /argocd-cmd-params-cm.*spec\.route\.termination/],
])('the cure of a redirect loop names the fields of %j', (hints, cure) => {
  const loop = reply(307, { location: `${ORIGIN}/`, loops: true });
  expect(verdictOf('ui', all(loop), { hints }).cure).toMatch(cure);
});

test.each([
  ['cd.example.com', `${ORIGIN}/`],
  ['cd.example.com:8443/cd/', `${ORIGIN}:8443/cd`],
  [`${ORIGIN}/?view=tree#top`, `${ORIGIN}/`],
  [`${ORIGIN}//other.example.com`, `${ORIGIN}//other.example.com`],
])('--url %s', (text, href) => {
  expect(parseUrl(text).href).toBe(href);
});

test.each([
  ['192.0.2.7', { ip: '192.0.2.7' }],
  ['192.0.2.7:8443', { ip: '192.0.2.7', port: 8443 }],
  ['::1', { ip: '::1' }],
  ['[::1]:8443', { ip: '::1', port: 8443 }],
])('--address %s', (text, address) => {
  expect(parseAddress(text)).toEqual(address);
});

test.each([
  ['served', 'sectionName'],
  ['redirect', 'remove that one'],
])('Argo CD on a plain listener that should be %s is cured by "%s"', (expected, cure) => {
  const asked = { plainHttp: { port: 80, expected }, hints: { carrier: 'gateway' } };
  expect(verdictOf('plain-http', { plainHttp: HEALTHY.api }, asked).cure).toContain(cure);
});

test("a server's text cannot steer the terminal through JSON", () => {
  const results = [judged({ api: reply(200, { body: '{"Version":"\x9b2J"}' }) })];
  expect(jsonReport({ results, unchecked: [] })).toContain('Argo CD \\u009b2J');
});
