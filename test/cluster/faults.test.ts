import { afterAll, describe, expect, test } from '@jest/globals';
import { copyFileSync, writeFileSync } from 'node:fs';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import { ALL_INGRESSES, argocd, exposure, ownerReference, serverIngress } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { makeCertificates } from '../support/certificate-chain.ts';
import { BIN } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD } from '../support/crds.ts';
import { refuse } from '../support/proxy.ts';
import { eventually, sleep } from '../support/wait.ts';

const isWatchOf = (plural, { url }) => url.includes(`/${plural}?`) && url.includes('watch=true');
const isIngressWrite = ({ method, url }) => method !== 'GET' && url.includes('/ingresses');

function story(cluster) {
  const ingress = () => cluster.ref('Ingress', 'argocd-server');
  return {
    ingress,
    async converged(options) {
      const operator = await cluster.start(options);
      const parent = await cluster.api.create(argocd(cluster.ns, serverIngress()));
      await cluster.seesCondition(parent, { status: 'True' });
      return { operator, parent, mark: await operator.quiet() };
    },
    setClass: (ingressClassName) =>
      cluster.api.patch(cluster.ref('ArgoCD', 'argocd'), { spec: serverIngress({ ingressClassName }) }),
    seesClass: (ingressClassName, timeoutMs = undefined) =>
      cluster.sees(ingress(), { spec: { ingressClassName } }, timeoutMs),
  };
}

