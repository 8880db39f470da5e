// `check` against a real Argo CD behind a real Traefik. Every request goes to loopback.
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import {
  argocd,
  cmdParams,
  exposure,
  ingressTo,
  serverDeployment,
  serverIngress,
  serverService,
} from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { ArgoCd, canRunServer } from '../support/argocd.ts';
import { ARGOCD_VERSION } from '../support/binaries.ts';
import { check, everywhere, faultsOf, resultsOf } from '../support/check.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { backService, canRunTraefik, Traefik } from '../support/traefik.ts';
import { eventually } from '../support/wait.ts';

const HAND_MADE = 'hand-made';
const [label, crds] = withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1').at(-1);

const to = (name, port = 80) => ({ backendRefs: [{ name, port }] });
const under = (value, type = 'PathPrefix') => ({ matches: [{ path: { type, value } }] });
const NATIVE_GRPC = { matches: [{ headers: [{ name: 'Content-Type', value: 'application/grpc' }] }] };
const STRIP = {
  filters: [
    { type: 'URLRewrite', urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: '/' } } },
  ],
};
const redirect = (port) => ({
  filters: [{ type: 'RequestRedirect', requestRedirect: { scheme: 'https', port, statusCode: 301 } }],
});

(canRunTraefik() && canRunServer() ? describe : describe.skip)(`check, with ${label}`, () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, crds]);
  let argo, traefik, servers;

  beforeAll(async () => {
    argo = await ArgoCd.start(cluster.plane);
    traefik = await Traefik.start(cluster.plane);
    const [insecure, tls, rootpath, basehref] = await Promise.all(
      [
        { insecure: true },
        {},
        { insecure: true, rootPath: '/tools' },
        { insecure: true, baseHref: '/cd' },
      ].map((options) => argo.startServer(options)),
    );
    servers = { insecure, tls, rootpath, basehref };
  }, 240_000);

  const flags = () => [
    ...['--address', '127.0.0.1', '--ca-file', traefik.certificate.certFile],
    // On a busy machine an answer can take longer than the default allows.
    ...['--timeout', '30'],
  ];
  const urlOf = (name, path = '') => `https://${name}.example.com:${traefik.httpsPort}${path}`;
  const checkUrl = (url, ...more) => check(['--url', url, ...flags(), ...more]);

  /** Runs a printed login line with the real CLI. It must neither ask a question nor fall back with a warning. */
  async function logsIn(line) {
    const [, caFile, command] = /^(?:SSL_CERT_FILE=(\S+) )?argocd (.*)$/.exec(line);
    const credentials = ['--username=admin', `--password=${await argo.adminPassword()}`];
    const config = `--config=${argo.home}/config-${Math.random()}`;
    expect(
      await argo.cli([...command.split(' '), ...credentials, config], { env: { SSL_CERT_FILE: caFile } }),
    ).toEqual({
      code: 0,
      stdout: expect.stringContaining('logged in successfully'),
      stderr: '',
    });
  }

  describe('--url, on routes made by hand', () => {
    let routes = 0;
    function route(host, listener, rules, kind = 'HTTPRoute') {
      const hostnames = [host === 'localhost' ? host : `${host}.example.com`];
      return cluster.api.create({
        ...ref(kind, HAND_MADE, `route-${routes++}`),
        spec: { parentRefs: traefik.parentRefs(listener), hostnames, rules },
      });
    }
    function ingress(host, service, { className = 'traefik', port = 'http', path = '/' } = {}) {
      const object = ingressTo(
        service,
        { namespace: HAND_MADE, name: host },
        { ingressClassName: className },
      );
      const [rule] = object.spec.rules;
      rule.host = `${host}.example.com`;
      rule.http.paths[0].path = path;
      rule.http.paths[0].backend.service.port.name = port;
      return cluster.api.create(object);
    }

    beforeAll(async () => {
      const { api } = cluster;
      await api.create(ref('Namespace', undefined, HAND_MADE));
      for (const [name, server] of Object.entries(servers)) {
        await api.create(serverService(HAND_MADE, name));
        await backService(api, HAND_MADE, name, server.port);
      }
      const ports = [{ name: 'grpc', port: 80, appProtocol: 'kubernetes.io/h2c' }];
      await api.create({ ...ref('Service', HAND_MADE, 'h2c'), spec: { ports } });
      await backService(api, HAND_MADE, 'h2c', servers.insecure.port, ['grpc']);

      await Promise.all([
        route('localhost', 'websecure', [
          to('insecure'),
          { ...NATIVE_GRPC, ...to('h2c') },
          { ...under('/tools'), ...to('rootpath') },
          { ...under('/cd'), ...STRIP, ...to('basehref') },
        ]),
        route('localhost', 'web', [to('insecure')]),
        route('web-only', 'websecure', [to('insecure')]),
        route('web-only', 'web', [redirect(traefik.httpsPort)]),
        route('cli', 'websecure', [to('h2c')], 'GRPCRoute'),
        route('hooks', 'websecure', [{ ...under('/api/webhook', 'Exact'), ...to('insecure') }]),

        route('clash', 'websecure', [to('insecure')]),
        route('clash', 'websecure', [to('h2c')], 'GRPCRoute'),
        route('loop', 'websecure', [to('tls')]),
        route('loop', 'web', [to('tls')]),
        route('every-listener', undefined, [to('insecure')]),
        route('wrong-port', 'websecure', [to('insecure')]),
        route('wrong-port', 'web', [redirect(undefined)]),
        route('stripped', 'websecure', [{ ...under('/tools'), ...STRIP, ...to('rootpath') }]),
        route('outside', 'websecure', [to('rootpath')]),
        route('untold', 'websecure', [{ ...under('/cd'), ...to('insecure') }]),
        route('grpc-path', 'websecure', [{ ...under('/tools'), ...to('h2c') }]),
        ingress('mistyped', 'insecure', { className: 'treafik' }),
        ingress('tls-to-plain', 'insecure', { port: 'https' }),
        ingress('unverified', 'tls', { port: 'https' }),
        ingress('prefix', 'insecure', { path: '/api/webhook' }),
      ]);
      // Traefik has read everything by the time that it serves these.
      await Promise.all([route('last-route', 'web', [to('insecure')]), ingress('last-ingress', 'insecure')]);
      for (const host of ['last-route', 'last-ingress']) {
        await eventually(async () => {
          expect(await traefik.request(`http://${host}.example.com/api/version`)).toMatchObject({
            code: 200,
          });
        }, 60_000);
      }
    }, 180_000);

    test('a healthy host passes every check', async () => {
      const { code, target } = await checkUrl(urlOf('web-only'), '--http-port', `${traefik.httpPort}`);
      expect(resultsOf(target)).toEqual({
        dns: 'skip',
        connection: 'pass',
        certificate: 'pass',
        'plain-http': 'pass',
        // conda-forge builds the server without its page. test/cli/check.test.ts serves one.
        ui: 'skip',
        api: 'pass',
        'grpc-web': 'pass',
        grpc: 'skip',
        webhook: 'pass',
      });
      expect(target.checks.find(({ check }) => check === 'api').seen).toContain(`v${ARGOCD_VERSION}`);
      expect(code).toBe(0);
    });

    test('a plain URL that redirects to HTTPS is judged there', async () => {
      const { code, target } = await checkUrl(`http://web-only.example.com:${traefik.httpPort}`);
      expect(target.url).toBe(urlOf('web-only'));
      expect(code).toBe(0);
    });

    test('a gRPC host passes', async () => {
      const { code, target } = await checkUrl(urlOf('cli'), '--endpoint', 'grpc');
      expect(resultsOf(target)).toMatchObject({ grpc: 'pass' });
      expect(code).toBe(0);
    });

    test('a webhook-only host passes, and has no login line', async () => {
      const { code, target } = await checkUrl(urlOf('hooks', '/api/webhook'));
      expect(resultsOf(target)).toMatchObject({ webhook: 'pass', 'webhook-only': 'pass' });
      expect(target.login).toBeUndefined();
      expect(code).toBe(0);
    });

    test.each([
      ['a GRPCRoute on the host of the UI', 'clash', '', [], everywhere('GRPCRouteTakesHost')],
      ['plain HTTP to a server with TLS on', 'loop', '', [], everywhere('RedirectLoop')],
      ['TLS to an insecure server', 'tls-to-plain', '', [], everywhere('BadGateway')],
      ["a server's certificate that the proxy rejects", 'unverified', '', [], everywhere('BadGateway')],
      ['a mistyped class', 'mistyped', '', [], everywhere('NoRoute')],
      ['--rootpath with a rewrite that strips it', 'stripped', '/tools', [], everywhere('RootPathStripped')],
      ['a route outside --rootpath', 'outside', '', [], everywhere('OutsideRootPath')],
      [
        'a sub-path that the server is not told of',
        'untold',
        '/cd',
        [],
        { ...everywhere('RootPathUnset'), ui: undefined },
      ],
      ['gRPC under a path', 'grpc-path', '/tools', ['--endpoint', 'grpc'], { grpc: 'GRPCUnderPath' }],
      ['native gRPC sent as HTTP/1.1', 'web-only', '', ['--grpc'], { grpc: 'GRPCNotCarried' }],
      ['a webhook matched as a prefix', 'prefix', '/api/webhook', [], { 'webhook-only': 'WebhookPrefix' }],
      ['the whole UI on a webhook host', 'web-only', '/api/webhook', [], { 'webhook-only': 'ServerExposed' }],
    ])('finds %s', async (_, host, path, more, expected) => {
      const { code, faults } = await checkUrl(urlOf(host, path), ...more);
      expect(faults).toEqual(expected);
      expect(code).toBe(1);
    });

    test('finds the redirect loop on a plain listener too', async () => {
      const { faults } = await checkUrl(`http://loop.example.com:${traefik.httpPort}`);
      expect(faults).toEqual({ certificate: 'NoTLS', ...everywhere('RedirectLoop') });
    });

    test.each([
      ['login over plain HTTP', 'every-listener', 'ServedOverPlainHTTP', 1],
      ['a redirect to the wrong port', 'wrong-port', 'WrongRedirect', 0],
    ])('finds %s', async (_, host, reason, expectedCode) => {
      const { code, faults } = await checkUrl(urlOf(host), '--http-port', `${traefik.httpPort}`);
      expect(faults).toEqual({ 'plain-http': reason });
      expect(code).toBe(expectedCode);
    });

    test('finds the server behind TLS passthrough on a webhook host', async () => {
      const url = `https://hooks.example.com:${servers.tls.port}/api/webhook`;
      const { faults } = await checkUrl(url, '--ca-file', argo.certificate.certFile);
      expect(faults).toEqual({ 'webhook-only': 'ServerExposed' });
    });

    describe('the real CLI logs in with the printed line', () => {
      let http1Edge;
      beforeAll(async () => {
        http1Edge = createServer(traefik.certificate, (incoming, response) => {
          const { method, url: path, headers } = incoming;
          const onward = {
            host: '127.0.0.1',
            port: servers.insecure.port,
            method,
            path,
            headers,
            agent: false,
          };
          const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
          incoming.pipe(request(onward, relay).on('error', () => response.destroy()));
        });
        await once(http1Edge.listen(0, '127.0.0.1'), 'listening');
      });
      afterAll(() => http1Edge.close());

      test.each([
        ['native gRPC', () => [`https://localhost:${traefik.httpsPort}`, '--grpc'], /:\d+$/],
        [
          '--rootpath',
          () => [`https://localhost:${traefik.httpsPort}/tools`],
          /--grpc-web-root-path \/tools/,
        ],
        ['--basehref', () => [`https://localhost:${traefik.httpsPort}/cd/`], /--grpc-web-root-path \/cd/],
        ['plain HTTP', () => [`http://localhost:${traefik.httpPort}`], /--plaintext --grpc-web/],
        ['no HTTP/2', () => [`https://localhost:${http1Edge.address().port}`], /--grpc-web --skip-test-tls$/],
        [
          "the server's own TLS",
          () => [`https://localhost:${servers.tls.port}`, '--grpc', '--ca-file', argo.certificate.certFile],
          /:\d+$/,
        ],
      ])('%s', async (_, args, expected) => {
        const { code, target } = await checkUrl(...args());
        expect(target.login).toMatch(expected);
        expect(code).toBe(0);
        await logsIn(target.login);
      });
    });
  });

  describe('parents', () => {
    const checkIn = (args = [], kubeconfig = cluster.plane.kubeconfig) =>
      check([...args, '-n', cluster.ns, ...flags(), '--address', `127.0.0.1:${traefik.httpsPort}`], {
        kubeconfig,
      });
    /** Traefik takes a moment to follow the cluster. */
    const settles = (args, expected, kubeconfig = undefined) =>
      eventually(async () => {
        const result = await checkIn(args, kubeconfig);
        expect(result).toMatchObject(expected);
        return result;
      }, 40_000);

    // Tests leave their routes behind, so each has hosts of its own.
    const host = (name) => `${name}-${cluster.ns}.example.com`;
    const secure = (fields = {}) => ({ parentRefs: traefik.parentRefs('websecure'), ...fields });
    const expose = (name, fields) =>
      cluster.api.create(
        exposure(cluster.ns, { argocd: 'argocd', hosts: [host(name)], gateway: secure(), ...fields }, name),
      );
    const seesReady = (parent, status = 'True') =>
      cluster.seesCondition(parent, { type: 'Ready', status }, 40_000);

    async function serve(server) {
      await cluster.api.create(serverService(cluster.ns));
      await backService(cluster.api, cluster.ns, 'argocd-server', server.port);
      await cluster.start({ args: [] });
    }
    async function instance(server, fields = {}) {
      await serve(server);
      return cluster.api.create(argocd(cluster.ns, { server: { insecure: server.insecure, ...fields } }));
    }
    afterEach(async () => {
      for (const kind of ['ArgoCDExposure', 'ArgoCD']) {
        for (const parent of await cluster.api.list(ref(kind, cluster.ns))) await cluster.api.delete(parent);
      }
    });

    test('a namespace: every host of every parent, as far as each was asked for', async () => {
      const ingress = serverIngress({ ingressClassName: 'traefik', tls: [{}] }, { host: host('own') });
      await instance(servers.insecure, ingress.server);
      await backService(cluster.api, cluster.ns, 'ui-h2c', servers.insecure.port, ['grpc']);
      await expose('ui', {
        hosts: [host('ui'), host('second')],
        grpc: true,
        gateway: secure({ httpRedirect: { parentRefs: traefik.parentRefs('web') } }),
      });
      await expose('hooks', { endpoint: 'webhook', extraPaths: ['/api/dex/callback', '/api/badge'] });
      await expose('shared', { endpoint: 'webhook', hosts: [host('ui')] });
      await expose('badge', { path: '/api/badge' });

      const { report } = await settles([], { code: 0, report: { summary: { passed: 6 } } });
      const at = (name, path = '') => `https://${host(name)}:${traefik.httpsPort}${path}`;
      const oneHost = { 'plain-http': 'pass', api: 'pass', 'grpc-web': 'pass', grpc: 'pass' };
      expect(
        Object.fromEntries(report.targets.map((target) => [target.url, resultsOf(target)])),
      ).toMatchObject({
        [`https://${host('own')}`]: { api: 'pass', grpc: 'skip' },
        [at('ui')]: oneHost,
        [at('second')]: oneHost,
        [at('hooks', '/api/webhook')]: { webhook: 'pass', 'extra-path': 'pass', 'webhook-only': 'pass' },
        [at('ui', '/api/webhook')]: { webhook: 'pass', 'webhook-only': 'skip' },
        [at('badge', '/api/badge')]: { 'extra-path': 'pass' },
      });
      // Checked by name, a webhook still knows whom it shares its host with.
      expect(await checkIn(['argocdexposure/shared'])).toMatchObject({
        code: 0,
        report: { summary: { passed: 1 } },
      });
    });

    test('a wrong backendTLS.hostname is Ready, fails the check, and passes after the cure', async () => {
      await instance(servers.tls);
      await cluster.api.create({
        ...cluster.ref('ConfigMap', 'ca'),
        data: { 'ca.crt': argo.certificate.cert },
      });
      const backendTLS = { hostname: 'wrong.internal', caCertificateRefs: [{ name: 'ca' }] };
      const parent = await expose('ui', { gateway: secure({ backendTLS }) });
      await seesReady(parent);
      const { faults } = await settles(['ui'], { code: 1, faults: { api: 'BackendTLS' } });
      expect(faults).toEqual(everywhere('BackendTLS'));

      await cluster.api.patch(parent, { spec: { gateway: { backendTLS: { hostname: 'argocd-server' } } } });
      await settles(['ui'], { code: 0 });
    });

    test("a deleted or mistyped Gateway's 404 gets the parent's message as its cause", async () => {
      await instance(servers.insecure);
      const parent = await expose('ui', {
        gateway: { parentRefs: [{ name: 'egde', namespace: 'default' }] },
      });
      const { message } = await seesReady(parent, 'False');
      const { code, target } = await checkIn(['ui']);
      expect(faultsOf(target)).toEqual({ status: 'NotReady', ...everywhere('NoRoute') });
      expect(target.checks.find(({ check }) => check === 'api').cause).toBe(message);
      expect(code).toBe(1);
    });

    test('a change from server to webhook that has not taken effect shows the server', async () => {
      await instance(servers.insecure);
      const parent = await expose('ui');
      await settles(['ui'], { code: 0 });
      await cluster.operators[0].stop();
      await cluster.api.patch(parent, { spec: { endpoint: 'webhook' } });
      expect((await checkIn(['ui'])).faults).toEqual({ 'webhook-only': 'ServerExposed' });
    });

    test('a refused exposure has no URL, and fails with the refusal', async () => {
      await instance(servers.tls);
      const { message } = await seesReady(await expose('ui'), 'False');
      expect(await checkIn(['ui'])).toMatchObject({
        code: 1,
        report: { targets: [], unchecked: [{ result: 'fail', cause: message }] },
      });
    });

    test('a user who may read only the exposure gets the discovered root path from its status', async () => {
      await serve(servers.rootpath);
      await cluster.api.create(serverDeployment(cluster.ns));
      await cluster.api.create(
        cmdParams(cluster.ns, { 'server.insecure': 'true', 'server.rootpath': '/tools' }),
      );
      await seesReady(await expose('ui', { argocd: undefined, service: { name: 'argocd-server' } }));

      const rbac = (kind) => ref(kind, cluster.ns, 'reader', 'rbac.authorization.k8s.io/v1');
      const rules = [{ apiGroups: ['argocd-ingress.dev'], resources: ['argocdexposures'], verbs: ['get'] }];
      await cluster.api.create({ ...rbac('Role'), rules });
      await cluster.api.create({
        ...rbac('RoleBinding'),
        roleRef: { kind: 'Role', name: 'reader' },
        subjects: [{ kind: 'ServiceAccount', name: 'reader', namespace: cluster.ns }],
      });
      const reader = cluster.plane.writeKubeconfig({
        user: { token: await cluster.plane.tokenFor(cluster.ns, 'reader') },
      });

      const expected = { code: 0, target: { url: `https://${host('ui')}:${traefik.httpsPort}/tools` } };
      await settles(['ui'], expected);
      await settles(['ui'], expected, reader);
      expect(await checkIn([], reader)).toEqual({ code: 2, stderr: expect.stringContaining('forbidden') });
    });

    test('with nothing to check, it exits with 2', async () => {
      const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
      expect(await checkIn()).toEqual(refusal('has no ArgoCD or ArgoCDExposure'));
      await cluster.api.create(argocd(cluster.ns));
      expect(await checkIn(['argocd'])).toEqual(refusal('argocd enables no Ingress'));
      expect(await checkIn(['other'])).toEqual(refusal('named "other"; it has argocd'));
      expect(await checkIn(['ingress/argocd'])).toEqual(refusal('is not NAME'));
    });
  });
});
