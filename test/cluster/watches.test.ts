// Lists and watches straight against the API server, over HTTP/2: restores of etcd, large pages and many namespaces.
import { describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { KubeClient } from '../../src/kube/client.ts';
import { Connection } from '../../src/kube/connection.ts';
import { Discovery } from '../../src/kube/discovery.ts';
import { Informer } from '../../src/kube/informer.ts';
import { loadKubeConfig } from '../../src/kube/kubeconfig.ts';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import { argocd, exposure, ingressTo, ownerReference, serverIngress } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { installBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD } from '../support/crds.ts';
import { freePorts } from '../support/processes.ts';
import { eventually } from '../support/wait.ts';

const times = (count, act) => pLimit(8).map(Array.from({ length: count }), (_, index) => act(index));
const onLinux = process.platform === 'linux' ? test : test.skip;

/** With no proxy between it and the API server. */
function startDirect(cluster, args, KUBECONFIG = cluster.plane.kubeconfig) {
  return cluster.start({ args, env: { KUBECONFIG } });
}

/** Forwards TCP to `port`, which may be changed. */
async function startRelay(port) {
  const sockets = new Set();
  const server = createServer((socket) => {
    const onward = connect(relay.port, '127.0.0.1');
    for (const end of [socket, onward])
      sockets.add(
        end.on('error', () => {}).on('close', () => [socket, onward].forEach((it) => it.destroy())),
      );
    socket.pipe(onward).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const relay = {
    port,
    ownPort: server.address().port,
    cut: () => sockets.forEach((socket) => socket.destroy()),
  };
  return relay;
}

describe('in a large cluster', () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, GATEWAY_CRDS]);
  const peakMiB = ({ process: { child } }) =>
    /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1] / 1024;
  const warnings = (operator) => operator.logs().filter(({ level }) => level !== 'info');

  test('metadataOnly keeps no data, in a list or a watch', async () => {
    const type = { group: '', versions: ['v1'], kind: 'ConfigMap', plural: 'configmaps' };
    const create = (name) => cluster.api.create({ ...cluster.ref('ConfigMap', name), data: { a: 'b' } });
    const expected = [await create('listed')];
    const client = new KubeClient(
      new Connection(() => loadKubeConfig({ kubeconfig: cluster.plane.kubeconfig })),
      { userAgent: 'test' },
    );
    const informer = new Informer(
      { type, namespace: cluster.ns, metadataOnly: true },
      client,
      new Discovery(client),
    );
    const stop = new AbortController();
    const running = informer.run({ changed() {}, reset() {}, connection() {} }, stop.signal);
    try {
      await eventually(() => expect(informer.availability.is).toBe('synced'));
      expected.push(await create('watched'));
      await eventually(() =>
        expect([...informer.store.values()]).toEqual(expected.map((it) => ({ ...it, data: undefined }))),
      );
    } finally {
      stop.abort();
      await running;
    }
  });

  test('a cut HTTP/2 connection is replaced without a warning', async () => {
    const relay = await startRelay(cluster.plane.port);
    const operator = await startDirect(
      cluster,
      [`--namespace=${cluster.ns}`],
      cluster.plane.writeKubeconfig({ port: relay.ownPort }),
    );
    await operator.quiet();
    relay.cut();
    await cluster.api.create(argocd(cluster.ns, serverIngress()));
    await cluster.sees(cluster.ref('Ingress', 'argocd-server'));
    expect(warnings(operator).filter(({ message }) => message.includes('cannot watch'))).toEqual([]);
  });

  onLinux('200 namespaces take few connections and under 150 MiB, and draw no warning', async () => {
    const namespaces = await times(200, () => cluster.plane.createNamespace());
    const parents = await times(200, (index) =>
      cluster.api.create(
        exposure(namespaces[index], {
          service: { name: 'argocd-server', port: 80, tls: false },
          hosts: [`cd-${index}.example.com`],
          gateway: { parentRefs: [{ name: 'edge', namespace: namespaces[0] }] },
        }),
      ),
    );
    // Only a sweep finds this, and the sweeps are the last burst of a start-up.
    const ownerReferences = [ownerReference(parents.at(-1))];
    const unlabelled = await cluster.api.create(
      ingressTo('argocd-server', { namespace: namespaces.at(-1), name: 'old', ownerReferences }),
    );
    const operator = await startDirect(cluster, [`--namespace=${namespaces}`]);
    await eventually(async () => expect(await cluster.api.list(ref('HTTPRoute'))).toHaveLength(200), 60_000);
    await cluster.seesGone(unlabelled);
    expect(warnings(operator).filter(({ message }) => message.includes('cannot watch'))).toEqual([]);
    expect(readdirSync(`/proc/${operator.process.child.pid}/fd`).length).toBeLessThan(150);
    expect(peakMiB(operator)).toBeLessThan(150);
  });

  onLinux('500 unrelated Services of 200 KiB take under 150 MiB', async () => {
    const annotations = { note: '{"a":"b\\"}"} '.repeat(16_000).slice(0, 200 * 1024) };
    await times(500, (index) => {
      const metadata = { namespace: cluster.ns, name: `shop-${index}`, annotations };
      return cluster.api.create({ apiVersion: 'v1', kind: 'Service', metadata, spec: { clusterIP: 'None' } });
    });
    await cluster.api.create(argocd(cluster.ns, serverIngress()));
    const operator = await startDirect(cluster, [`--namespace=${cluster.ns}`]);
    await cluster.sees(cluster.ref('Ingress', 'argocd-server'));
    await eventually(async () =>
      expect((await operator.probe('/readyz')).body).toMatch(/services.*: synced/),
    );
    expect(peakMiB(operator)).toBeLessThan(150);
  });
});

