// What migrate prints is applied, and judged by real requests through Traefik to a real Argo CD.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import { nginx, oldIngress, pathTo } from '../fixtures/ingresses.ts';
import { argocd, cmdParams, serverDeployment, serverService } from '../fixtures/objects.ts';
import { ArgoCd, canRunServer } from '../support/argocd.ts';
import { ARGOCD_VERSION } from '../support/binaries.ts';
import { cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { requestAt } from '../support/http.ts';
import { Proxy } from '../support/proxy.ts';
import { backService, canRunTraefik, Traefik } from '../support/traefik.ts';
import { eventually } from '../support/wait.ts';

const VERSION = { code: 200, body: expect.stringContaining(`"Version":"v${ARGOCD_VERSION}`) };
const [label, crds] = withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1').at(-1);

(canRunTraefik() && canRunServer() ? describe : describe.skip)(`migrate, with ${label}`, () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, crds]);
  let argo, traefik, servers;

  beforeAll(async () => {
    argo = await ArgoCd.start(cluster.plane);
    traefik = await Traefik.start(cluster.plane);
    const [insecure, tls, baseHref] = await Promise.all(
      [{ insecure: true }, {}, { insecure: true, baseHref: '/cd' }].map((options) =>
        argo.startServer(options),
      ),
    );
    servers = { insecure, tls, baseHref };
  }, 240_000);

  async function serve(server) {
    await cluster.api.create(serverService(cluster.ns));
    await backService(cluster.api, cluster.ns, 'argocd-server', server.port);
  }

  /** As the Helm chart installs it. */
  async function install(server, params) {
    await serve(server);
    await cluster.api.create(serverDeployment(cluster.ns));
    await cluster.api.create(cmdParams(cluster.ns, params));
  }

  const createIngress = (options) =>
    cluster.api.create(oldIngress({ namespace: cluster.ns, tls: false, ...options }));

  /** Runs the command behind a proxy, which must see it read and never write. */
  async function migrate(args, input = undefined) {
    const proxy = await Proxy.start(cluster.plane);
    const kubeconfig = cluster.plane.writeKubeconfig({ port: proxy.port });
    const result = await cli(['migrate', '-n', cluster.ns, '--gateway=default/edge', ...args], {
      kubeconfig,
      input,
    });
    proxy.stop();
    expect(proxy.requests).not.toEqual([]);
    expect(proxy.writes()).toEqual([]);
    return result;
  }

  async function apply({ code, stdout, stderr }) {
    expect({ code, stderr }).toMatchObject({ code: 0 });
    expect(await cluster.plane.kubectl(['apply', '-f', '-'], stdout)).toMatchObject({ code: 0, stderr: '' });
    const exposures = loadAll(stdout);
    for (const each of exposures)
      await cluster.seesCondition(each, { type: 'Ready', status: 'True' }, 40_000);
    return exposures;
  }

  const answers = (url, expected, options = {}) =>
    eventually(async () => expect(await traefik.request(url, options)).toMatchObject(expected), 40_000);

  test('a UI, a gRPC and a webhook Ingress are replaced, and the old one serves until it is deleted', async () => {
    await install(servers.insecure, { 'server.insecure': 'true' });
    await cluster.start({ args: [] });
    const common = { className: 'traefik' };
    const old = await createIngress({
      ...common,
      name: 'ui',
      annotations: nginx({ 'force-ssl-redirect': 'true' }),
    });
    // The CLI looks its host up.
    await createIngress({
      ...common,
      name: 'cli',
      host: 'localhost',
      annotations: nginx({ 'backend-protocol': 'GRPC' }),
    });
    const hooks = await createIngress({
      ...common,
      name: 'hooks',
      host: 'hooks.example.com',
      paths: [pathTo('/api/webhook')],
    });
    await answers('https://cd.example.com/api/version', VERSION);

    // No controller here gives the gRPC exposure's own Service its endpoints.
    await backService(cluster.api, cluster.ns, 'cli-gateway-h2c', servers.insecure.port, ['grpc']);
    const names = ['--ingress=ui', '--ingress=cli', '--ingress=hooks'];
    const printed = await migrate(names);
    expect(await apply(printed)).toHaveLength(3);
    expect(await traefik.request('https://cd.example.com/api/version')).toMatchObject(VERSION);
    expect((await cluster.api.get(old)).spec).toEqual(old.spec);
    expect((await migrate(names)).stdout).toBe(printed.stdout);

    for (const each of [old, hooks, cluster.ref('Ingress', 'cli')]) await cluster.api.delete(each);
    await answers('http://cd.example.com/api/version', { code: 301 });
    await answers('https://cd.example.com/api/version', VERSION);
    const ping = { method: 'POST', headers: { 'X-GitHub-Event': 'ping' }, body: '{}' };
    await answers('https://hooks.example.com/api/webhook', { code: 200 }, ping);
    await answers('https://hooks.example.com/api/version', { code: 404 });
    const flags = [`--server=localhost:${traefik.httpsPort}`, `--server-crt=${traefik.certificate.certFile}`];
    // When native gRPC fails, the CLI falls back to gRPC-Web and says so on stderr.
    await eventually(async () => {
      const result = await argo.cli([
        'account',
        'get-user-info',
        ...flags,
        `--auth-token=${await argo.adminToken()}`,
      ]);
      expect(result).toEqual({ code: 0, stdout: expect.stringContaining('Username: admin'), stderr: '' });
    }, 40_000);
  }, 180_000);

  test("an ArgoCD's own Ingress becomes an exposure of that ArgoCD", async () => {
    await serve(servers.insecure);
    await cluster.start({ args: [] });
    const server = {
      insecure: true,
      host: 'own.example.com',
      ingress: { enabled: true, ingressClassName: 'traefik' },
    };
    const parent = await cluster.api.create(argocd(cluster.ns, { server }));
    await cluster.sees(cluster.ref('Ingress', 'argocd-server'));
    expect(await apply(await migrate(['--ingress=argocd-server']))).toMatchObject([
      { spec: { argocd: 'argocd' } },
    ]);

    await cluster.api.patch(parent, { spec: { server: { ingress: { enabled: false } } } });
    await cluster.seesGone(cluster.ref('Ingress', 'argocd-server'));
    await answers('http://own.example.com/', { code: 301 });
    await answers('https://own.example.com/api/version', VERSION);
    const flags = ['-n', cluster.ns, '--address=127.0.0.1', `--ca-file=${traefik.certificate.certFile}`];
    const checked = await cli(['check', 'argocd-server-gateway', ...flags], {
      kubeconfig: cluster.plane.kubeconfig,
    });
    expect(checked).toMatchObject({ code: 0 });
  }, 120_000);

  test("nginx's passthrough and its HTTPS backend both reach a server with TLS on", async () => {
    await install(servers.tls, {});
    await cluster.start({ args: [] });
    await cluster.api.create({
      ...cluster.ref('ConfigMap', 'ca'),
      data: { 'ca.crt': argo.certificate.cert },
    });
    await createIngress({
      name: 'a',
      host: 'a.example.com',
      annotations: nginx({ 'ssl-passthrough': 'true' }),
    });
    await createIngress({
      name: 'b',
      host: 'b.example.com',
      annotations: nginx({ 'backend-protocol': 'HTTPS' }),
    });
    await apply(
      await migrate(['--ingress=a', '--ingress=b', '--backend-hostname=argocd-server', '--backend-ca=ca']),
    );

    await answers('https://b.example.com/api/version', VERSION);
    const trust = { ca: argo.certificate.cert };
    await eventually(async () =>
      expect(
        await requestAt(traefik.passthroughPort, 'https://a.example.com/api/version', trust),
      ).toMatchObject(VERSION),
    );
  }, 120_000);

  test('a file is read beside the cluster, whose other Ingresses can block it', async () => {
    await install(servers.baseHref, { 'server.insecure': 'true', 'server.basehref': '/cd' });
    await cluster.start({ args: [] });
    const host = 'path.example.com';
    const paths = [pathTo('/cd(/|$)(.*)', { pathType: 'ImplementationSpecific' })];
    const annotations = nginx({ 'rewrite-target': '/$2' });
    const file = JSON.stringify(oldIngress({ namespace: cluster.ns, host, paths, annotations }));
    const guard = await createIngress({
      name: 'guard',
      host,
      paths: [pathTo('/cd/terminal', { service: 'deny' })],
    });
    expect(await migrate(['-f', '-'], file)).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('of Ingress guard'),
    });

    await cluster.api.delete(guard);
    await apply(await migrate(['-f', '-'], file));
    await answers(`https://${host}/cd/api/version`, VERSION);
    await answers(`https://${host}/api/version`, { code: 404 });
  }, 120_000);
});
