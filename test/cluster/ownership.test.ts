// One test or more for each row of "Who owns what" in docs/argocd.md.
import { expect, test } from '@jest/globals';
import {
  ALL_INGRESSES,
  argocd,
  ingressClass,
  ingressTo,
  ownerReference,
  serverIngress,
  serverService,
} from '../fixtures/objects.ts';
import { useCluster } from '../support/cluster.ts';
import { SMALL_ARGOCD_CRD } from '../support/crds.ts';
import { refuse } from '../support/proxy.ts';
import { eventually, sleep } from '../support/wait.ts';

const cluster = useCluster([SMALL_ARGOCD_CRD]);
const REDIRECT = 'nginx.ingress.kubernetes.io/force-ssl-redirect';
const PAUSE = (value) => ({ metadata: { annotations: { 'argocd-ingress.dev/paused': value } } });
const server = () => cluster.ref('Ingress', 'argocd-server');
const named = (metadata = {}) => ({ namespace: cluster.ns, name: 'argocd-server', ...metadata });

async function converged(spec = serverIngress({ ingressClassName: 'edge', annotations: { team: 'cd' } })) {
  const operator = await cluster.start();
  const parent = await cluster.api.create(argocd(cluster.ns, spec));
  await cluster.seesCondition(parent, { status: 'True' });
  return { operator, parent, ingress: await cluster.sees(server()) };
}

test('a child that is no longer wanted is deleted under a UID precondition', async () => {
  const { operator, parent, ingress } = await converged();
  let body = '';
  operator.proxy.intercept = (request) =>
    void (request.method === 'DELETE' && request.on('data', (part) => (body += part)));
  await cluster.api.patch(parent, { spec: serverIngress({ enabled: false }) });
  await cluster.seesGone(ingress);
  expect(JSON.parse(body).preconditions.uid).toBe(ingress.metadata.uid);
});

test("upstream's Grafana and Prometheus Ingresses, and someone else's on a disabled name, are left alone", async () => {
  const parent = await cluster.api.create(argocd(cluster.ns, {}));
  const labels = { 'app.kubernetes.io/part-of': 'argocd' };
  for (const name of ['argocd-grafana', 'argocd-prometheus']) {
    await cluster.api.create(
      ingressTo(name, named({ name, labels, ownerReferences: [ownerReference(parent)] })),
      'manager',
    );
  }
  await cluster.api.create(ingressTo('argocd-server', named({ labels })));
  const operator = await cluster.start();
  await eventually(async () => expect(await operator.passes()).toBeGreaterThan(0));
  await operator.quiet();
  expect(operator.writes()).toEqual([]);
});

test('an ownerless Ingress that routes only to this Argo CD is adopted, and keeps what its author added', async () => {
  const existing = await cluster.api.create(
    ingressTo('argocd-server', named({ annotations: { note: 'mine' } })),
  );
  const { operator, parent, ingress } = await converged(
    serverIngress({ annotations: { team: 'cd' } }, { host: 'cd.example.com' }),
  );
  expect(ingress.metadata).toMatchObject({
    uid: existing.metadata.uid,
    ownerReferences: [ownerReference(parent)],
  });
  expect(ingress.metadata.annotations).toEqual({ note: 'mine', team: 'cd' });
  expect(ingress.spec.rules[0].host).toBe('cd.example.com');
  await cluster.seesEvents('Adopted', [{ count: 1 }]);
  await cluster.expectRest(operator);
});

const OTHER_OWNER = { apiVersion: 'v1', kind: 'ConfigMap', name: 'other', uid: 'c0ffee' };
const SECOND_BACKEND = { defaultBackend: { service: { name: 'shop', port: { number: 80 } } } };

