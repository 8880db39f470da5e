import { ingressClass, serverIngress, serverService } from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';
import { eventually } from '../../test/support/wait.ts';
import { follow, median, range, report, startOperator, writeCount } from '../bench/measure.ts';

const EDITS = 15;

/** Each operator alone follows edits of the server's host. Writes are all that reach the API server, but for the edits. */
export async function compareEdits(scene) {
  await scene.api.create(ingressClass('edge'));
  const theirs = await measure(scene, (namespace) => scene.startPeer(namespace));
  await scene.clear();
  if (!theirs) {
    console.log('upstream never changes the host of an Ingress that exists, so there is no edit to time');
    return;
  }
  const ours = await measure(scene, async (namespace) => {
    await scene.api.create(serverService(namespace));
    startOperator(scene.plane, [`--namespace=${namespace}`]);
  });

  report('Edit acknowledged to Ingress changed, median', ours.latency, {
    name: 'upstream',
    value: theirs.latency,
  });
  report('Writes for each edit', ours.writes, { name: 'upstream', value: theirs.writes }, '');
}

async function measure(scene, start) {
  const { api } = scene;
  const namespace = await scene.plane.createNamespace();
  await start(namespace);
  const parent = await scene.create(
    namespace,
    serverIngress({ ingressClassName: 'edge' }, { insecure: true }),
  );
  await eventually(async () => (await scene.ingresses(namespace))[0].spec, 60_000);
  await scene.settles();

  const watch = await follow(api, ref('Ingress', namespace));
  const before = await writeCount(api);
  const latencies = [];
  for (const index of range(EDITS)) {
    const host = `edit-${index}.example.com`;
    const changed = watch.until(({ spec }) => spec.rules[0].host === host, 3000).catch(() => NaN);
    await api.patch(parent, { spec: { server: { host } } });
    const acknowledged = performance.now();
    latencies.push((await changed) - acknowledged);
    if (Number.isNaN(latencies[0])) break;
    await scene.settles(undefined, 700);
  }
  watch.stop();
  if (latencies.length < EDITS) return undefined;
  return { latency: median(latencies), writes: ((await writeCount(api)) - before - EDITS) / EDITS };
}
