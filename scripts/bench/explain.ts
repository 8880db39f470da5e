import assert from 'node:assert/strict';
import { crd, GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import { deployment, httpRoute, service } from '../../test/fixtures/workloads.ts';
import { ref } from '../../test/support/api.ts';
import { ArgoCd, canRunController, CONTROLLER_PROGRAMS } from '../../test/support/argocd.ts';
import { installBinary } from '../../test/support/binaries.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { installCrds, withReal } from '../../test/support/crds.ts';
import { GitRepository } from '../../test/support/git.ts';
import { explainer } from '../../test/support/out-of-sync.ts';
import { eventually, sleep } from '../../test/support/wait.ts';
import { median, range, report, sixteenAtATime, timed } from './measure.ts';

const FLEET = { size: 300, outOfSync: 30 };
const ROUNDS = 5;
const SERVER_SIDE = ['ServerSideApply=true'];
/** Has the command print its own peak memory as it exits. Linux only, as `VmHWM` is. */
const PRINT_PEAK = `--import=data:text/javascript,${encodeURIComponent(
  `import { readFileSync } from 'node:fs';
   process.on('exit', () => console.error(readFileSync('/proc/self/status', 'utf8')));`,
)}`;

export async function benchExplain() {
  console.log('\nexplain, whole process, against a real Argo CD over TLS');
  for (const program of CONTROLLER_PROGRAMS) await installBinary(program);
  if (!canRunController()) return console.log('Skipped: Argo CD cannot run here.');
  const plane = await ControlPlane.start();
  try {
    await installCrds(plane.api, withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0').at(-1)[1]);
    const argo = await ArgoCd.start(plane, { controller: true });
    await argo.startServer();
    await raceOnFleet(argo);
    await measureLargeAnswer(argo);
  } finally {
    await plane.stop();
  }
}

async function raceOnFleet(argo) {
  const stuck = await createFleet(argo);
  const explain = explainer(argo.server, await argo.adminToken());
  const [theirs, ours] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    theirs.push(
      await timed(async () => {
        for (const name of stuck) assert.notEqual((await argo.server.cli(['app', 'diff', name])).code, 2);
      }),
    );
    ours.push(
      await timed(async () =>
        assert.match((await explain('--all')).stdout, /^30 Applications: ServerDefault/),
      ),
    );
  }
  const against = { name: `argocd app diff on those ${FLEET.outOfSync}`, value: median(theirs) };
  report(`--all on ${FLEET.size} Applications, ${FLEET.outOfSync} of them OutOfSync`, median(ours), against);
}

/** Resolves with the names of those that are OutOfSync, which are the ones with an HTTPRoute. */
async function createFleet({ plane, namespace }) {
  const repository = await GitRepository.create(plane);
  const plain = [deployment(), service([{ port: 80 }])];
  await repository.commit({ 'plain/app.yaml': plain, 'routed/app.yaml': [...plain, httpRoute()] });
  await sixteenAtATime(range(FLEET.size), async (index) =>
    plane.api.create({
      ...ref('Application', namespace, `app-${index}`),
      spec: {
        project: 'default',
        source: { repoURL: repository.url, path: index < FLEET.outOfSync ? 'routed' : 'plain' },
        destination: { server: 'https://kubernetes.default.svc', namespace: await plane.createNamespace() },
        syncPolicy: { automated: {}, syncOptions: SERVER_SIDE },
      },
    }),
  );
  const stuck = await eventually(async () => {
    await sleep(3000);
    const fleet = await plane.api.list(ref('Application', namespace));
    assert(fleet.every(({ status }) => status?.operationState?.phase === 'Succeeded'));
    const names = fleet
      .filter(({ status }) => status.sync.status !== 'Synced')
      .map(({ metadata }) => metadata.name);
    assert.equal(names.length, FLEET.outOfSync);
    return names;
  }, 900_000);
  // The controller's last refreshes would compete with the race.
  await sleep(5000);
  return stuck;
}

async function measureLargeAnswer(argo) {
  const app = await argo.createApplication('large', {
    files: { 'app.yaml': largeCrds() },
    syncOptions: SERVER_SIDE,
  });
  await app.sync();
  await app.verdict();

  const token = await argo.adminToken();
  const answer = await argo.server.send('GET', '/api/v1/applications/large/managed-resources', { token });
  const { code, stderr } = await explainer(argo.server, token, { NODE_OPTIONS: PRINT_PEAK })('large');
  assert.notEqual(code, 2, stderr);
  const megabytes = (JSON.stringify(answer).length / 1e6).toFixed(1);
  report(
    `Peak memory, on an answer of ${megabytes} MB`,
    Number(/VmHWM:\s*(\d+)/.exec(stderr)[1]) / 1024,
    undefined,
    'MiB',
  );
}

/** Argo CD's answer holds each object four times, which comes to about 12 MB. */
function largeCrds() {
  const field = { type: 'string', description: 'What this setting does. '.repeat(4) };
  const spec = {
    type: 'object',
    properties: Object.fromEntries(range(1000).map((index) => [`setting${index}`, field])),
  };
  return range(20).map((index) =>
    crd({ group: 'large.example.test', kind: `Kind${index}`, plural: `kind${index}s`, spec }),
  );
}
