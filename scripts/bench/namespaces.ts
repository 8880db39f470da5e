import { readdirSync } from 'node:fs';
import { GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import { argocd, exposure, gateway, serverIngress, serverService } from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { EXPOSURE_CRD, installCrds, SMALL_ARGOCD_CRD } from '../../test/support/crds.ts';
import { sleep } from '../../test/support/wait.ts';
import {
  follow,
  peakMemoryMiB,
  range,
  report,
  sixteenAtATime,
  startOperator,
  timed,
  untilCount,
} from './measure.ts';

const COUNT = 200;

export async function benchNamespaces() {
  console.log(`\n--namespace with ${COUNT} namespaces, each with an ArgoCD and an exposure`);
  const plane = await ControlPlane.start();
  try {
    const { api } = plane;
    await installCrds(api, SMALL_ARGOCD_CRD, EXPOSURE_CRD, GATEWAY_CRDS);
    const namespaces = await sixteenAtATime(range(COUNT), async (index) => {
      const namespace = await plane.createNamespace(`team-${index}`);
      const server = serverIngress({}, { insecure: true, host: `${namespace}.example.com` });
      const spec = { argocd: 'argocd', gateway: { parentRefs: [{ name: 'edge' }] } };
      for (const object of [
        serverService(namespace),
        gateway(namespace),
        argocd(namespace, server),
        exposure(namespace, spec),
      ]) {
        await api.create(object);
      }
      return namespace;
    });
    const routes = await follow(api, ref('HTTPRoute'));
    const operator = startOperator(plane, [`--namespace=${namespaces.join()}`]);
    report('Process start to every route', await timed(() => untilCount(routes, COUNT)));
    routes.stop();
    await sleep(10_000);
    report('Peak resident memory', peakMemoryMiB(operator), undefined, 'MiB');
    report('Open descriptors', readdirSync(`/proc/${operator.child.pid}/fd`).length, undefined, '');
    report('"cannot watch" warnings', operator.output().split('cannot watch').length - 1, undefined, '');
  } finally {
    await plane.stop();
  }
}
