import { argocd, serverIngress } from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { installCrds, SMALL_ARGOCD_CRD } from '../../test/support/crds.ts';
import { sleep } from '../../test/support/wait.ts';
import { follow, report, startOperator } from './measure.ts';

export async function benchFailover() {
  console.log("\nFailover, from the leader's signal to an edit landing");
  const plane = await ControlPlane.start();
  try {
    await installCrds(plane.api, SMALL_ARGOCD_CRD);
    const parent = await plane.api.create(argocd('default', serverIngress()));
    const watch = await follow(plane.api, ref('Ingress', 'default'));
    let leader = startOperator(plane, ['--leader-elect']);
    await watch.until(() => true);

    for (const signal of ['SIGTERM', 'SIGKILL']) {
      const standby = startOperator(plane, ['--leader-elect']);
      await sleep(3000);
      const ingressClassName = signal.toLowerCase();
      const landed = watch.until(({ spec }) => spec.ingressClassName === ingressClassName);
      const began = performance.now();
      await leader.stop(signal);
      await plane.api.patch(parent, { spec: serverIngress({ ingressClassName }) });
      report(signal, (await landed) - began);
      leader = standby;
    }
    watch.stop();
  } finally {
    await plane.stop();
  }
}
