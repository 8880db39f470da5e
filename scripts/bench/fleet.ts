import { loadAll } from 'js-yaml';
import { GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import {
  argocd,
  cmdParams,
  exposure,
  gateway,
  ingressClass,
  ingressTo,
  serverDeployment,
  serverIngress,
  serverService,
} from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';
import { cli } from '../../test/support/cli.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { EXPOSURE_CRD, installCrds, SMALL_ARGOCD_CRD, withReal } from '../../test/support/crds.ts';
import { sleep } from '../../test/support/wait.ts';
import {
  cpuMs,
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
    isDiscovered: true,
    make: (index) => {
      const service = { name: `cd-${index}-server` };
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
    if (fleet.isDiscovered) await touchGateway(plane, operator);
    await restart(plane, operator, size);
    report(
      'A bare client writes a status and an Event for each',
      await timeBareReports(plane.api, fleet.parents),
    );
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
  const names = range(size).map((index) => `cd-${index}-server`);
  const surroundings = [
    ingressClass('edge', false, 'traefik.io/ingress-controller'),
    {
      ...ref('GatewayClass', undefined, 'traefik', gateway().apiVersion),
      spec: { controllerName: 'traefik.io/gateway-controller' },
    },
    gateway('fleet', 'edge', undefined, 'traefik'),
    cmdParams('fleet', { 'server.insecure': 'true' }),
    ...names
      .map((name) => serverService('fleet', name))
      .map(({ spec, ...service }) => ({ ...service, spec: { ...spec, clusterIP: 'None' } })),
    ...(traits.isDiscovered ? names.map((name) => serverDeployment('fleet', {}, name, name)) : []),
  ];
  await sixteenAtATime(surroundings, (object) => api.create(object));
  await sixteenAtATime(range(unrelated), (index) =>
    api.create(ingressTo('shop', { namespace: 'default', name: `shop-${index}` })),
  );
  const parents = await sixteenAtATime(range(size), (index) => api.create(make(index)));
  const children = loadAll(
    (await cli(['render', '-f', '-'], { input: JSON.stringify([...parents, ...surroundings]) })).stdout,
  );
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

  const floor = () => race(() => sixteenAtATime(children, (child) => api.apply(child, 'floor')));
  // The server's first writes of a kind are slow, whoever makes them.
  await floor();
  let operator;
  for (let round = 1; round <= rounds; round++) {
    await operator?.stop('SIGKILL');
    const bare = { name: 'bare client', value: await floor() };
    const events = round === 1 ? await follow(api, ref('Event', 'fleet')) : undefined;
    const lastEvent = events && untilCount(events, children.length, ({ reason }) => reason === 'Created');
    let began, startedAt;
    const start = () => {
      began = performance.now();
      startedAt = Date.now();
      operator = startOperator(plane);
    };
    report(`Process start to every child, round ${round}`, await race(start), bare);
    report('  of which before its first write', firstWriteMs(operator, startedAt));
    // Only the first round finds the parents with no status. Events are the last to be written.
    if (events)
      report('Process start to every status and Event', (await lastEvent.finally(events.stop)) - began, bare);
    await untilSilent(api);
    report('Peak resident memory', peakMemoryMiB(operator), undefined, 'MiB');
  }
  const reported = (await api.list(parents[0])).filter(({ status }) =>
    status?.conditions?.some((it) => it.reason === 'InSync'),
  );
  if (reported.length !== parents.length)
    throw new Error(`only ${reported.length} parents are in sync:\n${operator.output().slice(-2000)}`);
  return operator;
}

function firstWriteMs(operator, startedAt) {
  const line = /^\{.*"action":"create".*\}$/m.exec(operator.output())[0];
  return Date.parse(JSON.parse(line).timestamp) - startedAt;
}

/** What bounds the operator's reports: the server's own time for as many status writes and Events. */
async function timeBareReports(api, parents) {
  const conditions = [
    { type: 'Bare', status: 'True', reason: 'Bare', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' },
  ];
  return timed(() =>
    sixteenAtATime(parents, async (parent) => {
      const { name, namespace } = parent.metadata;
      await api.patchStatus(parent, { conditions }, 'floor');
      await api.create({
        ...ref('Event', namespace, `${name}.bare`),
        involvedObject: { name, namespace },
        reason: 'Bare',
      });
    }),
  );
}

async function touchGateway({ api }, operator) {
  await untilSilent(api);
  const before = cpuMs(operator);
  const lastTransitionTime = '2026-01-01T00:00:00Z';
  await api.patchStatus(gateway('fleet'), {
    conditions: [
      { type: 'Programmed', status: 'True', reason: 'Programmed', message: '', lastTransitionTime },
    ],
  });
  await sleep(1000);
  report("CPU in the second after a Gateway's status changes", cpuMs(operator) - before);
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
  await next.stop();
}