describe.each([
  ['the API server is restarted', [], true],
  // With a watch cache, an API server that is left running is itself out of date.
  ['the API server keeps running', ['--watch-cache=false'], false],
])('when etcd is restored from a snapshot and %s', (_name, flags, isRestarted) => {
  const cluster = useCluster([SMALL_ARGOCD_CRD], flags);
  const setClass = (ingressClassName) =>
    cluster.api.patch(cluster.ref('ArgoCD', 'argocd'), { spec: serverIngress({ ingressClassName }) });
  const seesClass = (ingressClassName) =>
    cluster.sees(cluster.ref('Ingress', 'argocd-server'), { spec: { ingressClassName } }, 70_000);

  async function etcdctl(...args) {
    execFileSync(join(dirname(await installBinary('etcd')), 'etcdctl'), args, { stdio: 'pipe' });
  }

  /** Resolves with the port of a new etcd that holds the snapshot. */
  async function restore(snapshot) {
    const ports = await freePorts(2);
    const [url, peer] = ports.map((port) => `http://127.0.0.1:${port}`);
    const member = [
      `--data-dir=${snapshot}.restored`,
      `--initial-cluster=default=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
    ];
    await etcdctl('snapshot', 'restore', snapshot, ...member);
    cluster.plane.run(await installBinary('etcd'), [
      ...member,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
    ]);
    await eventually(() => fetch(`${url}/health`));
    return ports[0];
  }

  test('the operator sees the next edit, and so does one that only watches', async () => {
    const { plane } = cluster;
    const etcd = await startRelay(new URL(plane.etcdUrl).port);
    await plane.apiServer.stop('SIGKILL');
    plane.apiServerFlags = plane.apiServerFlags.map((flag) =>
      flag.replace(plane.etcdUrl, `http://127.0.0.1:${etcd.ownPort}`),
    );
    await plane.startApiServer();

    const args = [`--namespace=${cluster.ns}`];
    const writer = await startDirect(cluster, args);
    await cluster.api.create(argocd(cluster.ns, serverIngress({ ingressClassName: 'saved' })));
    await seesClass('saved');
    // It has a standby's caches, and needs no Lease to outlast the outage.
    const watcher = await startDirect(cluster, [...args, '--dry-run']);
    await etcdctl(`--endpoints=${plane.etcdUrl}`, 'snapshot', 'save', plane.file('snapshot'));
    await times(300, (index) => cluster.api.create(cluster.ref('ConfigMap', `later-${index}`)));
    await setClass('lost');
    await seesClass('lost');

    const port = await restore(plane.file('snapshot'));
    if (isRestarted) await plane.apiServer.stop('SIGKILL');
    etcd.port = port;
    etcd.cut();
    if (isRestarted) await plane.startApiServer();
    await eventually(() => setClass('restored'));
    await seesClass('restored');

    await writer.stop();
    await setClass('unwritten');
    await eventually(() => expect(watcher.process.output()).toContain('unwritten'), 70_000);
  }, 160_000);
});