test.each(
  [
    ['ConfigMap other', 'argocd-server', { ownerReferences: [OTHER_OWNER] }],
    [
      'Helm',
      'argocd-server',
      {
        annotations: { 'meta.helm.sh/release-name': 'cd' },
        labels: { 'app.kubernetes.io/part-of': 'argocd' },
      },
    ],
    ['Argo CD', 'argocd-server', { annotations: { 'argocd.argoproj.io/tracking-id': 'app:x' } }],
    ['Flux', 'argocd-server', { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } }],
    ['"shop"', 'shop', {}],
    ['"shop"', 'argocd-server', {}, SECOND_BACKEND],
  ].map(([holder, service, metadata, spec = {}]) => [holder, service, metadata, spec]),
)(
  'a name held by %s (backend %s) is reported and untouched, and taken once it is free',
  async (holder, service, metadata, spec) => {
    const existing = await cluster.api.create(ingressTo(service, named(metadata), spec));
    const operator = await cluster.start();
    const parent = await cluster.api.create(argocd(cluster.ns, ALL_INGRESSES));
    await cluster.seesCondition(parent, {
      status: 'False',
      reason: 'NameTaken',
      message: expect.stringContaining(holder),
    });
    await cluster.sees(cluster.ref('Ingress', 'argocd-grpc'));
    if (holder === 'Flux') await cluster.expectRest(operator);
    expect(await cluster.api.get(existing)).toEqual(existing);

    await cluster.api.delete(existing);
    await cluster.seesCondition(parent, { status: 'True' });
  },
);

test('what upstream set and the parent no longer asks for is removed, then and later', async () => {
  const parent = await cluster.api.create(
    argocd(cluster.ns, serverIngress({ annotations: { kept: '1', later: '1' } })),
  );
  const metadata = named({
    annotations: { kept: '1', later: '1', stale: '1' },
    ownerReferences: [ownerReference(parent)],
  });
  await cluster.api.create(ingressTo('argocd-server', metadata, { ingressClassName: 'old' }), 'manager');
  await cluster.api.patch(server(), { metadata: { annotations: { dns: '1' } } }, 'external-dns');
  await cluster.start();
  const view = (live) => [live.metadata.annotations, live.spec.ingressClassName];
  await cluster.seesExactly(server(), view, [{ kept: '1', later: '1', dns: '1' }, undefined]);

  // Many controllers are called `manager`. What one of them adds from here on is not upstream's.
  await cluster.api.patch(server(), { metadata: { annotations: { other: '1' } } }, 'manager');
  await cluster.api.patch(parent, { spec: serverIngress({ annotations: { later: null } }) });
  await cluster.seesExactly(server(), view, [{ kept: '1', dns: '1', other: '1' }, undefined]);
});

test('each change, removal and addition by hand is undone in one write', async () => {
  const { operator, ingress } = await converged();
  const [rule] = ingress.spec.rules;
  const view = ({ spec, metadata: { uid, labels, annotations, ownerReferences } }) => ({
    spec,
    uid,
    labels,
    annotations,
    ownerReferences,
  });
  for (const tampering of [
    { op: 'replace', path: '/spec/ingressClassName', value: 'other' },
    { op: 'remove', path: '/spec/ingressClassName' },
    { op: 'replace', path: '/spec/rules/0/host', value: 'other.example.com' },
    { op: 'replace', path: '/spec/rules/0/http/paths/0/backend/service/port', value: { number: 81 } },
    { op: 'remove', path: '/spec/tls' },
    { op: 'add', path: '/spec/tls/0/hosts/-', value: 'other.example.com' },
    { op: 'add', path: '/spec/rules/-', value: { ...rule, host: 'other.example.com' } },
    { op: 'add', path: '/spec/defaultBackend', value: SECOND_BACKEND.defaultBackend },
    { op: 'replace', path: '/metadata/annotations/team', value: 'other' },
    { op: 'remove', path: '/metadata/annotations' },
    { op: 'remove', path: '/metadata/labels' },
    { op: 'remove', path: '/metadata/ownerReferences' },
  ]) {
    const mark = operator.proxy.requests.length;
    await cluster.api.patch(ingress, [tampering], 'kubectl-edit');
    await cluster.seesExactly(ingress, view, view(ingress));
    expect([tampering, operator.writes(mark, '/ingresses').length]).toEqual([tampering, 1]);
  }
  await cluster.api.delete(ingress);
  await cluster.sees(ingress, { spec: ingress.spec });
});

