import { dump } from 'js-yaml';
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import { deployment, httpRoute, service } from '../../test/fixtures/workloads.ts';
import { ref } from '../../test/support/api.ts';
import { cli } from '../../test/support/cli.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { installCrds, REFERENCE_DATA, withReal } from '../../test/support/crds.ts';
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

export async function benchDiff() {
  console.log('\ndiff, whole process, with no drift');
  const plane = await ControlPlane.start();
  try {
    await installCrds(plane.api, withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0').at(-1)[1]);
    writeFileSync(plane.file('mixed.yaml'), mixedObjects(1000));
    if (REFERENCE_DATA)
      await race(
        plane,
        'The argo-cd 8.6.3 chart',
        'argo-cd',
        join(REFERENCE_DATA, 'cases/argo-cd-8.6.3.yaml'),
        41,
      );
    await race(plane, '1000 mixed objects', 'mixed', plane.file('mixed.yaml'), 3);
  } finally {
    await plane.stop();
  }
}

async function race(plane, label, namespace, file, rounds) {
  const input = ['-n', await plane.createNamespace(namespace), '-f', file];
  const succeeds = async (running) => assert.equal((await running).code, 0);
  // This also warms kubectl's caches of discovery and OpenAPI.
  await succeeds(plane.kubectl(['apply', '--server-side', ...input]));
  const [theirs, ours] = [[], []];
  for (let round = 0; round < rounds; round++) {
    theirs.push(await timed(() => succeeds(plane.kubectl(['diff', '--server-side', ...input]))));
    ours.push(await timed(() => succeeds(cli(['diff', ...input], { kubeconfig: plane.kubeconfig }))));
  }
  report(label, median(ours), { name: 'kubectl diff --server-side', value: median(theirs) });
}
