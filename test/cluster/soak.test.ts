import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { argocdSpecs, exposureSpecs } from '../fixtures/arbitraries.ts';
import { GATEWAY_CRDS, ROUTE_CRD } from '../fixtures/crds.ts';
import { argocd, exposure, ingressTo, serverIngress, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { answer } from '../support/edge.ts';
import { eventually, sleep } from '../support/wait.ts';

const crds = [withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1'), withReal(ROUTE_CRD, 'openshift-route.yaml')];
const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, ...crds.map((rows) => rows.at(-1)[1])]);
const SEED = Number(process.env.SOAK_SEED ?? 608);
const KINDS = ['Ingress', 'HTTPRoute', 'GRPCRoute', 'TLSRoute', 'BackendTLSPolicy', 'Route', 'Service'];

const TAMPERING = {
  Ingress: [
    { ingressClassName: 'other' },
    { tls: null },
    { defaultBackend: { service: { name: 'argocd', port: { number: 1 } } } },
  ],
  HTTPRoute: [
    { hostnames: ['other.example.com'] },
    { rules: [{ backendRefs: [{ name: 'other', port: 1, weight: 3 }] }] },
  ],
  GRPCRoute: [{ parentRefs: [{ name: 'other' }] }],
  TLSRoute: [{ hostnames: ['other.example.com'] }],
  BackendTLSPolicy: [{ validation: { hostname: 'other' } }],
  Route: [
    { host: 'other.example.com' },
    { to: { weight: 1 } },
    { alternateBackends: [{ kind: 'Service', name: 'other' }] },
  ],
  Service: [{ selector: { extra: 'label' } }, { ports: [{ name: 'other', port: 1 }] }],
};

const slot = fc.nat(3);
const actions = fc.oneof(
  { weight: 10, arbitrary: fc.record({ slot, argocd: argocdSpecs }) },
  { weight: 14, arbitrary: fc.record({ slot, exposure: exposureSpecs }) },
  { weight: 20, arbitrary: fc.record({ victim: fc.nat(), how: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ restart: fc.constantFrom('SIGKILL', 'SIGTERM') }) },
);

const everything = async () =>
  (await Promise.all(KINDS.map((kind) => cluster.api.list(ref(kind, cluster.ns))))).flat();
const isChild = ({ metadata }) => metadata.ownerReferences !== undefined;

/** Gives each parent, and each Ingress of an ArgoCD, hosts of its own, since a host in use is refused. */
function withOwnHosts(value, owner) {
  if (typeof value === 'string') return value.replace(/\.example\.com$/, `.${owner}.example.com`);
  if (Array.isArray(value)) return value.map((item) => withOwnHosts(item, owner));
  if (typeof value !== 'object') return value;
  const ownerOf = (key) =>
    ['grpc', 'applicationSet'].includes(key) ? `${key.toLowerCase()}.${owner}` : owner;
  return Object.fromEntries(
    Object.entries(value).map(([key, below]) => [key, withOwnHosts(below, ownerOf(key))]),
  );
}

const put = async (object) => {
  const spec = withOwnHosts(object.spec, object.metadata.name);
  return (await cluster.api.get(object))
    ? cluster.api.patch(object, [{ op: 'replace', path: '/spec', value: spec }])
    : cluster.api.create({ ...object, spec });
};

/** Accepts every child, as its controller would. One may be deleted meanwhile. */
async function acceptAll() {
  for (const child of (await everything()).filter(isChild)) {
    await answer(cluster.api, child).catch((error) => expect(error.code).toBe(404));
  }
}

/** Each host and path at which an object leads to Argo CD. */
function addressesOf({ kind, spec }) {
  if (kind === 'Route') return [spec.host + (spec.path ?? '/')];
  if (kind === 'Ingress')
    return spec.rules.flatMap(({ host, http }) => http.paths.map(({ path }) => host + path));
  const rules = spec.rules?.filter(({ backendRefs }) => backendRefs) ?? [];
  const paths = rules.map(({ matches }) => (kind === 'HTTPRoute' ? matches[0].path.value : '/'));
  return paths.flatMap((path) => spec.hostnames.map((host) => host + path));
}