test('a repair is one log line and one Event, with both values and the writer, and a repeat is counted', async () => {
  const { operator, ingress } = await converged();
  const message =
    'Repaired Ingress argocd-server: spec.ingressClassName from "other" to "edge" (changed by kubectl-edit)';
  for (const count of [1, 2]) {
    await cluster.api.patch(ingress, { spec: { ingressClassName: 'other' } }, 'kubectl-edit');
    await cluster.seesEvents('DriftRepaired', [
      { message, count, involvedObject: { kind: 'ArgoCD', name: 'argocd' } },
    ]);
  }
  const line = {
    message,
    changes: [{ field: 'spec.ingressClassName', from: '"other"', to: '"edge"', changedBy: 'kubectl-edit' }],
  };
  expect(operator.logs().filter(({ reason }) => reason === 'DriftRepaired')).toMatchObject([line, line]);
});

test('an addition is found even when the record of field managers was wiped', async () => {
  const { ingress } = await converged(serverIngress());
  await cluster.api.patch(ingress, {
    metadata: { managedFields: [{}] },
    spec: { ...SECOND_BACKEND, ingressClassName: 'other' },
  });
  await cluster.seesExactly(ingress, ({ spec }) => spec, ingress.spec);
});

test('labels, annotations and finalizers that others added cause no write, and survive one', async () => {
  const { operator, parent, ingress } = await converged();
  const mark = await operator.quiet();
  const metadata = {
    labels: { constructor: 'x' },
    annotations: { dns: 'x' },
    finalizers: ['example.com/hold'],
  };
  await cluster.api.patch(ingress, { metadata }, 'other');
  await cluster.api.patchStatus(ingress, { loadBalancer: { ingress: [{ hostname: 'lb.example.com' }] } });
  await operator.quiet();
  expect(operator.writes(mark)).toEqual([]);

  await cluster.api.patch(parent, { spec: serverIngress({ ingressClassName: 'new' }) });
  await cluster.sees(ingress, { metadata, spec: { ingressClassName: 'new' } });
});

test("upstream's nginx annotations are set at creation, not restored, and go when the ArgoCD lists its own", async () => {
  const { operator, parent, ingress } = await converged(serverIngress());
  const mark = await operator.quiet();
  await cluster.api.patch(ingress, { metadata: { annotations: { [REDIRECT]: null } } }, 'manager');
  await operator.quiet();
  expect(operator.writes(mark)).toEqual([]);

  await cluster.api.patch(parent, { spec: serverIngress({ annotations: { team: 'cd' } }) });
  await cluster.seesExactly(ingress, ({ metadata }) => metadata.annotations, { team: 'cd' });
});

test('the class that a default IngressClass fills in is not drift, even once it is no longer the default', async () => {
  const standard = await cluster.api.create(ingressClass('standard', true));
  await sleep(300);
  const { operator, parent, ingress } = await converged(serverIngress()).finally(() =>
    cluster.api.delete(standard),
  );
  expect(ingress.spec.ingressClassName).toBe('standard');
  await cluster.api.patch(parent, { spec: serverIngress({ path: '/cd' }) });
  await cluster.sees(ingress, {
    spec: { ingressClassName: 'standard', rules: [{ http: { paths: [{ path: '/cd' }] } }] },
  });
  await cluster.expectRest(operator);
});

