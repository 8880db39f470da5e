// Real requests and the real `argocd` CLI, through Traefik, to a real Argo CD server.
import { afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import { argocd, exposure, serverIngress, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { ArgoCd, canRunServer } from '../support/argocd.ts';
import { ARGOCD_VERSION, findBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { requestAt } from '../support/http.ts';
import { backService, canRunTraefik, Traefik } from '../support/traefik.ts';
import { eventually } from '../support/wait.ts';

const CLASS = 'openshift-default';
const VERSION = { code: 200, body: expect.stringContaining(`"Version":"v${ARGOCD_VERSION}`) };
const TRAEFIK_404 = { code: 404, body: '404 page not found\n' };
// The CLI looks its host up, and this is the one name that leads to loopback on every machine.
const CLI_HOST = 'localhost';
const [label, crds] = withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1').at(-1);

(canRunTraefik() && canRunServer() ? describe : describe.skip)(`Traefik, with ${label}`, () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, crds]);
  let argo, traefik, servers;

  beforeAll(async () => {
    argo = await ArgoCd.start(cluster.plane);
    traefik = await Traefik.start(cluster.plane, { className: CLASS });
    const [insecure, tls, underPath] = await Promise.all(
      [{ insecure: true }, {}, { insecure: true, rootPath: '/cd' }].map((options) =>
        argo.startServer(options),
      ),
    );
    servers = { insecure, tls, underPath };
  }, 180_000);

  beforeEach(() => cluster.start());

  // Tests share hosts, so one must not pass on the routes of another.
  afterEach(async () => {
    await Promise.all(cluster.operators.map((operator) => operator.stop('SIGKILL')));
    for (const kind of ['ArgoCDExposure', 'ArgoCD', 'Ingress', 'HTTPRoute', 'GRPCRoute', 'TLSRoute']) {
      for (const object of await cluster.api.list(ref(kind, cluster.ns))) await cluster.api.delete(object);
    }
    await eventually(async () => expect(await asAdmin('websecure')).not.toMatchObject({ code: 0 }));
  });

  /** An ArgoCD whose Service leads to `server`. */
  async function instance(server, fields = {}) {
    await cluster.api.create(serverService(cluster.ns));
    await backService(cluster.api, cluster.ns, 'argocd-server', server.port);
    const extraCommandArgs = server.rootPath ? ['--rootpath', server.rootPath] : undefined;
    return cluster.api.create(
      argocd(cluster.ns, { server: { insecure: server.insecure, extraCommandArgs, ...fields } }),
    );
  }

  const expose = (fields, name = undefined) =>
    cluster.api.create(exposure(cluster.ns, { argocd: 'argocd', ...fields }, name));
  const on = (listener, fields = {}) => ({ parentRefs: traefik.parentRefs(listener), ...fields });
  const seesReady = (parent) => cluster.seesCondition(parent, { type: 'Ready', status: 'True' }, 40_000);
  const answers = (url, expected, options = {}) =>
    eventually(async () => expect(await traefik.request(url, options)).toMatchObject(expected), 40_000);

  /** Has the API server reject a change to a route's backend. Deleting what this resolves with lifts that. */
  async function freezeBackends(route) {
    const named = (kind) => ref(kind, undefined, 'frozen', 'admissionregistration.k8s.io/v1');
    const resourceRules = [
      { apiGroups: ['*'], apiVersions: ['*'], operations: ['UPDATE'], resources: ['httproutes'] },
    ];
    const expression = 'object.spec.rules[0].backendRefs == oldObject.spec.rules[0].backendRefs';
    await cluster.api.create({
      ...named('ValidatingAdmissionPolicy'),
      spec: { matchConstraints: { resourceRules }, validations: [{ expression }] },
    });
    const binding = await cluster.api.create({
      ...named('ValidatingAdmissionPolicyBinding'),
      spec: { policyName: 'frozen', validationActions: ['Deny'] },
    });
    const path = `${await cluster.api.path(route)}?dryRun=All`;
    const patch = [{ op: 'replace', path: '/spec/rules/0/backendRefs/0/name', value: 'other' }];
    await eventually(() =>
      expect(cluster.api.send('PATCH', path, patch, 'application/json-patch+json')).rejects.toThrow('frozen'),
    );
    return binding;
  }

  /** Has the CLI ask who it is logged in as, through one of Traefik's TLS listeners. */
  async function asAdmin(listener, flags = []) {
    const [port, { certFile }] =
      listener === 'passthrough'
        ? [traefik.passthroughPort, argo.certificate]
        : [traefik.httpsPort, traefik.certificate];
    return argo.cli([
      ...['account', 'get-user-info', `--server=${CLI_HOST}:${port}`, `--server-crt=${certFile}`],
      ...[`--auth-token=${await argo.adminToken()}`, ...flags],
    ]);
  }

  // When native gRPC fails, the CLI falls back to gRPC-Web and says so on stderr.
  const cliWorks = (listener, flags = []) =>
    eventually(async () => {
      const expected = { code: 0, stdout: expect.stringContaining('Username: admin'), stderr: '' };
      expect(await asAdmin(listener, flags)).toEqual(expected);
    }, 40_000);

  test('an Ingress with no usable class answers 404, and Argo CD does once the ArgoCD has the class', async () => {
    const parent = await instance(servers.insecure, { host: 'cd.example.com', ingress: { enabled: true } });
    await cluster.seesCondition(parent, { status: 'True' });
    // Traefik has certainly read the first Ingress by the time that it serves this later one.
    await seesReady(await expose({ hosts: ['later.example.com'], ingress: { className: CLASS } }));
    await answers('http://later.example.com/api/version', VERSION);
    expect(await traefik.request('http://cd.example.com/api/version')).toMatchObject(TRAEFIK_404);

    await cluster.api.patch(parent, { spec: serverIngress({ ingressClassName: CLASS }) });
    await answers('http://cd.example.com/api/version', VERSION);
    await answers('https://cd.example.com/api/version', VERSION);
  });

  test('the CLI works over gRPC-Web through an Ingress', async () => {
    await instance(servers.insecure);
    await expose({ hosts: [CLI_HOST], ingress: { className: CLASS } });
    await cliWorks('websecure', ['--grpc-web']);
  });

  test('an HTTPRoute serves, and its exposure goes Ready with the URL of the listener', async () => {
    await instance(servers.insecure);
    const parent = await expose({ hosts: ['route.example.com'], gateway: on('web') });
    await cluster.seesCondition(parent, { type: 'Ready', status: 'True', reason: 'Accepted' }, 40_000);
    await answers('http://route.example.com/api/version', VERSION);
    // Only an operator that watches the Gateway's namespace can know the listener.
    await cluster.operators[0].stop();
    await cluster.start({ args: [] });
    await cluster.sees(parent, { status: { url: `http://route.example.com:${traefik.httpPort}` } });
  });

  test('the redirect route sends HTTP to HTTPS, where the admin can log in', async () => {
    await instance(servers.insecure);
    await expose({ hosts: ['secure.example.com'], gateway: on('websecure', { httpRedirect: on('web') }) });
    await answers('http://secure.example.com/login', {
      code: 301,
      headers: { location: 'https://secure.example.com/login' },
    });
    const body = JSON.stringify({ username: 'admin', password: await argo.adminPassword() });
    await answers(
      'https://secure.example.com/api/v1/session',
      { code: 200, body: expect.stringContaining('"token"') },
      { method: 'POST', headers: { 'content-type': 'application/json' }, body },
    );
  });

  test('the CLI speaks native gRPC through a GRPCRoute', async () => {
    await instance(servers.insecure);
    await backService(cluster.api, cluster.ns, 'public-h2c', servers.insecure.port, ['grpc']);
    await expose({ endpoint: 'grpc', hosts: [CLI_HOST], gateway: on('websecure') });
    await cliWorks('websecure');
  });

  test('a server under a root path answers there, to the CLI as well', async () => {
    await instance(servers.underPath);
    await expose({ hosts: [CLI_HOST], path: '/cd', gateway: on('websecure') });
    await answers(`https://${CLI_HOST}/cd/api/version`, VERSION);
    await cliWorks('websecure', ['--grpc-web-root-path=/cd']);
  });

  test('a BackendTLSPolicy lets the gateway reach a server that speaks TLS, and stays with a route that cannot move', async () => {
    await instance(servers.tls);
    await cluster.api.create({
      ...cluster.ref('ConfigMap', 'ca'),
      data: { 'ca.crt': argo.certificate.cert },
    });
    const backendTLS = { hostname: 'argocd-server', caCertificateRefs: [{ name: 'ca' }] };
    const url = 'https://reencrypt.example.com/api/version';
    const parent = await expose({
      hosts: ['reencrypt.example.com'],
      gateway: on('websecure', { backendTLS }),
    });
    await answers(url, VERSION);

    const binding = await freezeBackends(cluster.ref('HTTPRoute', 'public'));
    await backService(cluster.api, cluster.ns, 'public-backend', servers.tls.port, ['https']);
    await cluster.api.patch(parent, { spec: { backendService: {} } });
    await cluster.seesCondition(parent, { reason: 'Rejected' });
    // Traefik has certainly read every earlier write by the time that it serves this later route.
    const gateway = on('passthrough', { passthrough: true, httpRedirect: on('web') });
    await expose({ hosts: ['later.example.com'], gateway }, 'later');
    await answers('http://later.example.com/', { code: 301 });
    expect(await traefik.request(url)).toMatchObject(VERSION);

    await cluster.api.delete(binding);
    await cluster.seesCondition(parent, { status: 'True' }, 40_000);
    await seesReady(parent);
    await answers(url, VERSION);
  });

  test("passthrough gives the browser and the CLI the server's own certificate", async () => {
    await instance(servers.tls);
    await expose({ hosts: [CLI_HOST], gateway: on('passthrough', { passthrough: true }) });
    await cliWorks('passthrough');
    const trust = { ca: argo.certificate.cert };
    expect(await requestAt(traefik.passthroughPort, `https://${CLI_HOST}/api/version`, trust)).toMatchObject(
      VERSION,
    );
  });

  test('the webhook-only host takes webhooks and refuses the rest', async () => {
    await instance(servers.insecure);
    await expose({ endpoint: 'webhook', hosts: ['hooks.example.com'], gateway: on('websecure') });
    const ping = { method: 'POST', headers: { 'X-GitHub-Event': 'ping' }, body: '{}' };
    await answers('https://hooks.example.com/api/webhook', { code: 200 }, ping);
    for (const path of ['/', '/api/version', '/api/webhook/x']) {
      expect({ path, ...(await traefik.request(`https://hooks.example.com${path}`)) }).toMatchObject(
        TRAEFIK_404,
      );
    }
  });
});

