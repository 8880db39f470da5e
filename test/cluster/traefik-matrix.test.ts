// Every way through a real Traefik to a real Argo CD, side by side: each is Ready if, and only if, it serves.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { connect as connectTls } from 'node:tls';
import { crd, GATEWAY_CRDS } from '../fixtures/crds.ts';
import { argocd, exposure, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { ArgoCd, canRunServer } from '../support/argocd.ts';
import { ARGOCD_VERSION } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { requestAt } from '../support/http.ts';
import { RunningOperator } from '../support/operator.ts';
import { backService, canRunTraefik, Traefik } from '../support/traefik.ts';
import { eventually } from '../support/wait.ts';

const OK = 'serves';
const MODES = ['insecure', 'tls', 'rooted'];

// prettier-ignore
const MATRIX = [
  // carrier     endpoint    insecure            TLS on                 insecure, under /cd
  ['ingress',     'server',   OK,                 'CertificateUnusable', OK],
  ['ingress',     'grpc',     OK,                 'NotSupported',        OK],
  ['ingress',     'both',     'NotSupported',     'NotSupported',        'NotSupported'],
  ['ingress',     'webhook',  OK,                 'CertificateUnusable', OK],
  ['transport',   'server',   OK,                 OK,                    OK],
  ['transport',   'grpc',     OK,                 'NotSupported',        OK],
  ['transport',   'webhook',  OK,                 OK,                    OK],
  ['gateway',     'server',   OK,                 'RedirectLoop',        OK],
  ['gateway',     'grpc',     OK,                 'RedirectLoop',        OK],
  ['gateway',     'both',     OK,                 'RedirectLoop',        'NotSupported'],
  ['gateway',     'webhook',  OK,                 'RedirectLoop',        OK],
  ['reencrypt',   'server',   OK,                 OK,                    OK],
  ['reencrypt',   'grpc',     OK,                 'NotSupported',        OK],
  ['reencrypt',   'both',     OK,                 'NotSupported',        'NotSupported'],
  ['reencrypt',   'webhook',  OK,                 OK,                    OK],
  ['passthrough', 'server',   'ProtocolMismatch', OK,                    'ProtocolMismatch'],
  ['passthrough', 'grpc',     'ProtocolMismatch', OK,                    'ProtocolMismatch'],
  ['passthrough', 'both',     'ProtocolMismatch', OK,                    'ProtocolMismatch'],
  ['own',         'server',   OK,                 'RedirectLoop',        OK],
  ['own',         'grpc',     'ProtocolMismatch', 'NotSupported',        'ProtocolMismatch'],
];
const CELLS = MATRIX.flatMap(([carrier, endpoint, ...verdicts]) =>
  MODES.map((mode, index) => ({
    name: `${carrier}-${endpoint}-${mode}`,
    carrier,
    endpoint,
    mode,
    verdict: verdicts[index],
  })),
);

const SERVERS = {
  insecure: { insecure: true },
  tls: {},
  rooted: { insecure: true, rootPath: '/cd' },
  based: { insecure: true, baseHref: '/cd' },
};

// Traefik reads none of its own kinds until all of them are served.
const TRAEFIK_CRDS = [
  ...['IngressRoute', 'IngressRouteTCP', 'IngressRouteUDP', 'Middleware', 'MiddlewareTCP', 'TraefikService'],
  ...['ServersTransport', 'ServersTransportTCP', 'TLSOption', 'TLSStore'],
].map((kind) => crd({ group: 'traefik.io', kind, plural: `${kind.toLowerCase()}s`, versions: ['v1alpha1'] }));

const PATIENCE = 60_000;
const VERSION = `v${ARGOCD_VERSION}`;
const VERSION_CALL = '/version.VersionService/Version';
const EMPTY_MESSAGE = Buffer.alloc(5);
const hostOf = (name) => `${name}.example.com`;
const [label, gatewayCrds] = withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1').at(-1);

(canRunTraefik() && canRunServer() ? describe : describe.skip)(`Traefik, with ${label}`, () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, gatewayCrds, TRAEFIK_CRDS]);
  const servers = {};
  const parents = {};
  let argo, traefik, operator;

  const on = (listener, fields = {}) => ({
    gateway: { parentRefs: traefik.parentRefs(listener), ...fields },
  });
  const byIngress = (fields = {}) => ({ ingress: { className: 'traefik', tls: [{}], ...fields } });
  const filtered = (...filters) => on('websecure', { filters });
  const middleware = (name, group = 'traefik.io') => ({
    type: 'ExtensionRef',
    extensionRef: { group, kind: 'Middleware', name },
  });
  const hsts = {
    type: 'ResponseHeaderModifier',
    responseHeaderModifier: { set: [{ name: 'Strict-Transport-Security', value: 'max-age=600' }] },
  };

  /** Exposures beside the matrix, as `name: [mode, spec]`. */
  const features = () => ({
    cli: ['insecure', { hosts: ['localhost'], grpc: true, ...on('websecure') }],
    admitted: ['insecure', { grpc: true, ...filtered(middleware('loopback'), hsts) }],
    barred: ['insecure', { grpc: true, extraPaths: ['/more'], ...filtered(middleware('office')) }],
    stripped: [
      'based',
      {
        path: '/cd',
        ...filtered({
          type: 'URLRewrite',
          urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: '/' } },
        }),
      },
    ],
    'extra-gateway': ['insecure', { endpoint: 'webhook', extraPaths: ['/api/version'], ...on('websecure') }],
    'extra-ingress': ['insecure', { endpoint: 'webhook', extraPaths: ['/api/version'], ...byIngress() }],
    copy: [
      'insecure',
      { backendService: { type: 'NodePort', annotations: { team: 'platform' } }, ...on('websecure') },
    ],
    redirected: ['insecure', on(undefined, { httpRedirect: on('web').gateway })],
    'wide-webhook': ['insecure', { endpoint: 'webhook', ...byIngress({ pathType: 'Prefix' }) }],
    'tls-port': [
      'insecure',
      { argocd: undefined, service: { name: 'argocd-server', port: 443, tls: false }, ...on('websecure') },
    ],
    'foreign-filter': ['insecure', filtered(middleware('loopback', 'example.com'))],
    mirror: [
      'insecure',
      filtered({ type: 'RequestMirror', requestMirror: { backendRef: { name: 'argocd-server', port: 80 } } }),
    ],
    'grpc-headers': ['insecure', { endpoint: 'grpc', ...filtered(hsts) }],
  });

  function specOf({ carrier, endpoint, mode }) {
    const transport = {
      'traefik.ingress.kubernetes.io/service.serverstransport': `${mode}-argocd@kubernetescrd`,
    };
    const carriers = {
      ingress: byIngress(),
      transport: { ...byIngress(), backendService: { annotations: transport } },
      gateway: on('websecure'),
      reencrypt: on('websecure', {
        backendTLS: { hostname: 'argocd-server', caCertificateRefs: [{ name: 'ca' }] },
      }),
      passthrough: on('passthrough', { passthrough: true }),
    };
    return { ...(endpoint === 'both' ? { grpc: true } : { endpoint }), ...carriers[carrier] };
  }

  /** An ArgoCD for the server of a mode, in the namespace of that name. */
  async function createInstance(mode, name, fields = {}) {
    const { insecure, rootPath, baseHref } = SERVERS[mode];
    const extraCommandArgs = Object.entries({ rootpath: rootPath, basehref: baseHref })
      .filter(([, value]) => value)
      .map(([flag, value]) => `--${flag}=${value}`);
    await cluster.api.create(serverService(mode, `${name}-server`));
    return cluster.api.create(argocd(mode, { server: { insecure, extraCommandArgs, ...fields } }, name));
  }

  async function createParent(name, mode, spec) {
    parents[name] = await cluster.api.create(
      exposure(mode, { argocd: 'argocd', hosts: [hostOf(name)], ...spec }, name),
    );
  }

  async function createCell(cell) {
    const { name, carrier, endpoint, mode } = cell;
    if (carrier !== 'own') return createParent(name, mode, specOf(cell));
    const block = { host: hostOf(name), ingress: { enabled: true, ingressClassName: 'traefik', tls: [{}] } };
    parents[name] = await createInstance(mode, name, endpoint === 'grpc' ? { grpc: block } : block);
  }

  async function createNamespace(mode) {
    const own = (kind, name, spec) => ({ ...ref(kind, mode, name, 'traefik.io/v1alpha1'), spec });
    await cluster.plane.createNamespace(mode);
    await createInstance(mode, 'argocd');
    for (const object of [
      { ...ref('ConfigMap', mode, 'ca'), data: { 'ca.crt': argo.certificate.cert } },
      own('ServersTransport', 'argocd', { serverName: 'argocd-server', rootCAs: [{ configMap: 'ca' }] }),
      own('Middleware', 'loopback', { ipAllowList: { sourceRange: ['127.0.0.0/8'] } }),
      own('Middleware', 'office', { ipAllowList: { sourceRange: ['192.0.2.0/24'] } }),
    ]) {
      await cluster.api.create(object);
    }
  }

  // No pod runs here, so each Service is led to its server by hand.
  async function backServices(mode) {
    for (const { metadata, spec } of await cluster.api.list(ref('Service', mode))) {
      const portNames = spec.ports.map(({ name }) => name);
      await backService(cluster.api, mode, metadata.name, servers[mode].port, portNames);
    }
  }

  beforeAll(async () => {
    argo = await ArgoCd.start(cluster.plane);
    await Promise.all(
      Object.entries(SERVERS).map(async ([mode, options]) => {
        servers[mode] = await argo.startServer(options);
        await createNamespace(mode);
      }),
    );
    traefik = await Traefik.start(cluster.plane, { args: ['--providers.kubernetesCRD'] });
    await Promise.all([
      ...CELLS.map(createCell),
      ...Object.entries(features()).map(([name, [mode, spec]]) => createParent(name, mode, spec)),
    ]);
    operator = await RunningOperator.start(cluster.plane);
    for (const name of Object.keys(parents)) await seesReady(name, {});
    await Promise.all(Object.keys(SERVERS).map(backServices));

    // A failure counts only once Traefik has read everything, as it has when it serves these later ones.
    await createParent('last-route', 'insecure', on('websecure'));
    await createParent('last-ingress', 'insecure', byIngress());
    await eventually(async () => {
      expect(await get('last-route', '/api/version')).toMatchObject({ code: 200 });
      expect(await get('last-ingress', '/api/version')).toMatchObject({ code: 200 });
    }, 3 * PATIENCE);
  }, 420_000);

  afterAll(() => operator?.stop('SIGKILL'));

  function seesReady(name, expected = { status: 'True' }) {
    const type = parents[name].kind === 'ArgoCD' ? 'argocd-ingress.dev/Ready' : 'Ready';
    return cluster.seesCondition(parents[name], { type, ...expected }, PATIENCE);
  }

  function listenerOf(name) {
    const port = name.startsWith('passthrough') ? traefik.passthroughPort : traefik.httpsPort;
    return { port, ca: [traefik.certificate.cert, argo.certificate.cert] };
  }

  function get(name, path, options = {}) {
    const { port, ca } = listenerOf(name);
    // Traefik can drop a connection while it reloads.
    return eventually(() => requestAt(port, `https://${hostOf(name)}${path}`, { ca, ...options }), 500);
  }

  const grpcWeb = (name, path = '') =>
    get(name, path + VERSION_CALL, {
      method: 'POST',
      headers: { 'content-type': 'application/grpc-web+proto' },
      body: EMPTY_MESSAGE,
    });

  /** Asks for the version in native gRPC, which unlike the CLI needs no host that resolves. */
  async function nativeGrpc(name) {
    const { port, ca } = listenerOf(name);
    const session = connect(`https://127.0.0.1:${port}`, {
      ca,
      servername: hostOf(name),
      ALPNProtocols: ['h2'],
    });
    session.on('error', () => undefined);
    try {
      const stream = session.request({
        ':method': 'POST',
        ':authority': hostOf(name),
        ':path': VERSION_CALL,
        'content-type': 'application/grpc',
        te: 'trailers',
      });
      const [headers] = await once(stream.end(EMPTY_MESSAGE), 'response');
      return { code: headers[':status'], body: (await stream.toArray()).join('') };
    } finally {
      session.destroy();
    }
  }

  async function serves({ name, endpoint, mode }) {
    const root = SERVERS[mode].rootPath ?? '';
    const hasVersion = (answer) =>
      answer.then(
        ({ body }) => body.includes(VERSION),
        () => false,
      );
    if (endpoint === 'webhook') {
      const ping = { method: 'POST', headers: { 'X-GitHub-Event': 'ping' }, body: '{}' };
      return get(name, `${root}/api/webhook`, ping).then(
        ({ code }) => code === 200,
        () => false,
      );
    }
    const answers = [
      ...(endpoint === 'grpc' ? [] : [get(name, `${root}/api/version`), grpcWeb(name, root)]),
      ...(endpoint === 'server' ? [] : [nativeGrpc(name)]),
    ];
    return (await Promise.all(answers.map(hasVersion))).every(Boolean);
  }

  test.each(CELLS)('$carrier, $endpoint, $mode: $verdict', async (cell) => {
    const isOk = cell.verdict === OK;
    await seesReady(cell.name, isOk ? { status: 'True' } : { status: 'False', reason: cell.verdict });
    if (isOk) await eventually(async () => expect(await serves(cell)).toBe(true));
    else expect(await serves(cell)).toBe(false);
  });

  test.each([
    ['tls-port', 'server', 'ProtocolMismatch'],
    ['foreign-filter', 'server', 'NotSupported'],
    ['mirror', 'server', 'NotSupported'],
    ['grpc-headers', 'grpc', 'NotSupported'],
  ])('%s does not serve, and is not Ready', async (name, endpoint, reason) => {
    await seesReady(name, { status: 'False', reason });
    expect(await serves({ name, endpoint, mode: 'insecure' })).toBe(false);
  });

  test('native gRPC does not pass a route with backendTLS, since the server picks HTTP/1.1', async () => {
    expect((await grpcWeb('reencrypt-server-tls')).body).toContain(VERSION);
    expect((await nativeGrpc('reencrypt-server-tls')).body).not.toContain(VERSION);
    const socket = connectTls({
      host: '127.0.0.1',
      port: servers.tls.port,
      ca: argo.certificate.cert,
      ALPNProtocols: ['h2', 'http/1.1'],
    });
    await once(socket, 'secureConnect');
    expect(socket.destroy().alpnProtocol).not.toBe('h2');
  });

  test('two exposures with backendTLS to one Service are both Ready, though one policy loses', async () => {
    const policies = await cluster.api.list(ref('BackendTLSPolicy', 'tls'));
    const reasons = policies.flatMap(({ status }) =>
      status?.ancestors?.[0].conditions.map(({ reason }) => reason),
    );
    expect(reasons).toContain('Conflicted');
    await seesReady('reencrypt-server-tls');
    await seesReady('reencrypt-webhook-tls');
  });

  // When native gRPC fails, the CLI falls back to gRPC-Web and says so on stderr.
  test.each([[[]], [['--grpc-web']]])('the CLI with %j works on the one host', async (flags) => {
    await eventually(async () => {
      const result = await argo.cli([
        ...['account', 'get-user-info', `--server=localhost:${traefik.httpsPort}`],
        ...[
          `--server-crt=${traefik.certificate.certFile}`,
          `--auth-token=${await argo.adminToken()}`,
          ...flags,
        ],
      ]);
      expect(result).toEqual({ code: 0, stdout: expect.stringContaining('Username: admin'), stderr: '' });
    });
  });

  test('an allow-list guards every rule, native gRPC too, and HSTS is set', async () => {
    expect(await serves({ name: 'admitted', endpoint: 'both', mode: 'insecure' })).toBe(true);
    expect((await get('admitted', '/api/version')).headers['strict-transport-security']).toBe('max-age=600');
    const answers = await Promise.all([
      get('barred', '/api/version'),
      get('barred', '/more'),
      grpcWeb('barred'),
      nativeGrpc('barred'),
    ]);
    expect(answers.map(({ code }) => code)).toEqual([403, 403, 403, 403]);
  });

  test('a rewrite serves a server with --basehref under that path alone', async () => {
    await seesReady('stripped');
    expect((await get('stripped', '/cd/api/version')).body).toContain(VERSION);
    expect((await grpcWeb('stripped', '/cd')).body).toContain(VERSION);
    expect((await get('stripped', '/api/version')).code).toBe(404);
  });

  test.each(['extra-gateway', 'extra-ingress'])(
    '%s serves the webhook, its extra path and no other',
    async (name) => {
      expect(await serves({ name, endpoint: 'webhook', mode: 'insecure' })).toBe(true);
      expect((await get(name, '/api/version')).body).toContain(VERSION);
      expect((await get(name, '/api/v1/settings')).code).toBe(404);
    },
  );

  test("backendService is a Service of the exposure's own that carries the traffic", async () => {
    await cluster.sees(ref('Service', 'insecure', 'copy-backend'), {
      metadata: { annotations: { team: 'platform' } },
      spec: { type: 'NodePort' },
    });
    expect((await get('copy', '/api/version')).code).toBe(200);
    await cluster.api.delete(ref('EndpointSlice', 'insecure', 'copy-backend'));
    await eventually(async () => expect((await get('copy', '/api/version')).code).not.toBe(200), PATIENCE);
  });

  test('with a parentRef that names no listener, plain HTTP is only redirected', async () => {
    const url = `https://${hostOf('redirected')}:${traefik.httpsPort}`;
    await seesReady('redirected');
    await cluster.sees(parents.redirected, { status: { url } });
    expect((await get('redirected', '/api/version')).body).toContain(VERSION);
    expect(await traefik.request(`http://${hostOf('redirected')}/api/version`)).toMatchObject({
      code: 301,
      headers: { location: `${url}/api/version` },
    });
  });

  test("the server's gRPC-Web dispatcher cannot be reached on a webhook host, as it can below a Prefix", async () => {
    for (const name of ['ingress-webhook-insecure', 'gateway-webhook-insecure']) {
      const answers = await Promise.all([grpcWeb(name), grpcWeb(name, '/api/webhook')]);
      expect(answers.map(({ code }) => code)).toEqual([404, 404]);
    }
    expect((await grpcWeb('wide-webhook', '/api/webhook')).headers).toHaveProperty('grpc-status');
  });
});
