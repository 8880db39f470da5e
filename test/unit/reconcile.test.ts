// The order and the outcome of one pass. What the API server makes of its writes is tested in test/cluster.
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import { servedBy } from '../../src/kinds/all.ts';
import { ApiError } from '../../src/kube/errors.ts';
import { SkippedWrite } from '../../src/operator/dry-run.ts';
import { HostClaims } from '../../src/operator/reconcile/host-claims.ts';
import { Ledger } from '../../src/operator/reconcile/ledger.ts';
import { reconcile } from '../../src/operator/reconcile/reconcile.ts';
import { statusPatch } from '../../src/operator/report/status.ts';
import { argocd, exposure, gateway, ingressClass, serverService } from '../fixtures/objects.ts';
import { merged, stored, withUid } from '../fixtures/stored.ts';
import { answered } from '../support/edge.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const [A, B, C] = ['a.example.com', 'b.example.com', 'c.example.com'];
const CLUSTER = [
  argocd('ns', { server: { insecure: true } }),
  serverService('ns'),
  ingressClass('edge'),
  gateway('ns'),
  gateway('ns', 'split', [
    { name: 'http', port: 80, protocol: 'HTTP' },
    { name: 'a', port: 443, protocol: 'HTTPS', hostname: A },
    { name: 'b', port: 8443, protocol: 'HTTPS', hostname: B },
  ]),
];
const INGRESS = { ingress: { className: 'edge' } };
const GATEWAY = { gateway: { parentRefs: [{ name: 'edge', sectionName: 'https' }] } };
const REDIRECTED = {
  gateway: { ...GATEWAY.gateway, httpRedirect: { parentRefs: [{ name: 'edge', sectionName: 'http' }] } },
};

/** Runs passes over children that are kept in a map, and lists what each asked to be written. */
class Bench {
  children = new Map();
  ledgers = new Map();
  woken = [];
  logged = [];
  claims = new HostClaims((key) => this.woken.push(key));
  failure;
  isPending = false;
  isPaused = false;

  async pass(spec, name = 'public') {
    const parent = withUid(exposure('ns', { argocd: 'argocd', hosts: [A], ...spec }, name));
    if (this.isPaused) parent.metadata.annotations = { 'argocd-ingress.dev/paused': 'true' };
    const calls = [];
    const keyOf = ({ type, name }) => `${type.kind} ${name}`;
    const children = {
      cached: (child) => this.children.get(keyOf(child)),
      fetch: async (child) => this.children.get(keyOf(child)),
      controlledBy: () =>
        [...this.children.values()].filter(({ metadata }) => metadata.ownerReferences[0].name === name),
      confirmParent: async () => void calls.push('confirm'),
      tryOut: async (step) => {
        if (this.failure?.(step)) throw this.failure(step);
      },
      write: async (step) => {
        const key = keyOf(step.child);
        calls.push(`${step.action} ${key}`);
        if (this.failure?.(step)) throw this.failure(step);
        if (step.action === 'delete') return void this.children.delete(key);
        const written = step.action === 'create' ? step.desired.object : merged(step.live, step.patch);
        return this.children
          .set(
            key,
            stored(
              merged(written, { metadata: { resourceVersion: String(calls.length + Math.random()) } }),
              step.manager,
            ),
          )
          .get(key);
      },
    };
    const seen = viewOfObjects([...CLUSTER, ...this.children.values()], { complete: true })('ns');
    const view = { ...seen, isPending: this.isPending, problemWith: () => undefined };
    const ledger = this.ledgers.get(name) ?? this.ledgers.set(name, new Ledger()).get(name);
    const result = await reconcile({
      parent,
      view,
      ledger,
      children,
      claims: this.claims,
      logger: { log: (_level, { message }) => this.logged.push(message) },
    });
    return {
      ...result,
      parent,
      calls,
      writes: calls.filter((call) => call !== 'confirm'),
      ...result.status?.conditions,
    };
  }