(findBinary('kube-controller-manager') ? describe : describe.skip)(
  'with kube-controller-manager running',
  () => {
    const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, GATEWAY_CRDS]);
    beforeAll(() => cluster.plane.startGarbageCollector());

    test.each(['Background', 'Foreground', 'Orphan'])(
      'children follow a %s deletion of their parent',
      async (propagationPolicy) => {
        const operator = await cluster.start();
        const instance = await cluster.api.create(argocd(cluster.ns, serverIngress({}, { insecure: true })));
        const parent = await cluster.api.create(
          exposure(cluster.ns, {
            argocd: 'argocd',
            endpoint: 'grpc',
            gateway: { parentRefs: [{ name: 'edge' }] },
          }),
        );
        const children = [
          cluster.ref('Ingress', 'argocd-server'),
          cluster.ref('GRPCRoute', 'public'),
          cluster.ref('Service', 'public-h2c'),
        ];
        for (const child of children) await cluster.sees(child);

        for (const object of [parent, instance]) await cluster.api.delete(object, { propagationPolicy });
        for (const object of [parent, instance]) await cluster.seesGone(object);
        await operator.quiet();
        for (const child of children) {
          if (propagationPolicy === 'Orphan')
            await cluster.seesExactly(child, ({ metadata }) => metadata.ownerReferences, undefined);
          else await cluster.seesGone(child);
        }
      },
    );
  },
);
