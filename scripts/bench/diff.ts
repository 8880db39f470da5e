import { dump } from 'js-yaml';
import assert from 'node:assert/strict';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import { deployment, httpRoute, service } from '../../test/fixtures/workloads.ts';
import { ref } from '../../test/support/api.ts';
import { cli } from '../../test/support/cli.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { installCrds, readObjects, REFERENCE_DATA, withReal } from '../../test/support/crds.ts';
import { sleep } from '../../test/support/wait.ts';
import { median, range, report, timed } from './measure.ts';

function mixedObjects(count) {
  const env = range(8).map((index) => ({ name: `SETTING_${index}`, value: String(index) }));
  const kinds = [
    (name) =>
      deployment(
        { env, ports: [{ containerPort: 8080 }], resources: { limits: { memory: '1024Mi' } } },
        {},
        {},
        name,
      ),
    (name) => service([{ port: 80 }], name),
    (name) => ({ ...ref('ConfigMap', undefined, name), data: { 'app.ini': `name = ${name}\n`.repeat(20) } }),
    (name) => ({ ...ref('Secret', undefined, name), stringData: { token: name } }),
    httpRoute,
  ];
  return range(count)
    .map((index) => dump(kinds[index % kinds.length](`app-${index}`), { noRefs: true }))
    .join('---\n');
}

/** Each rendered chart in the reference data and in the folder `BENCH_CHARTS`. The largest go first, as they bring CRDs. */
function charts() {
  const folders = [REFERENCE_DATA && join(REFERENCE_DATA, 'cases'), process.env.BENCH_CHARTS].filter(Boolean);
  const files = folders.flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => name.endsWith('.yaml'))
      .map((name) => join(folder, name)),
  );
  return files.sort((one, other) => statSync(other).size - statSync(one).size);
}

function largeConfigMaps() {
  const data = { blob: 'a line of a large file\n'.repeat(20_000) };
  return range(92)
    .map((index) => dump({ ...ref('ConfigMap', undefined, `large-${index}`), data }))
    .join('---\n');
}

export async function benchDiff() {
  console.log('\ndiff, whole process, with no drift');
  // The charts' webhooks have no pods here, and no controller makes a default ServiceAccount.
  const plane = await ControlPlane.start([
    '--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount',
  ]);
  try {
    await installCrds(plane.api, withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0').at(-1)[1]);
    writeFileSync(plane.file('1000-mixed-objects.yaml'), mixedObjects(1000));
    for (const file of [...charts(), plane.file('1000-mixed-objects.yaml')]) await race(plane, file);

    writeFileSync(plane.file('configmaps.yaml'), largeConfigMaps());
    const input = await install(plane, plane.file('configmaps.yaml'));
    report(
      `Peak memory on ${sizeOf(plane.file('configmaps.yaml'))} of ConfigMaps`,
      await peakMemoryOf(plane, input),
      undefined,
      'MiB',
    );
  } finally {
    await plane.stop();
  }
}

const sizeOf = (file) => `${Math.round(statSync(file).size / 1000)} KB`;

async function succeeds(running) {
  const { code, stdout, stderr } = await running;
  assert.equal(code, 0, stderr + stdout.slice(0, 1000));
}

/** Applies a file, which also warms kubectl's caches, and resolves with the flags that name it. */
async function install(plane, file) {
  const namespace =
    readObjects(file).find(({ metadata }) => metadata.namespace)?.metadata.namespace ?? 'default';
  if (!(await plane.api.get(ref('Namespace', undefined, namespace)))) await plane.createNamespace(namespace);
  // With -n, kubectl would refuse a chart that has objects in a second namespace.
  const input = [`--kubeconfig=${plane.writeKubeconfig({ namespace })}`, '-f', file];
  await succeeds(plane.kubectl(['apply', '--server-side', '--force-conflicts', ...input]));
  // New CRDs keep the server busy for a moment.
  await sleep(Math.min(statSync(file).size / 1000, 5000));
  return input;
}

async function race(plane, file) {
  const input = await install(plane, file);
  const [theirs, ours] = [[], []];
  for (let round = 0; round < (statSync(file).size > 200_000 ? 5 : 15); round++) {
    theirs.push(await timed(() => succeeds(plane.kubectl(['diff', '--server-side', ...input]))));
    ours.push(await timed(() => succeeds(cli(['diff', ...input], { kubeconfig: plane.kubeconfig }))));
  }
  report(`${basename(file, '.yaml')}, ${sizeOf(file)}`, median(ours), {
    name: 'kubectl diff --server-side',
    value: median(theirs),
  });
}

async function peakMemoryOf({ kubeconfig }, input) {
  const NODE_OPTIONS =
    "--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
  const running = cli(['diff', ...input], { kubeconfig, env: { NODE_OPTIONS } });
  await succeeds(running);
  return Number((await running).stderr) / 1024;
}