  answer(...verdict) {
    for (const [key, child] of this.children) this.children.set(key, answered(child, ...verdict));
  }
}

let bench;
beforeEach(() => void (bench = new Bench()));

test('nothing is done while a cache is filling', async () => {
  bench.isPending = true;
  expect(await bench.pass(INGRESS)).toMatchObject({ is: 'waiting', calls: [] });
});

test('a Service is written before the route that needs it, and a second pass writes nothing', async () => {
  const spec = { grpc: true, ...GATEWAY };
  expect((await bench.pass(spec)).calls).toEqual(['create Service public-h2c', 'create HTTPRoute public']);
  expect((await bench.pass(spec)).calls).toEqual([]);
});

test("the parent's own edit is written at once, and a repair only once the parent is confirmed", async () => {
  await bench.pass(INGRESS);
  expect((await bench.pass({ ...INGRESS, hosts: [B] })).calls).toEqual(['patch Ingress public']);
  bench.children.clear();
  const { calls, steps } = await bench.pass({ ...INGRESS, hosts: [B] });
  expect(calls).toEqual(['confirm', 'create Ingress public']);
  expect(steps[0].write.reason).toBe('DriftRepaired');
});

test('a failing write waits out its back-off, is told only once it lasts, and an edit goes at once', async () => {
  bench.failure = () => new ApiError(500, 'down');
  const seen = [];
  for (let attempt = 0; attempt < 4; attempt++) {
    const result = await bench.pass(INGRESS);
    seen.push(result.Synced?.reason ?? result.is);
    expect((await bench.pass(INGRESS)).writes).toEqual([]);
    if (attempt < 3) jest.advanceTimersByTime(Math.ceil(result.steps[0].retryInMs));
  }
  expect(seen).toEqual(['unsettled', 'unsettled', 'unsettled', 'WriteFailed']);
  bench.failure = undefined;
  expect((await bench.pass({ ...INGRESS, hosts: [B] })).Synced.status).toBe('True');
});

test('a write that a dry run leaves out is no failure', async () => {
  bench.failure = () => new SkippedWrite();
  expect((await bench.pass({ grpc: true, ...GATEWAY })).steps.map(({ is }) => is)).toEqual([
    'skipped',
    'skipped',
  ]);
});

describe('an Ingress with a class that was set by hand', () => {
  beforeEach(async () => {
    await bench.pass(INGRESS);
    bench.children.set('Ingress public', stored(bench.children.get('Ingress public'), 'kubectl-edit'));
    bench.ledgers.clear();
    bench.logged = [];
  });

  test('is held in a dry run too, which logs its write once', async () => {
    bench.failure = () => new SkippedWrite();
    await bench.pass({ ingress: {} });
    const { findings } = await bench.pass({ ingress: {} });
    expect(findings).toMatchObject({ problems: [{ reason: 'Held' }], warnings: [] });
    expect(bench.logged).toEqual([expect.stringContaining('Dry run, not done: Adopted')]);
  });

  test('loses it to the adopt annotation, and nobody is blamed for drift', async () => {
    await bench.pass({ ingress: {} });
    const annotations = { 'argocd-ingress.dev/adopt': 'true' };
    const held = bench.children.get('Ingress public');
    bench.children.set('Ingress public', merged(held, { metadata: { annotations } }));
    const [{ write }] = (await bench.pass({ ingress: {} })).steps;
    expect(write.message).toBe('Updated Ingress public: spec.ingressClassName from "edge" to (unset)');
  });
});

