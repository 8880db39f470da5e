import { describe, expect, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import pLimit from 'p-limit';
import { argocd, ingressTo, serverIngress } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { SMALL_ARGOCD_CRD } from '../support/crds.ts';
import { eventually, sleep } from '../support/wait.ts';

const cluster = useCluster([SMALL_ARGOCD_CRD]);
const ingress = (name = 'argocd') => cluster.ref('Ingress', `${name}-server`);
const setClass = (parent, ingressClassName) =>
  cluster.api.patch(parent, { spec: serverIngress({ ingressClassName }) });
const CONTROLLER = 'controller="argocd-ingress"';

describe('leader election', () => {
  const candidate = (...more) =>
    cluster.start({
      args: [
        `--namespace=${cluster.ns}`,
        '--leader-elect',
        `--leader-election-namespace=${cluster.ns}`,
        ...more,
      ],
    });
  const leads = async (operator) =>
    Object.entries(await operator.metrics()).find(([name]) =>
      name.startsWith('leader_election_master_status'),
    )[1];
  const lease = async () => (await cluster.api.list(ref('Lease', cluster.ns)))[0].spec;

  async function pair() {
    const leader = await candidate();
    await eventually(async () => expect(await leads(leader)).toBe(1));
    const standby = await candidate();
    const parent = await cluster.api.create(argocd(cluster.ns, serverIngress()));
    await cluster.seesCondition(parent, { status: 'True' });
    await leader.quiet();
    return { leader, standby, parent };
  }

  test('a standby writes nothing, and after a clean stop takes over from its warm caches without waiting for expiry', async () => {
    const { leader, standby, parent } = await pair();
    expect([await leads(standby), standby.proxy.writes()]).toEqual([0, []]);
    const before = await lease();
    const mark = standby.proxy.requests.length;

    expect(await leader.stop()).toBe(0);
    await setClass(parent, 'second');
    await cluster.sees(ingress(), { spec: { ingressClassName: 'second' } });
    const after = await lease();
    expect(after).toMatchObject({ leaseTransitions: 1, leaseDurationSeconds: 15 });
    expect(Date.parse(after.acquireTime)).toBeLessThan(Date.parse(before.renewTime) + 15_000);
    expect(standby.proxy.requests.slice(mark).filter(({ url }) => url.includes('limit='))).toEqual([]);
  });

  test('a child that loses its label while no replica leads is still withdrawn by the standby', async () => {
    const { leader, parent } = await pair();
    leader.proxy.intercept = ({ url }) => !url.includes('/leases');
    await cluster.api.patch(ingress(), { metadata: { labels: null } });
    await cluster.api.patch(parent, { spec: serverIngress({ enabled: false }) });
    await sleep(500);
    expect(await cluster.api.get(ingress())).toBeDefined();
    await leader.stop('SIGKILL');
    await cluster.api.delete((await cluster.api.list(ref('Lease', cluster.ns)))[0]);
    await cluster.seesGone(ingress());
  });

  test('a leader that cannot renew stops writing, and ends, before a standby may take over', async () => {
    const { leader, standby, parent } = await pair();
    leader.proxy.intercept = ({ url }) => url.includes('/leases');
    await sleep(300);
    const before = await lease();
    for (let edit = 0; leader.process.isRunning(); edit++)
      await setClass(parent, `class-${edit}`).then(() => sleep(300));
    expect(await leader.process.exited).toBe(1);

    await setClass(parent, 'last');
    await cluster.sees(ingress(), { spec: { ingressClassName: 'last' } });
    const expiry = Date.parse(before.renewTime) + 15_000;
    expect(leader.proxy.requests.findLast(({ method }) => method !== 'GET').time).toBeLessThan(expiry);
    expect(standby.proxy.requests.find(({ method }) => method !== 'GET').time).toBeGreaterThanOrEqual(expiry);
  });

  test('a leader that was frozen past its Lease writes nothing when it wakes', async () => {
    const { leader, standby, parent } = await pair();
    leader.process.child.kill('SIGSTOP');
    await setClass(parent, 'second');
    await cluster.sees(ingress(), { spec: { ingressClassName: 'second' } }, 30_000);
    const mark = leader.proxy.requests.length;
    leader.process.child.kill('SIGCONT');
    expect(await leader.process.exited).toBe(1);
    // A renewal that was under way may still be sent. Its resource version is stale, so the server refuses it.
    expect(leader.writes(mark)).toEqual([]);
    expect((await lease()).leaseTransitions).toBe(1);
    expect(await leads(standby)).toBe(1);
  });

  test('each shard has its own Lease and its own instances, and one that leaves keeps its children', async () => {
    const [a, b] = [
      await candidate('--label-selector=shard=a'),
      await candidate('--label-selector=shard in (b)'),
    ];
    const labelled = (name) => ({
      ...argocd(cluster.ns, serverIngress()),
      metadata: { namespace: cluster.ns, name, labels: { shard: name } },
    });
    const [first] = [
      await cluster.api.create(labelled('a')),
      await cluster.api.create(labelled('b')),
      await cluster.api.create(labelled('c')),
    ];
    const child = await cluster.sees(ingress('a'));
    await cluster.sees(ingress('b'));
    expect(await cluster.api.list(ref('Lease', cluster.ns))).toHaveLength(2);

    await cluster.api.patch(first, {
      metadata: { labels: { shard: null } },
      spec: serverIngress({ enabled: false }),
    });
    await a.quiet();
    expect([a.writes(0, '/ingresses').length, b.writes(0, '/ingresses').length]).toEqual([1, 1]);
    expect([await cluster.api.get(child), await cluster.api.get(ingress('c'))]).toEqual([child, undefined]);
  });
});

test('SIGTERM lets a write in flight finish', async () => {
  const operator = await cluster.start();
  let release;
  operator.proxy.intercept = ({ method, url }, _response, forward) =>
    method === 'POST' && url.includes('/ingresses') && Boolean((release = forward));
  await cluster.api.create(argocd(cluster.ns, serverIngress()));
  await eventually(() => expect(release).toBeDefined());
  const exited = operator.process.stop();
  await sleep(500);
  expect(operator.process.isRunning()).toBe(true);
  release();
  expect([await exited, operator.process.output()]).toEqual([
    0,
    expect.stringContaining('Created Ingress argocd-server'),
  ]);
});

test('WATCH_NAMESPACE takes a list, and nothing outside it is touched', async () => {
  const [second, outside] = [await cluster.plane.createNamespace(), await cluster.plane.createNamespace()];
  const operator = await cluster.start({ args: [], env: { WATCH_NAMESPACE: `${cluster.ns}, ${second}` } });
  for (const namespace of [outside, cluster.ns, second])
    await cluster.api.create(argocd(namespace, serverIngress()));
  for (const namespace of [cluster.ns, second])
    await cluster.sees(ref('Ingress', namespace, 'argocd-server'));
  await operator.quiet();
  expect(await cluster.api.list(ref('Ingress', outside))).toEqual([]);
});

test('--dry-run logs the plan and writes nothing, not even a Lease', async () => {
  await cluster.api.create(
    argocd(cluster.ns, serverIngress({}, { grpc: { ingress: { enabled: true, path: 'bad' } } })),
  );
  await cluster.api.create(argocd(cluster.ns, serverIngress(), 'taken'));
  await cluster.api.create(ingressTo('shop', { namespace: cluster.ns, name: 'taken-server' }));
  const operator = await cluster.start({
    args: [`--namespace=${cluster.ns}`, '--dry-run', '--leader-elect'],
  });
  await eventually(() => {
    expect(operator.logs()).toContainEqual(
      expect.objectContaining({ action: 'create', child: 'Ingress argocd-server' }),
    );
    for (const reason of ['InvalidSpec', 'NameTaken'])
      expect(operator.logs()).toContainEqual(expect.objectContaining({ reason }));
    expect(operator.logs().map(({ message }) => message)).toContainEqual(
      expect.stringContaining('first pass (ArgoCDs: 2, ArgoCDExposures: 0)'),
    );
  });
  await operator.quiet();
  expect(operator.proxy.writes()).toEqual([]);
});

test("/metrics has controller-runtime's names and the operator's own, with no name from the cluster", async () => {
  const operator = await cluster.start();
  await cluster.api.create(ingressTo('shop', { namespace: cluster.ns, name: 'taken-server' }));
  await cluster.seesCondition(await cluster.api.create(argocd(cluster.ns, serverIngress(), 'taken')), {
    reason: 'NameTaken',
  });
  await cluster.seesCondition(await cluster.api.create(argocd(cluster.ns, serverIngress())), {
    status: 'True',
  });
  await cluster.api.patch(ingress(), { spec: { ingressClassName: 'by-hand' } });
  await cluster.seesEvents('DriftRepaired', [{}]);

  const metrics = await operator.metrics();
  expect(metrics).toMatchObject({
    'argocd_ingress_repairs_total{kind="Ingress"}': 1,
    'argocd_ingress_repairs_total{kind="HTTPRoute"}': 0,
    argocd_ingress_refused_children: 1,
    argocd_ingress_contested_children: 0,
    'argocd_ingress_parents_out_of_sync{kind="ArgoCD"}': 1,
    [`controller_runtime_reconcile_errors_total{${CONTROLLER}}`]: 0,
    [`workqueue_depth{name="argocd-ingress",${CONTROLLER},priority="0"}`]: 0,
  });
  expect(metrics[`controller_runtime_reconcile_total{${CONTROLLER},result="success"}`]).toBeGreaterThan(2);
  for (const name of ['rest_client_requests_total', 'process_resident_memory_bytes'])
    expect(Object.keys(metrics).join()).toContain(name);
  expect(Object.keys(metrics).join()).not.toMatch(new RegExp(`${cluster.ns}|taken`));
});

test('a fleet is listed in pages over few connections, children come before reports, and an edit overtakes the backlog', async () => {
  const names = Array.from({ length: 520 }, (_, index) => `cd-${String(index).padStart(3, '0')}`);
  await pLimit(16).map(names, (name) => cluster.api.create(argocd(cluster.ns, serverIngress(), name)));
  const held = [];
  const intercept = ({ method }, _response, forward) =>
    method === 'POST' && held.length < 16 && held.push(forward) > 0;
  const operator = await cluster.start({ intercept });
  await eventually(() => expect(held).toHaveLength(16));

  await setClass(cluster.ref('ArgoCD', names.at(-1)), 'urgent');
  await cluster.sees(ingress(names.at(-1)), { spec: { ingressClassName: 'urgent' } });
  expect(await cluster.api.list(ingress())).toHaveLength(1);

  held.forEach((forward) => forward());
  await eventually(() => expect(operator.writes(0, '/status').length).toBeGreaterThan(0), 60_000);
  expect(operator.writes().findIndex((write) => !write.includes('/ingresses'))).toBe(names.length);
  expect(operator.proxy.requests.filter(({ url }) => /argocds\?.*continue=/.test(url))).toHaveLength(1);
  expect(operator.proxy.connections).toBeLessThan(40);
});

test('--context picks from a merged KUBECONFIG that has no current context', async () => {
  const config = JSON.parse(readFileSync(cluster.plane.kubeconfig, 'utf8'));
  writeFileSync(cluster.plane.file('merged'), JSON.stringify({ ...config, 'current-context': '' }));
  const KUBECONFIG = ['missing', 'merged', 'merged'].map((name) => cluster.plane.file(name)).join(delimiter);
  expect((await cli(['run'], { kubeconfig: KUBECONFIG })).stderr).toContain('has no current context');
  await cluster.start({ args: ['--context=local', `--namespace=${cluster.ns}`], env: { KUBECONFIG } });
  await cluster.seesCondition(await cluster.api.create(argocd(cluster.ns, serverIngress())), {
    status: 'True',
  });
});

test.each([
  ['--namespace=Prod', '"Prod" is not the name of a namespace'],
  ['--label-selector=a=b=c', '"a=b=c" is not a selector'],
  ['--health-probe-bind-address=8081', '--health-probe-bind-address: "8081" is not an address'],
  ['--log-level=loud', 'debug, info, warn, error'],
  ['--kubeconfig=missing', 'cannot read the kubeconfig missing'],
])('%s is refused at start-up', async (flag, message) => {
  expect(await cli(['run', flag], { kubeconfig: cluster.plane.kubeconfig })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