function addressesAskedBy({ hosts, endpoint = 'server', path, extraPaths = [] }) {
  const paths = [path ?? (['server', 'grpc'].includes(endpoint) ? '/' : '/api/webhook'), ...extraPaths];
  return hosts.flatMap((host) => paths.map((each) => host + each));
}

test(`no edit cuts what is asked for before and after it, or leaves anything else served (seed ${SEED})`, async () => {
  const { api, ns } = cluster;
  for (const [name, server] of Object.entries({ plain: { insecure: true }, secure: {} })) {
    await api.create(argocd(ns, { server }, name));
    await api.create(serverService(ns, `${name}-server`));
  }
  // Every kind is in one etcd, so resource versions put the changes to all of them in one order.
  const history = [];
  const watches = await Promise.all(
    KINDS.map(async (kind) => {
      const response = await api.open(
        'GET',
        `${await api.collectionPath(ref(kind, ns))}?watch=true&resourceVersion=0`,
      );
      createInterface(response)
        .on('line', (line) => history.push(JSON.parse(line)))
        .on('error', () => {});
      return response;
    }),
  );
  const served = (objects) => [...new Set(objects.filter(isChild).flatMap(addressesOf))].sort();

  let operator = await cluster.start();
  const edits = [];
  const steps = fc.record({ spec: exposureSpecs, accepts: fc.boolean(), restarts: fc.nat(14) });
  for (const { spec, accepts, restarts } of fc.sample(steps, { seed: SEED, numRuns: 70 })) {
    if (restarts === 0) await operator.stop('SIGKILL');
    const parent = await put(exposure(ns, spec));
    if (restarts === 0) operator = await cluster.start();
    const asked = addressesAskedBy(parent.spec);
    edits.push({ version: Number(parent.metadata.resourceVersion), asked });
    await cluster.seesCondition(parent, { status: 'True' });
    if (accepts) await acceptAll();
    // A former child may still serve a path below one that is asked for.
    const isAsked = (address) =>
      asked.some((prefix) => `${address}/`.startsWith(`${prefix.replace(/\/$/, '')}/`));
    const now = served(await everything());
    expect({
      spec,
      missing: asked.filter((it) => !now.includes(it)),
      extra: now.filter((it) => !isAsked(it)),
    }).toEqual({ spec, missing: [], extra: [] });
  }
  await operator.quiet();
  watches.forEach((response) => response.destroy());

  expect(history.filter(({ type }) => type === 'ERROR')).toEqual([]);
  const live = new Map();
  let guarded = 0;
  const versionOf = ({ object }) => Number(object.metadata.resourceVersion);
  for (const event of history.sort((one, other) => versionOf(one) - versionOf(other))) {
    const { type, object } = event;
    if (type === 'DELETED') live.delete(object.metadata.uid);
    else live.set(object.metadata.uid, object);
    const index = edits.findLastIndex(({ version }) => version < versionOf(event));
    const kept = edits[index]?.asked.filter((address) => edits[index - 1]?.asked.includes(address)) ?? [];
    guarded += kept.length;
    expect({
      edit: index,
      cut: kept.filter((address) => !served([...live.values()]).includes(address)),
    }).toEqual({ edit: index, cut: [] });
  }
  expect(guarded).toBeGreaterThan(20);
}, 240_000);