describe('withdrawal', () => {
  const WEBHOOK = { endpoint: 'webhook' };

  test.each([
    ['another carrier', INGRESS, GATEWAY, [], ['delete Ingress public']],
    [
      'another carrier and fewer hosts',
      { ...INGRESS, hosts: [A, B] },
      GATEWAY,
      ['narrow Ingress public'],
      ['delete Ingress public'],
    ],
    ['another carrier and host', INGRESS, { ...GATEWAY, hosts: [B] }, ['delete Ingress public'], []],
    ['the UI to a webhook', INGRESS, { ...GATEWAY, ...WEBHOOK }, ['delete Ingress public'], []],
    ['a webhook to the UI', { ...INGRESS, ...WEBHOOK }, GATEWAY, [], ['delete Ingress public']],
    ['the UI to gRPC', GATEWAY, { ...GATEWAY, endpoint: 'grpc' }, ['delete HTTPRoute public'], []],
    ['no redirect', REDIRECTED, GATEWAY, ['delete HTTPRoute public-redirect'], []],
    [
      'a route with helpers to an Ingress',
      { ...REDIRECTED, grpc: true },
      INGRESS,
      [],
      ['delete HTTPRoute public', 'delete HTTPRoute public-redirect', 'delete Service public-h2c'],
    ],
  ])('%s', async (_name, before, after, atOnce, onceAccepted) => {
    const withdrawals = async () =>
      (await bench.pass(after)).writes.filter((write) => /^(narrow|delete)/.test(write)).sort();
    await bench.pass(before);
    bench.answer();
    expect(await withdrawals()).toEqual(atOnce);
    expect(await withdrawals()).toEqual([]);
    bench.answer();
    expect(await withdrawals()).toEqual(onceAccepted);
  });

  test('a replacement that is accepted, but known not to work, replaces nothing', async () => {
    await bench.pass(INGRESS);
    const mistyped = { gateway: { parentRefs: [{ name: 'egde' }] } };
    await bench.pass(mistyped);
    bench.answer();
    expect((await bench.pass(mistyped)).writes).toEqual([]);
  });

  test.each([
    ['an Ingress', INGRESS, [A], 'narrow'],
    ['Routes', { route: {}, provider: 'none' }, [A], 'delete'],
    ['every host', INGRESS, ['c.example.com'], undefined],
  ])('a refused spec that drops a host of %s', async (_name, spec, hosts, action) => {
    await bench.pass({ ...spec, hosts: [A, B] });
    const { writes, Synced } = await bench.pass({ ...spec, hosts, argocd: 'absent' });
    expect(Synced.reason).toBe('ArgoCDNotFound');
    expect(writes.map((write) => write.split(' ')[0])).toEqual(action ? [action] : []);
  });

  test.each([
    ['is refused', { ...INGRESS, argocd: 'absent' }],
    ['cannot be written', { ...INGRESS, labels: { rejected: 'yes' } }],
    ['tries another carrier', GATEWAY],
  ])('a hold outlasts a spec that %s', async (_name, detour) => {
    const tls = [{ hosts: [A], secretName: 'mine' }];
    await bench.pass({ ingress: { className: 'edge', tls }, hosts: [A, B] });
    bench.children.set('Ingress public', stored(bench.children.get('Ingress public'), 'kubectl-edit'));
    expect((await bench.pass(INGRESS)).Synced.reason).toBe('Held');
    bench.failure = ({ action }) => action === 'patch' && new ApiError(422, 'invalid');
    await bench.pass(detour);
    bench.failure = undefined;
    expect((await bench.pass(INGRESS)).Synced.reason).toBe('Held');
    const { spec } = bench.children.get('Ingress public');
    expect(spec.tls).toEqual(tls);
    expect(spec.rules.map(({ host }) => host)).toEqual(detour === GATEWAY ? [A] : [A, B]);
  });

  test.each([
    ['an Ingress', INGRESS, ['narrow']],
    ['an HTTPRoute and its redirect', REDIRECTED, ['narrow', 'narrow']],
    ['Routes', { route: {}, provider: 'none' }, ['delete']],
  ])('a refused spec that drops an extra path of %s', async (_name, carrier, actions) => {
    const spec = { ...carrier, endpoint: 'webhook', extraPaths: ['/api/dex', '/api/badge'] };
    await bench.pass(spec);
    expect((await bench.pass({ ...spec, argocd: 'absent' })).writes).toEqual([]);
    const { writes } = await bench.pass({ ...spec, argocd: 'absent', extraPaths: ['/api/badge'] });
    expect(writes.map((write) => write.split(' ')[0])).toEqual(actions);
    const paths = [...bench.children.values()].flatMap(servedBy).map(({ path }) => path);
    expect(paths).toEqual(['/api/webhook', '/api/badge']);
  });

  test('a policy stays with the route while the Service that both are to move to cannot be made', async () => {
    const spec = {
      argocd: undefined,
      service: { name: 'argocd-server', port: 443, tls: true },
      gateway: { ...GATEWAY.gateway, backendTLS: { hostname: 'cd', wellKnownCACertificates: 'System' } },
    };
    await bench.pass(spec);
    bench.failure = ({ action }) => action === 'create' && new ApiError(403, 'over quota');
    expect((await bench.pass({ ...spec, backendService: {} })).writes).toEqual([
      'create Service public-backend',
    ]);
  });

  describe.each(['HTTPRoute', 'BackendTLSPolicy'])('while the %s is paused', (kind) => {
    const spec = {
      argocd: undefined,
      service: { name: 'argocd-server', port: 443, tls: true },
      hosts: [A, B],
      gateway: { ...GATEWAY.gateway, backendTLS: { hostname: 'cd', wellKnownCACertificates: 'System' } },
    };
    const pause = (value) => {
      const annotations = { 'argocd-ingress.dev/paused': value };
      const key = `${kind} public`;
      bench.children.set(key, merged(bench.children.get(key), { metadata: { annotations } }));
    };
    beforeEach(async () => {
      await bench.pass(spec);
      pause('true');
    });

    test('neither the route nor its policy moves to a new Service, and both do afterwards', async () => {
      const moved = { ...spec, backendService: {} };
      expect(await bench.pass(moved)).toMatchObject({
        writes: ['create Service public-backend'],
        Synced: { reason: 'Paused' },
      });
      pause(null);
      expect((await bench.pass(moved)).writes).toEqual([
        'patch BackendTLSPolicy public',
        'patch HTTPRoute public',
      ]);
    });

    test('neither moves to another port of the same Service', async () => {
      expect((await bench.pass(merged(spec, { service: { port: 80 } }))).writes).toEqual([]);
    });

    test('a host goes unless it is the route that is paused', async () => {
      const { writes } = await bench.pass({ ...spec, backendService: {}, hosts: [A] });
      expect(writes.includes('narrow HTTPRoute public')).toBe(kind !== 'HTTPRoute');
    });
  });

  test.each([
    ['HTTPRoute', 422, []],
    ['HTTPRoute', 500, []],
    ['BackendTLSPolicy', 422, ['patch BackendTLSPolicy public']],
    ['BackendTLSPolicy', 500, ['patch BackendTLSPolicy public']],
  ])('while a patch of the %s gets a %d, the other of the two does not move', async (kind, code, tried) => {
    const spec = {
      argocd: undefined,
      service: { name: 'argocd-server', port: 443, tls: true },
      gateway: { ...GATEWAY.gateway, backendTLS: { hostname: 'cd', wellKnownCACertificates: 'System' } },
    };
    const moved = merged(spec, { service: { name: 'other' } });
    await bench.pass(spec);
    bench.failure = ({ child }) => child.type.kind === kind && new ApiError(code, 'no');
    const { writes, steps } = await bench.pass(moved);
    expect(writes).toEqual(tried);

    bench.failure = undefined;
    expect((await bench.pass(moved)).writes).toEqual([]);
    jest.advanceTimersByTime(Math.ceil(steps[0].retryInMs));
    expect((await bench.pass(moved)).writes).toEqual([
      'patch BackendTLSPolicy public',
      'patch HTTPRoute public',
    ]);
  });

  test('a Service stays while the route that uses it cannot be changed', async () => {
    await bench.pass({ ...GATEWAY, backendService: {} });
    bench.failure = ({ action }) => action === 'patch' && new ApiError(500, 'down');
    expect((await bench.pass(GATEWAY)).writes).toEqual(['patch HTTPRoute public']);
  });
});