describe('under faults', () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, GATEWAY_CRDS]);
  const { ingress, converged, setClass, seesClass } = story(cluster);

  test('the API server is killed and restarted: probes tell, nothing is rewritten, and edits land again', async () => {
    const { operator, mark } = await converged();
    await cluster.plane.apiServer.stop('SIGKILL');
    await eventually(async () => expect((await operator.probe('/readyz')).status).toBe(503));
    expect((await operator.probe('/healthz')).status).toBe(200);

    await cluster.plane.startApiServer();
    await operator.ready();
    await operator.quiet();
    expect(operator.writes(mark)).toEqual([]);
    await eventually(() => setClass('after'));
    await seesClass('after');
  });

  test('a cut watch resumes from where it was, with bookmarks, and lists nothing again', async () => {
    const { operator, mark } = await converged();
    operator.proxy.cutConnections();
    await setClass('resumed');
    await seesClass('resumed');
    const reads = operator.proxy.requests.slice(mark).filter(({ url }) => url.includes('/argocds?'));
    expect(reads.map(({ url }) => url)).toEqual([
      expect.stringMatching(/watch=true&allowWatchBookmarks=true&resourceVersion=[1-9]/),
    ]);
  });

  test('a connection that goes silent is noticed and replaced', async () => {
    let isSilenced = false;
    const intercept = (request, response, forward) => {
      if (isSilenced || !isWatchOf('argocds', request)) return false;
      forward((answer) => response.writeHead(answer.statusCode, answer.headers).flushHeaders());
      return (isSilenced = true);
    };
    const operator = await cluster.start({ intercept });
    await cluster.api.create(argocd(cluster.ns, serverIngress()));
    await cluster.sees(ingress(), {}, 45_000);
    expect(operator.process.output()).toContain('was silent');
  });

  test('429 is retried no sooner than Retry-After says', async () => {
    const { operator, mark } = await converged();
    let refusals = 1;
    operator.proxy.intercept = (request, response) =>
      isIngressWrite(request) && refusals-- > 0 && refuse(response, 429, { 'Retry-After': '2' });
    await setClass('throttled');
    await seesClass('throttled');
    const [first, second, ...more] = operator.proxy.requests.slice(mark).filter(isIngressWrite);
    expect([second.time - first.time >= 1990, more]).toEqual([true, []]);
  });

  test('5xx is retried with back-off, on children, status and Events alike', async () => {
    const { operator, parent, mark } = await converged();
    operator.proxy.intercept = ({ method }, response) => method !== 'GET' && refuse(response, 503);
    await setClass('patient');
    await sleep(3000);
    expect(operator.writes(mark, '/ingresses').length).toBeLessThan(8);
    expect(operator.writes(mark).length).toBeLessThan(40);
    operator.proxy.intercept = undefined;
    await seesClass('patient');
    await cluster.seesCondition(parent, { status: 'True' });
    await cluster.seesEvents('Updated', [{ count: 1 }]);
  });

  test("a 409 loses nobody's write, on a child or in the conditions", async () => {
    const { operator, parent } = await converged();
    const theirs = { type: 'Reconciled', status: 'True' };
    const races = {
      '/ingresses/': () => cluster.api.patch(ingress(), { metadata: { annotations: { raced: 'yes' } } }),
      '/status': () => cluster.api.patchStatus(parent, { conditions: [theirs] }, 'manager'),
    };
    operator.proxy.intercept = ({ method, url }, _response, forward) => {
      const race = method === 'PATCH' && Object.keys(races).find((part) => url.includes(part));
      if (race) void races[race]().then(() => forward());
      return race && delete races[race];
    };
    await setClass('raced');
    await cluster.sees(ingress(), {
      metadata: { annotations: { raced: 'yes' } },
      spec: { ingressClassName: 'raced' },
    });
    await cluster.seesCondition(parent, { status: 'True' });
    await cluster.sees(parent, {
      status: { conditions: [theirs, { reason: 'InSync' }, { type: 'argocd-ingress.dev/Ready' }] },
    });
    expect(operator.proxy.requests.filter(({ code }) => code === 409)).toHaveLength(2);
  });

  test('a 403 on one kind is reported on the parents that need it, and stops no other', async () => {
    const intercept = ({ url }, response) => url.includes('/httproutes') && refuse(response, 403);
    const { operator } = await converged({ intercept });
    const fields = {
      service: { name: 'cd', port: 80, tls: false },
      hosts: ['cd.example.com'],
      gateway: { parentRefs: [{ name: 'edge' }] },
    };
    const parent = await cluster.api.create(exposure(cluster.ns, fields));
    await cluster.seesCondition(parent, {
      reason: 'ApiUnavailable',
      message: expect.stringContaining('httproutes'),
    });
    operator.proxy.intercept = undefined;
    await cluster.seesCondition(parent, { status: 'True' }, 40_000);
  });

  test('a rotated token is picked up at the first 401, on the same connections', async () => {
    const tokenFile = cluster.plane.file('token');
    writeFileSync(tokenFile, `${cluster.plane.token}\n`);
    const { operator } = await converged({ user: { tokenFile } });
    const connections = operator.proxy.connections;
    await cluster.plane.makeAdmin(cluster.ns, `--serviceaccount=${cluster.ns}:next`);
    writeFileSync(tokenFile, await cluster.plane.tokenFor(cluster.ns, 'next'));
    operator.proxy.intercept = ({ headers }) =>
      void (headers.authorization = headers.authorization.replace(cluster.plane.token, 'revoked'));

    await setClass('rotated');
    await seesClass('rotated');
    expect(operator.proxy.requests.filter(({ code }) => code === 401)).toHaveLength(1);
    expect(operator.proxy.connections).toBe(connections);
  });

  test('in a terminating namespace, a create is tried once', async () => {
    const { operator, parent, mark } = await converged();
    await cluster.api.delete(ref('Namespace', undefined, cluster.ns));
    await sleep(500);
    await cluster.api.delete(ingress());
    await cluster.seesCondition(parent, { reason: 'Terminating' });
    await operator.quiet(1500);
    expect(operator.writes(mark, '/ingresses')).toHaveLength(1);
  });

  test('a parent that is deleted and created again takes over the child that is still there', async () => {
    const { parent } = await converged();
    const { metadata } = await cluster.sees(ingress());
    await cluster.api.delete(parent);
    const next = await cluster.api.create(argocd(cluster.ns, serverIngress({ ingressClassName: 'second' })));
    await cluster.sees(ingress(), {
      metadata: { uid: metadata.uid, ownerReferences: [ownerReference(next)] },
      spec: { ingressClassName: 'second' },
    });
  });

  const lagging = (plural) => (request, response, forward) => {
    if (!isWatchOf(plural, request)) return false;
    forward((answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('data', (chunk) => setTimeout(() => response.write(chunk), 1500));
    });
    return true;
  };

  test('a cache that lags behind our own writes causes no repeat and no conflict', async () => {
    const operator = await cluster.start({ intercept: lagging('ingresses') });
    await cluster.api.create(argocd(cluster.ns, serverIngress()));
    await cluster.sees(ingress());
    for (const name of ['one', 'two']) await setClass(name).then(() => seesClass(name));
    await operator.quiet(2000);
    expect(operator.proxy.requests.filter(isIngressWrite).map(({ code }) => code)).toEqual([201, 200, 200]);
  });

  test('a lagging view of the parent never undoes what upstream did for its newer spec', async () => {
    const { operator, mark } = await converged({ intercept: lagging('argocds') });
    await setClass('newer');
    await cluster.api.patch(ingress(), { spec: { ingressClassName: 'newer' } }, 'manager');
    await operator.quiet(2500);
    expect(operator.writes(mark, '/ingresses')).toEqual([]);
  });

  test('killed between a write and its answer, the next operator finishes the job and repeats nothing', async () => {
    const first = await cluster.start();
    let isFirst = true;
    first.proxy.intercept = (request, _response, forward) => {
      if (isIngressWrite(request) && isFirst) forward(() => first.process.stop('SIGKILL'));
      return isIngressWrite(request) && !(isFirst = false);
    };
    const parent = await cluster.api.create(argocd(cluster.ns, ALL_INGRESSES));
    await first.process.exited;

    const second = await cluster.start();
    await cluster.seesCondition(parent, { status: 'True' });
    expect([second.writes(0, '/ingresses').length, (await cluster.api.list(ingress())).length]).toEqual([
      2, 3,
    ]);
  });
});