test(`after random edits, tampering and restarts, every child is what render prints (seed ${SEED})`, async () => {
  const { api, ns } = cluster;
  await api.create(argocd(ns, { server: { insecure: true } }, 'plain'));
  await api.create(argocd(ns, {}, 'secure'));
  const bystanders = [
    await api.create(
      ingressTo('shop', { namespace: ns, name: 'shop', labels: { 'app.kubernetes.io/part-of': 'argocd' } }),
    ),
    await api.create(ingressTo('cd-0-server', { namespace: ns, name: 'cd-0-grafana' })),
    await api.create(serverService(ns, 'plain-server')),
  ];
  const tamper = async ({ victim, how }) => {
    const children = (await everything()).filter(isChild);
    const child = children[victim % children.length];
    if (!child) return;
    const patches = [
      ...TAMPERING[child.kind].map((spec) => ({ spec })),
      {
        metadata: {
          labels: { 'app.kubernetes.io/name': child.metadata.labels?.['app.kubernetes.io/name'] && 'other' },
        },
      },
    ];
    const patch = patches[how % (patches.length + 1)];
    // The operator may have removed it first.
    await (patch ? api.patch(child, patch) : api.delete(child)).catch((error) =>
      expect(error.code).toBe(404),
    );
  };

  let operator = await cluster.start();
  for (const action of fc.sample(actions, { seed: SEED, numRuns: 400 })) {
    if (action.argocd) await put(argocd(ns, action.argocd, `cd-${action.slot}`));
    else if (action.exposure) await put(exposure(ns, action.exposure, `public-${action.slot}`));
    else if (action.restart) operator = await operator.stop(action.restart).then(() => cluster.start());
    else await tamper(action);
  }

  const parents = [...(await api.list(ref('ArgoCD', ns))), ...(await api.list(ref('ArgoCDExposure', ns)))];
  const view = (objects) =>
    Object.fromEntries(
      objects.map(({ kind, metadata: { name, labels, annotations = {}, ownerReferences }, spec }) => [
        `${kind} ${name}`,
        {
          labels,
          ownerReferences,
          // The server Ingress has upstream's two defaults only if it was created with them.
          annotations: Object.entries(annotations)
            .filter(([key]) => !(name.endsWith('-server') && key.startsWith('nginx.')))
            .sort(),
          spec: kind === 'Service' ? { selector: spec.selector, ports: spec.ports } : spec,
        },
      ]),
    );
  await eventually(async () => {
    await acceptAll();
    // Many of these specs cannot work, and so what they would replace stays until it is deleted.
    for (const { status } of await api.list(ref('ArgoCDExposure', ns))) {
      for (const [, kind, name] of JSON.stringify(status).matchAll(/AwaitingReplacement\): (\w+) (\S+)/g)) {
        await api.delete(ref(kind, ns, name)).catch((error) => expect(error.code).toBe(404));
      }
    }
    // A Route keeps the name that it has, so render is shown the Routes too.
    const input = JSON.stringify([...parents, ...(await api.list(ref('Route', ns)))]);
    const rendered = loadAll((await cli(['render', '-f', '-'], { input })).stdout);
    expect(rendered.length).toBeGreaterThan(6);
    expect(view((await everything()).filter(isChild))).toEqual(view(rendered));
  }, 60_000);
  expect((await everything()).filter((object) => !isChild(object))).toEqual(
    expect.arrayContaining(bystanders),
  );
  for (const parent of parents.filter(({ kind }) => kind !== 'ArgoCD'))
    await cluster.seesCondition(parent, { status: 'True' }, 40_000);
}, 240_000);

test('memory stays flat while instances come and go', async () => {
  const collecting = '--expose-gc --import=data:text/javascript,setInterval(gc,200).unref()';
  const operator = await cluster.start({ env: { NODE_OPTIONS: collecting } });
  const heapAfterWave = async (wave) => {
    const names = Array.from({ length: 150 }, (_, index) => `cd-${wave}-${index}`);
    await pLimit(8).map(names, (name) =>
      cluster.api.create(
        argocd(cluster.ns, serverIngress({}, { host: `${name}.example.com`, insecure: true }), name),
      ),
    );
    await operator.quiet();
    for (const kind of ['ArgoCD', 'Ingress'])
      await cluster.api.send('DELETE', await cluster.api.collectionPath(ref(kind, cluster.ns)));
    await operator.metrics();
    await sleep(1000);
    return (await operator.metrics())['nodejs_heap_space_size_used_bytes{space="old"}'];
  };
  const heaps = [];
  for (let wave = 0; wave < 6; wave++) heaps.push(await heapAfterWave(wave));
  // An instance takes about 8 KiB while it exists, so keeping even a tenth of each would show.
  expect((heaps[5] - heaps[1]) / (4 * 150)).toBeLessThan(800);
}, 240_000);