describe('redirects to two ports', () => {
  const on = (...hosts) => ({
    hosts,
    gateway: {
      parentRefs: [{ name: 'split' }],
      httpRedirect: { parentRefs: [{ name: 'split', sectionName: 'http' }] },
    },
  });
  const redirectWrites = async (spec) =>
    (await bench.pass(spec)).writes.filter((write) => write.includes('redirect'));

  test('are not written when the hosts are reordered', async () => {
    await bench.pass(on(A, B));
    expect(await redirectWrites(on(B, A))).toEqual([]);
  });

  test('a new first host leaves the redirect of the old one alone', async () => {
    await bench.pass(on(B));
    expect(await redirectWrites(on(A, B))).toEqual(['create HTTPRoute public-redirect-443']);
  });

  test('a host keeps its redirect until the one that takes it over is written and accepted', async () => {
    await bench.pass(on(A, B));
    bench.answer();
    bench.failure = ({ child }) => child.name === 'public-redirect' && new ApiError(500, 'down');
    expect(await redirectWrites(on(B))).toEqual(['patch HTTPRoute public-redirect']);
    bench.failure = undefined;
    jest.advanceTimersByTime(1000);
    bench.children.get('HTTPRoute public-redirect').status = undefined;
    expect(await redirectWrites(on(B))).toEqual(['patch HTTPRoute public-redirect']);
    bench.answer();
    expect(await redirectWrites(on(B))).toEqual(['delete HTTPRoute public-redirect-8443']);
  });

  test('the redirect of a removed host goes at once', async () => {
    await bench.pass(on(A, B));
    bench.answer();
    expect(await redirectWrites(on(A))).toEqual(['delete HTTPRoute public-redirect-8443']);
  });
});

