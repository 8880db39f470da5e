// What release 0.1.0 stored, under today's CRD and operator. scripts/capture-release.ts made the fixture.
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { GATEWAY_CRDS, ROUTE_CRD } from '../fixtures/crds.ts';
import { ref } from '../support/api.ts';
import { findBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, installCrds, readObjects, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { listStored, NAMESPACE, restore } from '../support/snapshot.ts';
import { eventually } from '../support/wait.ts';

/**
 * Every change that the upgrade makes to an object, as `'Kind/name': (object) => { ... }`.
 * Users see these changes, so each needs a line in the changelog.
 */
const EXPECTED_CHANGES = {
  'Ingress/hooks': ({ spec }) => (spec.rules[0].http.paths[0].pathType = 'Exact'),
};

const RELEASE = 'test/fixtures/releases/0.1.0';
const stored = () => readObjects(`${RELEASE}/objects.yaml`);
const idOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
const byId = (objects) => Object.fromEntries(objects.map((object) => [idOf(object), object]));
const at = (kind, name) => ref(kind, NAMESPACE, name);
const PARENTS = stored().filter(({ kind }) => kind.startsWith('ArgoCD'));
const CHILDREN = stored().filter(({ metadata }) => metadata.ownerReferences);
const OPERATOR = { args: [`--namespace=${NAMESPACE}`] };

const cluster = useCluster(
  [
    withReal(SMALL_ARGOCD_CRD, 'argocd-v0.18.0.yaml'),
    withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1'),
    withReal(ROUTE_CRD, 'openshift-route.yaml'),
  ].map((rows) => rows.at(-1)[1]),
);

beforeAll(() => cluster.plane.createNamespace(NAMESPACE));
beforeEach(async () => {
  await installCrds(cluster.api, `${RELEASE}/crd.yaml`);
  await restore(cluster.plane, stored());
  await installCrds(cluster.api, EXPOSURE_CRD);
});

/** Starts the operator, and waits until it has been through the parents and has no more to write. */
async function takeOver() {
  const operator = await cluster.start(OPERATOR);
  await eventually(async () => expect(await operator.passes()).toBeGreaterThanOrEqual(PARENTS.length));
  await operator.quiet();
  return operator;
}

function essentials({ kind, metadata: { name, uid, labels, annotations, ownerReferences }, spec }) {
  return { kind, metadata: { name, uid, labels, annotations, ownerReferences }, spec };
}

test('every object is taken over in place, and the operator then stays quiet', async () => {
  const operator = await takeOver();

  const expected = byId(stored().map(essentials));
  for (const [id, change] of Object.entries(EXPECTED_CHANGES)) change(expected[id]);
  expect(byId((await listStored(cluster.api)).map(essentials))).toEqual(expected);

  const writes = operator.writes().filter((write) => !write.includes('dryRun'));
  expect(writes.filter((write) => write.startsWith('DELETE'))).toEqual([]);
  for (const child of CHILDREN) {
    const path = await cluster.api.path(child);
    const repeated = writes.filter((write) => write.split(/[ ?]/)[1] === path).slice(1);
    expect(repeated).toEqual([]);
  }
  await cluster.expectRest(operator, OPERATOR);
});

test('every parent stays Synced, and every exposure Ready at the same URL', async () => {
  await takeOver();
  for (const parent of PARENTS) await cluster.seesCondition(parent, { status: 'True' });
  for (const parent of PARENTS.filter(({ kind }) => kind === 'ArgoCDExposure')) {
    await cluster.seesCondition(parent, { type: 'Ready', status: 'True' });
    await cluster.sees(parent, { status: { url: parent.status.url } });
  }
});

test("today's CRD takes every stored exposure as a new one, as from git or a backup", async () => {
  for (const { apiVersion, kind, spec } of PARENTS.filter(({ kind }) => kind === 'ArgoCDExposure')) {
    const copy = { apiVersion, kind, metadata: { namespace: NAMESPACE, name: 'copy' }, spec };
    const path = `${await cluster.api.collectionPath(copy)}?dryRun=All&fieldValidation=Strict`;
    expect((await cluster.api.send('POST', path, copy)).spec).toEqual(spec);
  }
});

// Each has a merge patch for a parent, and a check of all objects by `Kind/name` once it has landed.
const EDITS = [
  {
    parent: at('ArgoCD', 'argocd'),
    spec: {
      server: {
        ingress: { ingressClassName: null, annotations: { tier: null } },
        grpc: { ingress: { annotations: { tier: null }, tls: [{ hosts: ['grpc.example.com'] }] } },
      },
      applicationSet: { webhookServer: { host: 'moved.example.com' } },
    },
    check(live) {
      expect(live['Ingress/argocd-server'].spec.ingressClassName).toBeUndefined();
      expect(live['Ingress/argocd-server'].metadata.annotations).toEqual({ team: 'platform' });
      expect(live['Ingress/argocd-grpc'].metadata.annotations).toEqual({ team: 'platform' });
      expect(live['Ingress/argocd-grpc'].spec.tls).toEqual([{ hosts: ['grpc.example.com'] }]);
      expect(live['Ingress/argocd-applicationset-controller'].spec.rules).toMatchObject([
        { host: 'moved.example.com' },
      ]);
    },
  },
  {
    parent: at('ArgoCDExposure', 'public'),
    spec: { labels: null, annotations: { tier: null }, gateway: { timeouts: null, httpRedirect: null } },
    check({ 'HTTPRoute/public': route, 'HTTPRoute/public-redirect': redirect }) {
      expect(route.metadata.labels.shard).toBeUndefined();
      expect(route.metadata.annotations).toEqual({ team: 'platform' });
      expect(route.spec.rules[0].timeouts).toBeUndefined();
      expect(redirect).toBeUndefined();
    },
  },
  {
    parent: at('ArgoCDExposure', 'office'),
    spec: { hosts: ['vpn.example.com'], annotations: null, ingress: { tls: null } },
    check({ 'Ingress/office': ingress }) {
      expect(ingress.spec.rules).toMatchObject([{ host: 'vpn.example.com' }]);
      expect(ingress.spec.tls).toBeUndefined();
      expect(ingress.metadata.annotations).toEqual({ 'example.com/dns': 'done' });
    },
  },
  {
    parent: at('ArgoCDExposure', 'openshift'),
    spec: { hosts: ['a.apps.example.com', 'c.apps.example.com'] },
    check(live) {
      const routes = (objects) => objects.filter(({ kind }) => kind === 'Route').map(essentials);
      const kept = routes(CHILDREN).filter(({ spec }) => spec.host !== 'b.apps.example.com');
      expect(routes(Object.values(live))).toEqual(kept);
    },
  },
  {
    parent: at('ArgoCDExposure', 'reencrypt'),
    spec: { gateway: { backendTLS: { hostname: 'argocd.internal' } } },
    check: (live) =>
      expect(live['BackendTLSPolicy/reencrypt'].spec.validation.hostname).toBe('argocd.internal'),
  },
  {
    parent: at('ArgoCDExposure', 'cli'),
    spec: { hosts: ['native.example.com'], labels: { shard: 'cli' } },
    check(live) {
      expect(live['GRPCRoute/cli'].spec.hostnames).toEqual(['native.example.com']);
      expect(live['Service/cli-h2c'].metadata.labels.shard).toBe('cli');
    },
  },
  {
    parent: at('ArgoCDExposure', 'passthrough'),
    spec: { hosts: ['tls.example.com'] },
    check: (live) => expect(live['TLSRoute/passthrough'].spec.hostnames).toEqual(['tls.example.com']),
  },
];

describe('edits to the parents land on the same children', () => {
  const edit = () => Promise.all(EDITS.map(({ parent, spec }) => cluster.api.patch(parent, { spec })));

  async function expectLanded(operator) {
    await eventually(async () => {
      const live = byId(await listStored(cluster.api));
      for (const { check } of EDITS) check(live);
    });
    await operator.quiet();
    const uids = new Set(stored().map(({ metadata }) => metadata.uid));
    expect(
      (await listStored(cluster.api)).filter(({ metadata }) => !uids.has(metadata.uid)).map(idOf),
    ).toEqual([]);
  }

  test('after the upgrade', async () => {
    const operator = await takeOver();
    await edit();
    await expectLanded(operator);
  });

  test('made while no operator ran', async () => {
    await edit();
    await expectLanded(await takeOver());
  });
});

test("the ArgoCD's Ingresses go when it disables them, whoever made them", async () => {
  await takeOver();
  const off = { ingress: { enabled: false } };
  await cluster.api.patch(at('ArgoCD', 'argocd'), {
    spec: { server: { ...off, grpc: off }, applicationSet: { webhookServer: off } },
  });
  for (const name of ['server', 'grpc', 'applicationset-controller']) {
    await cluster.seesGone(at('Ingress', `argocd-${name}`));
  }
});

(findBinary('kube-controller-manager') ? test : test.skip)('children go with their parents', async () => {
  await takeOver();
  const collector = await cluster.plane.startGarbageCollector();
  for (const parent of PARENTS) await cluster.api.delete(parent);
  const others = stored().filter((object) => !(idOf(object) in byId([...PARENTS, ...CHILDREN])));
  await eventually(
    async () => expect((await listStored(cluster.api)).map(idOf)).toEqual(others.map(idOf)),
    60_000,
  );
  await collector.stop();
});
