// npm run demo: a local control plane of its own, the operator, and a few stories.
import { GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import { CONTROLLER_PROGRAMS, canRunController, canRunServer } from '../../test/support/argocd.ts';
import { findBinary, installBinary } from '../../test/support/binaries.ts';
import { BIN } from '../../test/support/cli.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { EXPOSURE_CRD, installCrds, SMALL_ARGOCD_CRD } from '../../test/support/crds.ts';
import { canRunTraefik } from '../../test/support/traefik.ts';
import { checkStory } from './check-story.ts';
import { divisorStory, outOfSyncStory } from './diff-stories.ts';
import { explainStory } from './explain-story.ts';
import { classStory, gatewayStory } from './operator-stories.ts';
import { Stage } from './stage.ts';

// On exit, every process that was started is killed and the control plane's folder is removed.
let exitCodeOnSignal = 130;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
  process.on(signal, () => process.exit(exitCodeOnSignal));

console.log('Starting etcd, kube-apiserver and the operator on loopback. Your own kubeconfig is not used.');
for (const program of ['kubectl', 'traefik', ...CONTROLLER_PROGRAMS]) await installBinary(program);
const plane = await ControlPlane.start();
await installCrds(plane.api, SMALL_ARGOCD_CRD, EXPOSURE_CRD, GATEWAY_CRDS);
const flags = [
  '--metrics-bind-address=0',
  '--health-probe-bind-address=0',
  `--kubeconfig=${plane.kubeconfig}`,
];
const stage = new Stage(plane, plane.run(process.execPath, [BIN, 'run', ...flags], { WATCH_NAMESPACE: '' }));

function skip(command, missing) {
  if (process.env.CI) throw new Error(`${missing} cannot run here`);
  stage.say(`Skipping ${command}: ${missing} cannot run here. See "Test programs" in CONTRIBUTING.md.`);
}

stage.suggest(findBinary('kubectl'), ['get', 'argocds,argocdexposures,ingresses,httproutes,events']);
stage.suggest(findBinary('kubectl'), ['edit', 'ingress', 'argocd-server']);
for (const story of [classStory, gatewayStory, divisorStory]) await story(stage);

if (canRunServer() && canRunTraefik()) await checkStory(stage);
else skip('check', "Traefik or Argo CD's server");
if (canRunController()) await explainStory(stage, await outOfSyncStory(stage));
else skip('explain', "Argo CD's application controller");

if (process.stdout.isTTY) {
  exitCodeOnSignal = 0;
  stage.heading('Your turn');
  console.log(`The operator is still running, and its log appears here. In another terminal, in this folder:

  export KUBECONFIG=${plane.kubeconfig}
  ${stage.suggestions.join('\n  ')}

Press Ctrl-C to stop everything.`);
} else {
  await plane.stop();
  console.log('\nEvery step did what it should.');
}
