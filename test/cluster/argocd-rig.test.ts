// The tests' own Argo CD: that its parts work, and that none can be reached from another machine.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { ref } from '../support/api.ts';
import { ArgoCd, canRunController } from '../support/argocd.ts';
import { ARGOCD_VERSION } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { asYaml } from '../support/git.ts';
import { requestAt } from '../support/http.ts';
import { outputOf } from '../support/processes.ts';
import { canRunTraefik, Traefik } from '../support/traefik.ts';

const MAP = ref('ConfigMap', undefined, 'map');
const configMap = (value) => ({ 'map.yaml': { ...MAP, data: { value } } });

(canRunController() ? describe : describe.skip)(`Argo CD ${ARGOCD_VERSION}`, () => {
  const cluster = useCluster();
  let argo;
  let app;

  beforeAll(async () => {
    argo = await ArgoCd.start(cluster.plane, {
      controller: true,
      accounts: { reader: ['applications, get, */*'] },
    });
    await Promise.all(
      [{}, { insecure: true, rootPath: '/cd' }, { insecure: true, baseHref: '/ui' }].map((options) =>
        argo.startServer(options),
      ),
    );
    if (canRunTraefik()) await Traefik.start(cluster.plane, { gateway: false });
    app = await argo.createApplication('shop', { files: configMap('one') });
    await app.sync();
  }, 240_000);

  test('its verdict follows git', async () => {
    expect(await app.verdict()).toEqual({ status: 'Synced', outOfSync: [], conditions: [] });
    await app.commit(configMap('two'));
    expect(await app.verdict()).toEqual({
      status: 'OutOfSync',
      outOfSync: ['ConfigMap/map'],
      conditions: [],
    });
  });

  test.each([
    [
      'a chart',
      { 'Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0', 'templates/map.yaml': asYaml(MAP) },
    ],
    ['a kustomization', { 'kustomization.yaml': 'resources: [base/map.yaml]', 'base/map.yaml': MAP }],
  ])('it renders %s', async (what, files) => {
    const rendered = await argo.createApplication(what.replace('a ', ''), { files });
    expect(await rendered.verdict()).toEqual({
      status: 'OutOfSync',
      outOfSync: ['ConfigMap/map'],
      conditions: [],
    });
  });

  test('a root path moves the API, and a base href does not', async () => {
    const codes = {};
    for (const { insecure, port, rootPath } of argo.servers) {
      if (insecure)
        codes[rootPath || 'base href'] = (await requestAt(port, 'http://localhost/api/version')).code;
    }
    expect(codes).toEqual({ '/cd': 404, 'base href': 200 });
  });

  test('the CLI reaches each server', async () => {
    for (const server of argo.servers) {
      expect(await server.cli(['app', 'list', '-o', 'name'])).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('argocd/shop\n'),
      });
    }
  });

  test('a restricted account can read and cannot sync', async () => {
    const token = await argo.tokenFor('reader');
    const path = '/api/v1/applications/shop';
    expect(await argo.server.send('GET', path, { token })).toMatchObject({ metadata: { name: 'shop' } });
    await expect(argo.server.send('POST', `${path}/sync`, { token, body: {} })).rejects.toMatchObject({
      code: 403,
    });
  });

  test('nothing listens beyond loopback, but for the controller in its own network', async () => {
    const controllerPids = await treeOf(argo.controller.child.pid);
    const inside = ['nsenter', `--target=${controllerPids[0]}`, '--user', '--net', '--preserve-credentials'];
    expect(await listenersOf(controllerPids, inside)).toEqual([
      expect.stringMatching(/^(\*|0\.0\.0\.0):8082$/),
    ]);

    const outside = await listenersOf(await treeOf(process.pid));
    expect(outside).toEqual(expect.arrayContaining(argo.servers.map(({ address }) => address)));
    expect(outside.filter((address) => !address.startsWith('127.0.0.1:'))).toEqual([]);
  });
});

/** A process and all of its descendants. */
async function treeOf(root) {
  const table = await outputOf('ps', ['-e', '-o', 'pid=,ppid=']);
  const rows = [...table.matchAll(/(\d+) +(\d+)/g)].map((row) => row.slice(1).map(Number));
  const from = (pid) => [
    pid,
    ...rows.filter(([, parent]) => parent === pid).flatMap(([child]) => from(child)),
  ];
  return from(root);
}

async function listenersOf(pids, prefix = []) {
  const [command, ...args] = [...prefix, 'ss', '-Hltnp'];
  return (await outputOf(command, args))
    .split('\n')
    .filter((line) => pids.some((pid) => line.includes(`pid=${pid},`)))
    .map((line) => line.split(/\s+/)[3]);
}
