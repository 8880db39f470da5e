import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import pLimit from 'p-limit';
import { argocdSpecs, exposureSpecs } from '../fixtures/arbitraries.ts';
import { GATEWAY_CRDS, ROUTE_CRD } from '../fixtures/crds.ts';
import { argocd, exposure, ingressTo, serverIngress, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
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
  const put = async (object) =>
    (await api.get(object))
      ? api.patch(object, [{ op: 'replace', path: '/spec', value: object.spec }])
      : api.create(object);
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
  const rendered = loadAll((await cli(['render', '-f', '-'], { input: JSON.stringify(parents) })).stdout);
  expect(rendered.length).toBeGreaterThan(6);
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
  await eventually(
    async () => expect(view((await everything()).filter(isChild))).toEqual(view(rendered)),
    60_000,
  );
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
