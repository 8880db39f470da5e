import assert from 'node:assert/strict';
import { GATEWAY_CRDS } from '../../test/fixtures/crds.ts';
import { argocd, exposure, serverService } from '../../test/fixtures/objects.ts';
import { ArgoCd } from '../../test/support/argocd.ts';
import { installBinary } from '../../test/support/binaries.ts';
import { cli } from '../../test/support/cli.ts';
import { ControlPlane } from '../../test/support/control-plane.ts';
import { EXPOSURE_CRD, installCrds, SMALL_ARGOCD_CRD } from '../../test/support/crds.ts';
import { runProcess } from '../../test/support/processes.ts';
import { backService, Traefik } from '../../test/support/traefik.ts';
import { eventually } from '../../test/support/wait.ts';
import { median, report, startOperator, timed } from './measure.ts';

const HOST = 'cd.example.com';

export async function benchCheck() {
  console.log('\ncheck of a healthy host through Traefik, whole process');
  for (const program of ['argocd', 'redis-server', 'traefik']) await installBinary(program);
  const plane = await ControlPlane.start();
  try {
    const traefik = await serveArgoCd(plane);
    const flags = ['--address', '127.0.0.1', '--ca-file', traefik.certificate.certFile];
    const check = async (args) => {
      const { code, stdout, stderr } = await cli(['check', ...args, ...flags], {
        kubeconfig: plane.kubeconfig,
      });
      assert.equal(code, 0, stdout + stderr);
    };
    const ways = {
      '--url': ['--url', `${HOST}:${traefik.httpsPort}`, '--grpc', '--http-port', `${traefik.httpPort}`],
      'An ArgoCDExposure, read from the cluster': ['public', '-n', 'default'],
    };
    for (const [name, args] of Object.entries(ways)) {
      await eventually(() => check(args), 60_000);
      const [floors, ours] = [[], []];
      for (let round = 0; round < 9; round++) {
        floors.push(await timed(() => runProcess(process.execPath, ['-e', '0'], { env: {} })));
        ours.push(await timed(() => check(args)));
      }
      report(name, median(ours), { name: 'an empty Node process', value: median(floors) });
    }
  } finally {
    await plane.stop();
  }
}

async function serveArgoCd(plane) {
  const { api } = plane;
  await installCrds(api, SMALL_ARGOCD_CRD, EXPOSURE_CRD, GATEWAY_CRDS);
  const server = await (await ArgoCd.start(plane)).startServer({ insecure: true });
  const traefik = await Traefik.start(plane);
  const gateway = {
    parentRefs: traefik.parentRefs('websecure'),
    httpRedirect: { parentRefs: traefik.parentRefs('web') },
  };
  await api.create(serverService('default'));
  await backService(api, 'default', 'argocd-server', server.port);
  await backService(api, 'default', 'public-h2c', server.port, ['grpc']);
  await api.create(argocd('default', { server: { insecure: true } }));
  await api.create(exposure('default', { argocd: 'argocd', hosts: [HOST], grpc: true, gateway }));
  startOperator(plane);
  return traefik;
}
