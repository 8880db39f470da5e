import { describe, expect, test } from '@jest/globals';
import { allowSharedHosts, planOf } from '../../src/check/parents/targets.ts';
import { exitCodeOf } from '../../src/check/report.ts';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import { argocd, exposure, serverIngress, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';

const NS = 'argocd';
const HOST = 'cd.example.com';
const GATEWAY = {
  ...ref('Gateway', NS, 'edge'),
  spec: {
    listeners: [
      { name: 'http', port: 8080, protocol: 'HTTP' },
      { name: 'https', port: 8443, protocol: 'HTTPS' },
    ],
  },
};
const listener = (sectionName) => [{ name: 'edge', sectionName }];
const instance = (server = {}) => argocd(NS, { server: { insecure: true, host: HOST, ...server } });
const exposed = (fields, status = undefined) => ({
  ...exposure(NS, { argocd: 'argocd', ...fields }),
  status,
});
const ready = (status, message = '', type = 'Ready') => ({ conditions: [{ type, status, message }] });

const plan = (parent, others = [instance(), serverService(NS), GATEWAY]) =>
  planOf(parent, viewOfObjects([parent, ...others])(NS));
const urls = (...args) => plan(...args).targets.map(({ url }) => url.href);

describe('the URL', () => {
  const underRoot = instance({ extraCommandArgs: ['--rootpath', '/cd'] });
  test.each([
    ['an Ingress without TLS', { ingress: {} }, `http://${HOST}/cd`],
    ['a route wider than the root path', { path: '/', ingress: { tls: [{}] } }, `https://${HOST}/cd`],
    ['a listener on its own port', { gateway: { parentRefs: listener('https') } }, `https://${HOST}:8443/cd`],
    ['a webhook', { endpoint: 'webhook', route: {} }, `https://${HOST}/cd/api/webhook`],
    ['gRPC', { endpoint: 'grpc', hosts: [HOST], route: {} }, `https://${HOST}/`],
  ])('of %s', (_, fields, url) => {
    expect(urls(exposed(fields), [underRoot, serverService(NS), GATEWAY])).toEqual([url]);
  });

  test('of a regular expression is its literal prefix', () => {
    const annotations = { 'nginx.ingress.kubernetes.io/rewrite-target': '/$1' };
    const server = { insecure: true, host: HOST, extraCommandArgs: ['--basehref', '/cd/'] };
    const { targets } = plan(argocd(NS, serverIngress({ path: '/cd/(.*)', annotations }, server)), []);
    expect(targets.map(({ url }) => url.href)).toEqual([`https://${HOST}/cd`]);
    expect(targets[0].isPathsOnly).toBe(false);
  });

  test('takes its port from the status where the Gateway cannot be read', () => {
    const parent = exposed({ gateway: { parentRefs: listener('https') } }, { url: `https://${HOST}:9443` });
    expect(urls(parent, [instance()])).toEqual([`https://${HOST}:9443/`]);
  });

  test('of a Route has the host that the cluster chose', () => {
    const parent = exposed({ route: {} }, { url: 'https://chosen.example.com' });
    expect(urls(parent, [instance({ host: undefined })])).toEqual(['https://chosen.example.com/']);
  });

  test("of argocd-operator's Route comes from the Route, or else from the status", () => {
    const parent = { ...instance({ route: { enabled: true } }), status: { host: 'status.example.com' } };
    const route = { ...ref('Route', NS, 'argocd-server'), spec: { host: 'live.example.com' } };
    expect(urls(parent, [route])).toEqual(['https://live.example.com/']);
    expect(urls(parent, [])).toEqual(['https://status.example.com/']);
  });
});

test.each([
  [{ gateway: { parentRefs: listener('https') } }, 8080, 'private'],
  [{ gateway: { parentRefs: listener(undefined) } }, 8080, 'served'],
  [
    { gateway: { parentRefs: listener('https'), httpRedirect: { parentRefs: listener('http') } } },
    8080,
    'redirect',
  ],
  [{ ingress: { tls: [{}] } }, 80, 'private'],
  [{ route: {} }, 80, 'redirect'],
  [{ route: { insecureEdgeTerminationPolicy: 'Allow' } }, 80, 'served'],
])('plain HTTP beside %j is at port %d, and should be %s', (fields, port, expected) => {
  expect(plan(exposed(fields)).targets[0].plainHttp).toEqual({ port, expected });
});

describe('why a parent is not Ready', () => {
  const reasons = (...args) => plan(...args).targets.map(({ hints }) => hints.notReady);

  test('comes from its condition, but not from one about an earlier generation', () => {
    const parent = exposed({ route: {} }, ready('False', 'not admitted'));
    expect(reasons(parent)).toEqual(['not admitted']);
    parent.metadata.generation = 2;
    parent.status.conditions[0].observedGeneration = 1;
    expect(reasons(parent)).toEqual([undefined]);
  });

  test("is not laid on an ArgoCD's other Ingresses", () => {
    const grpc = { host: 'grpc.example.com', ingress: { enabled: true, path: '/under' } };
    const parent = instance({ ingress: { enabled: true }, grpc });
    const [, message] = reasons(parent, []);
    expect(message).toContain('gRPC');
    parent.status = ready('False', message, 'argocd-ingress.dev/Ready');
    expect(reasons(parent, [])).toEqual([undefined, message]);
  });

  test('is never that this user cannot read something', () => {
    expect(plan(exposed({ route: {} }), []).unchecked).toMatchObject([{ result: 'error' }]);
  });
});

test('a wildcard is skipped, and a run that tried nothing does not pass', () => {
  const { targets, unchecked } = plan(exposed({ hosts: ['*.example.com'], ingress: {} }));
  expect(targets).toEqual([]);
  expect(unchecked).toMatchObject([{ result: 'skip' }]);
  expect(exitCodeOf({ results: [], unchecked })).toBe(2);
});

test.each([
  ['the same address', '192.0.2.1', undefined],
  ['another address', '192.0.2.2', 'prefix'],
])('a webhook whose host has the UI at %s', (_, address, webhookOnly) => {
  const hooks = plan(exposed({ endpoint: 'webhook', route: {} }, { address: '192.0.2.1' })).targets;
  const ui = plan(exposed({ route: {} }, { address })).targets;
  expect(allowSharedHosts(hooks, ui)[0].webhookOnly).toBe(webhookOnly);
});

test.each(['cd.1', '123'])('the host %s, which no URL can have, fails by itself', (host) => {
  const { targets, unchecked } = plan(exposed({ hosts: [host, HOST], ingress: {} }));
  expect(targets.map(({ url }) => url.hostname)).toEqual([HOST]);
  expect(unchecked).toMatchObject([{ result: 'fail', cause: expect.stringContaining(host) }]);
});

test.each([
  [true, 'error'],
  [false, 'skip'],
])(
  "argocd-operator's Route with no host yet is listed; if Routes are readable (%s), as %s",
  (knows, result) => {
    const parent = instance({ route: { enabled: true } });
    const view = { ...viewOfObjects([parent])(NS), knows: () => knows };
    expect(planOf(parent, view).unchecked).toMatchObject([{ result }]);
  },
);