describe('with a history that gets compacted', () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD], ['--watch-cache=false']);
  const { ingress, converged, setClass, seesClass } = story(cluster);

  test('a watch that cannot resume lists again, and finds what changed and what was deleted meanwhile', async () => {
    const { operator } = await converged();
    operator.proxy.intercept = (_request, response) => Boolean(response.destroy());
    operator.proxy.cutConnections();
    await cluster.api.delete(ingress());
    await setClass('one');
    const { metadata } = await setClass('compacted');
    const body = JSON.stringify({ revision: metadata.resourceVersion, physical: true });
    expect((await fetch(`${cluster.plane.etcdUrl}/v3/kv/compaction`, { method: 'POST', body })).status).toBe(
      200,
    );

    const mark = operator.proxy.requests.length;
    operator.proxy.intercept = undefined;
    await seesClass('compacted');
    expect(
      operator.proxy.requests.slice(mark).filter(({ url }) => /\/argocds\?limit=/.test(url)),
    ).toHaveLength(1);
  });
});

describe('with client certificates', () => {
  const pki = makeCertificates({ ca: undefined, first: 'ca', second: 'ca' });
  const cluster = useCluster([SMALL_ARGOCD_CRD], [`--client-ca-file=${pki.cert('ca')}`]);
  const { ingress, setClass, seesClass } = story(cluster);
  afterAll(pki.remove);

  test('a rotated certificate replaces the pooled connections', async () => {
    const become = async (name) => {
      copyFileSync(pki.cert(name), pki.cert('client'));
      copyFileSync(pki.key(name), pki.key('client'));
      await cluster.plane.makeAdmin(name, `--user=${name}`);
    };
    await become('first');
    const user = {
      'client-certificate': pki.cert('client'),
      'client-key': pki.key('client'),
    };
    const flags = [
      '--metrics-bind-address=0',
      '--health-probe-bind-address=0',
      `--kubeconfig=${cluster.plane.writeKubeconfig({ user })}`,
    ];
    cluster.plane.run(process.execPath, [BIN, 'run', ...flags]);
    await cluster.api.create(argocd(cluster.ns, serverIngress()));
    await cluster.sees(ingress());

    await become('second');
    await cluster.plane.kubectl(['delete', 'clusterrolebinding', 'first']);
    await setClass('rotated');
    await seesClass('rotated', 45_000);
  });
});