test('a writer that keeps undoing a repair is named and backed away from, until it stops', async () => {
  const { operator, parent, ingress } = await converged({
    server: { ...ALL_INGRESSES.server, host: 'cd.example.com' },
  });
  const mark = await operator.quiet();
  const grpc = cluster.ref('Ingress', 'argocd-grpc');
  for (const until = Date.now() + 3000; Date.now() < until; await sleep(20)) {
    await cluster.api.patch(ingress, { spec: { ingressClassName: 'theirs' } }, 'rival');
  }
  const message = expect.stringContaining('rival keeps changing spec.ingressClassName');
  await cluster.seesCondition(parent, { status: 'False', reason: 'Contested', message });
  expect(operator.writes(mark, '/ingresses').length).toBeLessThan(12);
  expect((await operator.metrics()).argocd_ingress_contested_children).toBe(1);

  await cluster.api.patch(grpc, { spec: { ingressClassName: 'once' } });
  await cluster.seesExactly(grpc, ({ spec }) => spec.ingressClassName, undefined);
  await cluster.seesCondition(parent, { status: 'True' }, 40_000);
  expect((await cluster.api.get(ingress)).spec.ingressClassName).toBeUndefined();
});

test.each(['parent', 'ingress'])('nothing is changed or deleted while the %s is paused', async (which) => {
  const objects = await converged();
  const { operator, parent, ingress } = objects;
  await cluster.api.patch(objects[which], PAUSE('true'));
  const mark = await operator.quiet();
  await cluster.api.patch(ingress, { spec: { ingressClassName: 'by-hand' } });
  await cluster.seesCondition(parent, { status: 'False', reason: 'Paused' });
  await cluster.api.patch(parent, { spec: serverIngress({ enabled: false }) });
  await operator.quiet();
  expect(operator.writes(mark, '/ingresses')).toEqual([]);

  await cluster.api.patch(objects[which], PAUSE(null));
  await cluster.seesGone(ingress);
});

test('the children of a parent that is being deleted are left as they are', async () => {
  const { operator, parent, ingress } = await converged();
  await cluster.api.patch(parent, { metadata: { finalizers: ['example.com/hold'] } });
  await cluster.api.delete(parent);
  const mark = operator.proxy.requests.length;
  await cluster.api.patch(ingress, {
    metadata: { ownerReferences: null },
    spec: { ingressClassName: 'by-hand' },
  });
  await operator.quiet();
  expect(operator.writes(mark, '/ingresses')).toEqual([]);
});

test('nothing is written until the cache of Ingresses has synced', async () => {
  const parent = await cluster.api.create(argocd(cluster.ns, serverIngress()));
  const held = [];
  const intercept = ({ url }, _response, forward) => url.includes('/ingresses?') && held.push(forward) > 0;
  const operator = await cluster.start({ intercept, waitUntilReady: false });
  await eventually(async () => expect((await operator.probe('/readyz')).body).toMatch(/argocds.*synced/));
  await operator.quiet();
  expect([operator.writes(), (await operator.probe('/readyz')).status]).toEqual([[], 503]);

  operator.proxy.intercept = undefined;
  held.forEach((forward) => forward());
  await cluster.seesCondition(parent, { status: 'True' });
});

test.each([
  [
    { host: 'https://cd.example.com' },
    'spec.server.host: "https://cd.example.com" must be a lower-case DNS name',
  ],
  [{ host: 'cd example.com' }, 'spec.server.host: "cd example.com" must be'],
  [{ ingress: { path: 'cd' } }, 'spec.server.ingress.path: "cd" must be a path that starts with "/"'],
  [
    { ingress: { annotations: { 'kubernetes.io/ingress.class': 'nginx' } } },
    'spec.server.ingress.ingressClassName: "edge" contradicts',
  ],
  [{ ingress: { enabled: 'false' } }, 'spec.server.ingress.enabled: must be a boolean, not "false"'],
  [{ ingress: { tls: { secretName: 'x' } } }, 'spec.server.ingress.tls: must be a list, not a map'],
  [{ ingress: 'on' }, 'spec.server.ingress: must be a map, not "on"'],
])(
  'bad input %j is named, the Ingress stays, a sibling converges, and nothing is retried',
  async (bad, message) => {
    const { operator, parent, ingress } = await converged();
    await cluster.api.patch(parent, { spec: { server: { ...bad, grpc: { ingress: { enabled: true } } } } });
    await cluster.seesCondition(parent, {
      status: 'False',
      reason: 'InvalidSpec',
      message: expect.stringContaining(message),
    });
    await cluster.sees(cluster.ref('Ingress', 'argocd-grpc'));
    const mark = await operator.quiet();
    const passes = await operator.passes();
    await sleep(700);
    expect(await operator.passes()).toBe(passes);
    expect(operator.proxy.requests.slice(mark).filter(({ url }) => url.includes('/argocd-server'))).toEqual(
      [],
    );
    expect(await cluster.api.get(ingress)).toEqual(ingress);
  },
);

