import { loadAll } from 'js-yaml';
import { GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import { argocd, exposure, ingressTo, serverIngress, serverService } from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';
import { cli } from '../../test/support/cli.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { EXPOSURE_CRD, installCrds, SMALL_ARGOCD_CRD, withReal } from '../../test/support/crds.ts';
import { sleep } from '../../test/support/wait.ts';
import {
  follow,
  median,
  peakMemoryMiB,
  range,
  report,
  sixteenAtATime,
  startOperator,
  timed,
  untilCount,
  writeCount,
} from './measure.ts';

const EDITS = 60;
const host = (index) => `cd-${index}.example.com`;

/** The two kinds of parent, each with the kind of its child and an edit that reaches the child's host. */
export const PARENTS = {
  ArgoCD: {
    childKind: 'Ingress',
    make: (index) =>
      argocd(
        'fleet',
        serverIngress({ ingressClassName: 'edge' }, { host: host(index), insecure: true }),
        `cd-${index}`,
      ),
    edit: (name) => ({ spec: { server: { host: name } } }),
  },
  ArgoCDExposure: {
    childKind: 'HTTPRoute',
    make: (index) => {
      const service = { name: `cd-${index}-server`, port: 80, tls: false };
      return exposure(
        'fleet',
        { service, hosts: [host(index)], gateway: { parentRefs: [{ name: 'edge' }] } },
        `cd-${index}`,
      );
    },
    edit: (name) => ({ spec: { hosts: [name] } }),
  },
};

export async function benchFleet({ kind, size, unrelated = 0, rounds = 3 }) {
  console.log(`\n${size} ${kind}s${unrelated ? `, beside ${unrelated} unrelated Ingresses` : ''}`);
  const plane = await ControlPlane.start();
  try {
    const fleet = await populate(plane, PARENTS[kind], size, unrelated);
    const operator = await converge(plane, fleet, rounds);
    await edit(plane, fleet);
    await restart(plane, operator, size);
  } finally {
    await plane.stop();
  }
}

async function populate(plane, { make, ...traits }, size, unrelated) {
  const { api } = plane;
  const crds = [
    withReal(SMALL_ARGOCD_CRD, 'argocd-v0.18.0.yaml'),
    withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0'),
  ];
  await installCrds(api, EXPOSURE_CRD, ...crds.map((rows) => rows.at(-1)[1]));
  await plane.createNamespace('fleet');
  await sixteenAtATime(range(size), (index) => {
    const { spec, ...service } = serverService('fleet', `cd-${index}-server`);
    return api.create({ ...service, spec: { ...spec, clusterIP: 'None' } });
  });
  await sixteenAtATime(range(unrelated), (index) =>
    api.create(ingressTo('shop', { namespace: 'default', name: `shop-${index}` })),
  );
  const parents = await sixteenAtATime(range(size), (index) => api.create(make(index)));
  const children = loadAll((await cli(['render', '-f', '-'], { input: JSON.stringify(parents) })).stdout);
  return { ...traits, parents, children, collection: ref(traits.childKind, 'fleet') };
}

/** The floor and the operator take turns, each from an empty namespace, and are timed by the same watch. */
async function converge(plane, { parents, children, collection }, rounds) {
  const { api } = plane;
  const race = async (start) => {
    await api.send('DELETE', await api.collectionPath(collection));
    await sleep(2000);
    const watch = await follow(api, collection);
    return timed(() => Promise.all([untilCount(watch, children.length), start()])).finally(watch.stop);
  };

  const [floors, ours] = [[], []];
  let operator;
  for (let round = 1; round <= rounds; round++) {
    floors.push(await race(() => sixteenAtATime(children, (child) => api.apply(child, 'floor'))));
    ours.push(await race(() => (operator = startOperator(plane))));
    if (round < rounds) await operator.stop('SIGKILL');
  }
  report('Process start to every child', median(ours), { name: 'bare client', value: median(floors) });

  const statuses = await timed(() => untilSilent(api));
  const reported = (await api.list(parents[0])).filter(({ status }) =>
    status?.conditions?.some((it) => it.reason === 'InSync'),
  );
  if (reported.length !== parents.length)
    throw new Error(`only ${reported.length} parents are in sync:\n${operator.output().slice(-2000)}`);
  report('Then, until every status and Event is written', statuses);
  report('Peak resident memory', peakMemoryMiB(operator), undefined, 'MiB');
  return operator;
}

async function untilSilent(api) {
  for (let before, now = -1; now !== before; await sleep(1000)) [before, now] = [now, await writeCount(api)];
}

async function edit({ api }, { parents, children, collection, edit: editOf }) {
  const watch = await follow(api, collection);
  const spare = { ...children[0], metadata: { namespace: 'fleet', name: 'spare' } };
  const [floors, ours] = [[], []];
  for (const index of range(EDITS)) {
    const name = `edit-${index}.example.com`;
    const bare = JSON.parse(JSON.stringify(spare).replaceAll(host(0), `bare-${name}`));
    floors.push(await timed(() => api.apply(bare, 'floor')));
    await sleep(30);

    const changed = watch.until(({ spec }) => JSON.stringify(spec).includes(`"${name}"`));
    await api.patch(parents[(index * 7) % parents.length], editOf(name));
    const acknowledged = performance.now();
    ours.push((await changed) - acknowledged);
    await sleep(30);
  }
  watch.stop();
  report('Edit acknowledged to child changed, median', median(ours), {
    name: 'one bare apply',
    value: median(floors),
  });
}

async function restart(plane, operator, size) {
  await untilSilent(plane.api);
  await operator.stop();
  const before = await writeCount(plane.api);
  const next = startOperator(plane);
  await sleep(4000 + size * 2);
  report('Writes on a restart', (await writeCount(plane.api)) - before, undefined, '');
  report('Peak resident memory after a restart', peakMemoryMiB(next), undefined, 'MiB');
}