describe('a host in use', () => {
  const on = (ref) => ({ gateway: { parentRefs: [{ name: 'edge', ...ref }] } });

  test.each([
    ['the same class', INGRESS, INGRESS, true],
    ['another path', INGRESS, { ...INGRESS, endpoint: 'webhook' }, false],
    ['another carrier', INGRESS, GATEWAY, false],
    ['a whole Gateway and one listener', on({}), GATEWAY, true],
    ['a listener by name and by port', GATEWAY, on({ port: 443 }), true],
    ['two listeners', GATEWAY, on({ port: 80 }), false],
    ['a webhook and gRPC', { ...GATEWAY, endpoint: 'webhook' }, { ...GATEWAY, endpoint: 'grpc' }, true],
  ])('%s', async (_name, first, second, isRefused) => {
    await bench.pass(first);
    const { writes, Synced } = await bench.pass(second, 'second');
    expect(Synced.reason).toBe(isRefused ? 'HostConflict' : 'InSync');
    expect(writes.length === 0).toBe(isRefused);
  });

  test.each([
    ['two swap', { one: [B], two: [A] }, ['patch Ingress two']],
    ['three pass theirs round', { one: [B], three: [A], two: [C] }, ['patch Ingress two']],
    ['the asker keeps its own', { one: [B], two: [B, A] }, []],
    ['the holder waits for a third', { one: [C], two: [A] }, []],
  ])('is given up only in a swap: %s', async (_name, edits, expected) => {
    for (const [name, host] of Object.entries({ one: A, two: B, three: C })) {
      await bench.pass({ ...INGRESS, hosts: [host] }, name);
    }
    const writes = [];
    for (const [name, hosts] of Object.entries(edits)) {
      writes.push(...(await bench.pass({ ...INGRESS, hosts }, name)).writes);
    }
    expect(writes).toEqual(expected);
  });

  test('stays in use while one of two listeners accepts its holder', async () => {
    const both = {
      gateway: { parentRefs: ['https', 'http'].map((sectionName) => ({ name: 'edge', sectionName })) },
    };
    await bench.pass(both);
    bench.answer();
    const route = bench.children.get('HTTPRoute public');
    route.status.parents[1] = answered(route, 'False', 'NotAllowedByListeners').status.parents[1];
    await bench.pass(both);
    expect((await bench.pass({ ...GATEWAY, endpoint: 'grpc' }, 'second')).writes).toEqual([]);
  });

  test('by two parents whose edits are never written does not make them wake each other', async () => {
    await bench.pass(INGRESS);
    bench.claims.forget('ArgoCDExposure.argocd-ingress.dev/ns/public');
    await bench.pass(INGRESS, 'second');
    await bench.pass(INGRESS);
    bench.isPaused = true;
    bench.woken.length = 0;
    for (const name of ['public', 'second']) await bench.pass({ ...INGRESS, hosts: [A, B] }, name);
    expect(bench.woken).toEqual([]);
  });

  test('is freed, and the other parent woken, when the gateway refuses its holder', async () => {
    await bench.pass(GATEWAY);
    await bench.pass(GATEWAY, 'second');
    bench.answer('False', 'NotAllowedByListeners');
    await bench.pass(GATEWAY);
    expect(bench.woken).toEqual(['ArgoCDExposure.argocd-ingress.dev/ns/second']);
    expect((await bench.pass(GATEWAY, 'second')).writes).toEqual(['create HTTPRoute second']);
  });
});