test('what only the server rejects is reported once, and not sent again and again', async () => {
  const { operator, parent, ingress } = await converged();
  const mark = await operator.quiet();
  await cluster.api.patch(parent, { spec: serverIngress({ annotations: { big: 'x'.repeat(300_000) } }) });
  await cluster.seesCondition(parent, {
    reason: 'Rejected',
    message: expect.stringContaining('metadata.annotations'),
  });
  await operator.quiet(1500);
  expect(operator.writes(mark, '/ingresses')).toHaveLength(1);
  expect(await cluster.api.get(ingress)).toEqual(ingress);
});

test("one child's failure holds up neither the creation nor the deletion of a sibling", async () => {
  const { operator, parent } = await converged(ALL_INGRESSES);
  operator.proxy.intercept = ({ method, url }, response) =>
    method === 'PATCH' && url.includes('/argocd-server') && refuse(response, 500);
  await cluster.api.patch(parent, {
    spec: { server: { host: 'cd.example.com', grpc: { host: 'grpc.example.com' } }, applicationSet: null },
  });
  await cluster.sees(cluster.ref('Ingress', 'argocd-grpc'), {
    spec: { rules: [{ host: 'grpc.example.com' }] },
  });
  await cluster.seesGone(cluster.ref('Ingress', 'argocd-applicationset-controller'));
  await cluster.seesCondition(parent, {
    reason: 'WriteFailed',
    message: expect.stringContaining('injected 500'),
  });
  operator.proxy.intercept = undefined;
  await cluster.seesCondition(parent, { status: 'True' });
});

test('a long name follows the spelling under which the Service and the Ingress exist', async () => {
  const name = 'platform-team-production-gitops-instance-eu-west-1';
  const short = 'platform-team-production-gito-1f963d8-server';
  const backend = (live) => live?.spec.rules[0].http.paths[0].backend.service.name;
  const operator = await cluster.start();
  const parent = await cluster.api.create(argocd(cluster.ns, serverIngress(), name));
  const full = cluster.ref('Ingress', `${name}-server`);
  await cluster.seesExactly(full, backend, short);
  await cluster.api.create(serverService(cluster.ns, `${name}-server`));
  await cluster.seesExactly(full, backend, `${name}-server`);

  // As when argocd-operator is upgraded to a release that shortens both.
  await cluster.api.create(serverService(cluster.ns, short));
  const labels = { 'app.kubernetes.io/part-of': 'argocd' };
  await cluster.api.create(
    ingressTo(short, named({ name: short, labels, ownerReferences: [ownerReference(parent)] })),
    'manager',
  );
  await cluster.sees(cluster.ref('Ingress', short), { spec: { rules: [{ host: name }] } });
  await cluster.seesGone(full);
  await cluster.expectRest(operator);
});

test('a route block that nothing serves is told once, in an Event, with no condition', async () => {
  const operator = await cluster.start();
  const parent = await cluster.api.create(argocd(cluster.ns, { server: { route: { enabled: true } } }));
  await cluster.seesEvents('RouteNotServed', [{ message: expect.stringContaining('ArgoCDExposure') }]);
  await cluster.expectRest(operator);
  expect((await cluster.api.get(parent)).status).toBeUndefined();
});
