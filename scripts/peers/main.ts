// npm run peers -- CRD_FOLDER COMMAND [ARGUMENT...]: runs this operator beside a build of argocd-operator.
// The command must turn its listeners off or bind them to loopback. See docs/argocd-operator.md.
import { ControlPlane } from '../../test/support/control-plane.ts';
import { installCrds, readObjects } from '../../test/support/crds.ts';
import { checkCoexistence, checkFoundingBug, checkRender } from './checks.ts';
import { compareEdits } from './edits.ts';
import { Scene } from './scene.ts';

const [crdFolder, ...command] = process.argv.slice(2);
if (command.length === 0) throw new Error('usage: npm run peers -- CRD_FOLDER COMMAND [ARGUMENT...]');
process.on('SIGINT', () => process.exit(130));

const plane = await ControlPlane.start();
try {
  // Without a conversion webhook, only the stored version can be served truthfully.
  const crds = readObjects(crdFolder).map((crd) => ({
    ...crd,
    spec: { ...crd.spec, versions: crd.spec.versions.filter(({ storage }) => storage) },
  }));
  await installCrds(plane.api, crds);
  const { group, versions } = crds.find(({ spec }) => spec.names.kind === 'ArgoCD').spec;
  const scene = new Scene(plane, command, `${group}/${versions[0].name}`);
  for (const step of [checkRender, checkFoundingBug, checkCoexistence, compareEdits]) {
    await step(scene).finally(() => scene.clear());
  }
} finally {
  await plane.stop();
}