describe('status', () => {
  test.each([
    ['no answer', GATEWAY, undefined, 'Unknown Pending'],
    ['an acceptance', GATEWAY, [], 'True Accepted'],
    ['a refusal', GATEWAY, ['False', 'NoMatchingListenerHostname'], 'False NoMatchingListenerHostname'],
    [
      'an acceptance of a path that the server does not have',
      { ...GATEWAY, path: '/cd' },
      [],
      'False RootPathMismatch',
    ],
    [
      'an address, with advice only',
      { ingress: { className: 'edge', tls: [{ hosts: [B] }] } },
      [],
      'True AddressAssigned',
    ],
    ['no class and no address', { ingress: {} }, undefined, 'False IngressClassNotFound'],
    ['no class, but an address', { ingress: {} }, [], 'True AddressAssigned'],
  ])('Ready after %s', async (_name, spec, verdict, expected) => {
    await bench.pass(spec);
    if (verdict) bench.answer(...verdict);
    const { Ready } = await bench.pass(spec);
    expect(`${Ready.status} ${Ready.reason}`).toBe(expected);
  });

  test('a policy that lost to an older one for the same Service is no obstacle', async () => {
    const spec = {
      argocd: undefined,
      service: { name: 'argocd-server', port: 443, tls: true },
      gateway: { ...GATEWAY.gateway, backendTLS: { hostname: 'cd', wellKnownCACertificates: 'System' } },
    };
    await bench.pass(spec);
    bench.answer();
    const objection = (type, reason) => ({ type, status: 'False', reason });
    const readyWith = async (...conditions) => {
      bench.children.get('BackendTLSPolicy public').status = { ancestors: [{ conditions }] };
      return (await bench.pass(spec)).Ready.status;
    };
    expect(
      await readyWith(objection('Accepted', 'Conflicted'), objection('ResolvedRefs', 'ResolvedRefs')),
    ).toBe('True');
    expect(await readyWith(objection('ResolvedRefs', 'InvalidCACertificateRef'))).toBe('False');
  });

  test.each([
    ['edge', 'AddressAssigned'],
    ['egde', 'IngressClassNotFound'],
  ])('Ready with the held class %s is %s', async (className, reason) => {
    await bench.pass({ ingress: { className } });
    bench.children.set('Ingress public', stored(bench.children.get('Ingress public'), 'kubectl-edit'));
    bench.answer();
    expect(await bench.pass({ ingress: {} })).toMatchObject({
      Synced: { reason: 'Held' },
      Ready: { reason },
    });
  });

  test.each([
    ['/api', 'AddressAssigned'],
    ['/elsewhere', 'RootPathMismatch'],
  ])('Ready with the held path %s is %s', async (path, reason) => {
    await bench.pass({ ...INGRESS, path });
    bench.children.set('Ingress public', stored(bench.children.get('Ingress public'), 'kubectl-edit'));
    bench.answer();
    expect(await bench.pass(INGRESS)).toMatchObject({ Synced: { reason: 'Held' }, Ready: { reason } });
  });

  test.each([
    ['edge', 'True', 'Accepted'],
    ['reencrypt', 'False', 'ProtocolMismatch'],
  ])(
    "an insecure server behind a Route's held termination %s is Ready=%s",
    async (termination, status, reason) => {
      await bench.pass({ route: {} });
      const byHand = { spec: { tls: { termination, insecureEdgeTerminationPolicy: 'None' } } };
      bench.children.set(
        'Route public',
        stored(merged(bench.children.get('Route public'), byHand), 'kubectl-edit'),
      );
      bench.answer();
      expect(await bench.pass({ route: {} })).toMatchObject({
        Synced: { reason: 'Held' },
        Ready: { status, reason },
      });
    },
  );

  test("a gateway's refusal keeps its reason, and gets the cure", async () => {
    const spec = { gateway: { parentRefs: [{ name: 'edge', sectionName: 'htps' }] } };
    await bench.pass(spec);
    bench.answer('False', 'NoMatchingParent');
    expect((await bench.pass(spec)).Ready).toMatchObject({
      reason: 'NoMatchingParent',
      message: expect.stringContaining('name one of http (HTTP on 80), https (HTTPS on 443)'),
    });
  });

  test('a refusal says what is still exposed', async () => {
    const annotations = { 'nginx.ingress.kubernetes.io/whitelist-source-range': '10.0.0.0/8' };
    expect((await bench.pass({ ...GATEWAY, annotations })).Ready.message).not.toContain('Still serving');
    await bench.pass(GATEWAY);
    expect((await bench.pass({ ...GATEWAY, annotations })).Ready.message).toContain(
      'Still serving as before: HTTPRoute public',
    );
  });

  test("the URL keeps the live redirect's port while the spec is refused", async () => {
    const spec = merged(REDIRECTED, { gateway: { httpRedirect: { port: 8443 } } });
    for (const argocd of ['argocd', 'absent']) {
      expect((await bench.pass({ ...spec, argocd })).status.fields.url).toBe(`https://${A}:8443`);
    }
  });

  test('a paused exposure is Ready only while it has every child', async () => {
    await bench.pass(REDIRECTED);
    bench.answer();
    bench.isPaused = true;
    expect((await bench.pass(REDIRECTED)).Ready.status).toBe('True');
    bench.children.delete('HTTPRoute public');
    expect((await bench.pass(REDIRECTED)).Ready).toMatchObject({ status: 'False', reason: 'Paused' });
  });

  test('after two switches of carrier, the URL is that of the child that serves', async () => {
    await bench.pass(GATEWAY);
    bench.answer();
    await bench.pass(INGRESS);
    expect((await bench.pass({ route: {}, provider: 'none' })).status.fields.url).toBe(`https://${A}`);
  });

  test('is written once, and its transition time moves only with its value', async () => {
    const first = await bench.pass(GATEWAY);
    const parent = { ...first.parent, status: merged({}, statusPatch(first.parent, first.status)) };
    parent.status.conditions = statusPatch(first.parent, first.status).conditions;
    jest.advanceTimersByTime(60_000);
    expect(statusPatch(parent, first.status)).toBeUndefined();

    bench.answer();
    const { conditions } = statusPatch(parent, (await bench.pass(GATEWAY)).status);
    expect(
      conditions.map(
        ({ lastTransitionTime }, index) =>
          lastTransitionTime === parent.status.conditions[index].lastTransitionTime,
      ),
    ).toEqual([true, false]);
  });
});
