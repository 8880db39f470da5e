import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import { evaluate } from '../../src/evaluate/evaluate.ts';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import { servedBy } from '../../src/kinds/all.ts';
import { parseDrop, parseFilter } from '../../src/migrate/choices.ts';
import { readOldIngress } from '../../src/migrate/ingress.ts';
import { migrate } from '../../src/migrate/migrate.ts';
import { formatManifests } from '../../src/migrate/report.ts';
import { nginx, oldIngress, OPEN_LISTENERS, pathTo } from '../fixtures/ingresses.ts';
import {
  argocd,
  exposure,
  gateway,
  ownerReference,
  serverDeployment,
  serverService,
} from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';

const NS = 'argocd';
const EDGE = gateway('infra', 'edge', OPEN_LISTENERS);
const server = (...flags) => [
  serverService(NS),
  serverDeployment(NS, { args: ['argocd-server', ...flags], env: [] }),
];
const [INSECURE, TLS] = [server('--insecure'), server()];
const APPSET = {
  ...ref('Service', NS, 'argocd-applicationset-controller'),
  spec: { ports: [{ name: 'http-webhook', port: 7000 }] },
};

const on = (...names) => names.map((sectionName) => ({ name: 'edge', namespace: 'infra', sectionName }));
const HTTPS = { parentRefs: on('https') };
const REDIRECTED = { ...HTTPS, httpRedirect: { parentRefs: on('http') } };
const PASSED = { ...REDIRECTED, parentRefs: on('tls'), passthrough: true };
const UI = { service: { name: 'argocd-server' }, hosts: ['cd.example.com'], gateway: REDIRECTED };
const CLI = { ...UI, endpoint: 'grpc', hosts: ['grpc.example.com'], gateway: HTTPS };
const OFFICE = {
  type: 'ExtensionRef',
  extensionRef: { group: 'traefik.io', kind: 'Middleware', name: 'office' },
};

function run(
  given,
  { objects = INSECURE, edge = [EDGE], complete = true, drop = [], filter = [], ...choices } = {},
) {
  const ingresses = [given].flat();
  const view = viewOfObjects([...ingresses, ...objects, ...edge], { complete })(NS);
  const decisions = [...drop.flatMap(parseDrop), ...filter.flatMap(parseFilter)];
  const job = {
    ingresses: ingresses.map(readOldIngress),
    namespace: NS,
    choices: {
      gateway: { name: 'edge', namespace: 'infra' },
      listeners: [],
      hosts: [],
      decisions,
      ...choices,
    },
  };
  const migration = migrate(job, view);
  const stops = migration.notes.filter(({ outcome }) => ['blocked', 'unknown'].includes(outcome));
  return { ...migration, view, stops, specs: migration.exposures.map(({ spec }) => spec) };
}

function expectSpecs({ stops, specs }, expected) {
  expect(stops).toEqual([]);
  expect(specs).toEqual(expected);
}

function expectStop({ result, exposures, stops }, outcome, wording) {
  expect(result).toBe(outcome);
  expect(exposures).toEqual([]);
  expect(stops.map(({ subject, text }) => `${subject}: ${text}`)).toEqual([expect.stringContaining(wording)]);
}

const annotated = (annotations, rest = {}) => oldIngress({ annotations, ...rest });
const withPaths = (...paths) => oldIngress({ paths });
const TO_HTTPS = { paths: [pathTo('/', { port: 'https' })] };
const grpcIngress = (rest) => oldIngress({ name: 'cli', host: 'grpc.example.com', ...TO_HTTPS, ...rest });
const ALB_GRPC = {
  'alb.ingress.kubernetes.io/conditions.argocd-server-grpc':
    '[{"field":"http-header","httpHeaderConfig":{"httpHeaderName": "Content-Type", "values":["application/grpc"]}}]\n',
};
const alb = (annotations) =>
  Object.fromEntries(
    Object.entries(annotations).map(([key, value]) => [`alb.ingress.kubernetes.io/${key}`, value]),
  );
const PUBLIC = alb({ scheme: 'internet-facing' });
const serviceWith = (annotations, name = 'argocd-server') => ({
  ...INSECURE[0],
  metadata: { ...INSECURE[0].metadata, name, annotations },
});
const rule = (host, path = '/') => ({ host, http: { paths: [pathTo(path, { port: 80 })] } });
const albIngress = (annotations = {}, path = '/') =>
  annotated(
    { ...PUBLIC, ...ALB_GRPC, ...annotations },
    {
      className: 'alb',
      paths: [pathTo(path, { service: 'argocd-server-grpc', port: 80 }), pathTo(path, { port: 80 })],
    },
  );
const SUBPATH = { paths: [pathTo('/cd(/|$)(.*)', { pathType: 'ImplementationSpecific' })] };

describe("Argo CD's recipes", () => {
  test.each([
    [
      'nginx passthrough',
      annotated(nginx({ 'force-ssl-redirect': 'true', 'ssl-passthrough': 'true' }), {
        ...TO_HTTPS,
        tls: false,
      }),
      { objects: TLS },
      [{ ...UI, gateway: PASSED }],
    ],
    [
      'nginx passthrough with cert-manager',
      annotated(
        {
          'cert-manager.io/cluster-issuer': 'acme',
          ...nginx({ 'ssl-passthrough': 'true', 'backend-protocol': 'HTTPS' }),
        },
        TO_HTTPS,
      ),
      { objects: TLS },
      [{ ...UI, gateway: PASSED }],
    ],
    [
      'nginx with an Ingress for each protocol',
      [
        annotated(nginx({ 'force-ssl-redirect': 'true', 'backend-protocol': 'HTTP' })),
        grpcIngress({ annotations: nginx({ 'backend-protocol': 'GRPC' }) }),
      ],
      {},
      [UI, CLI],
    ],
    [
      'F5 NGINX',
      [
        annotated({ 'nginx.org/redirect-to-https': 'true' }, { className: 'f5' }),
        grpcIngress({ className: 'f5', annotations: { 'nginx.org/grpc-services': 'argocd-server' } }),
      ],
      {},
      [UI, CLI],
    ],
    [
      'a root path',
      withPaths(pathTo('/cd')),
      { objects: server('--insecure', '--rootpath=/cd') },
      [{ ...UI, path: '/cd' }],
    ],
    [
      'a base href with a rewrite',
      annotated(nginx({ 'rewrite-target': '/$2', 'use-regex': 'true' }), SUBPATH),
      { objects: server('--insecure', '--basehref=/cd') },
      [
        {
          ...UI,
          path: '/cd',
          gateway: {
            ...REDIRECTED,
            filters: [
              {
                type: 'URLRewrite',
                urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: '/' } },
              },
            ],
          },
        },
      ],
    ],
    [
      "Contour's gRPC port",
      grpcIngress({ className: 'contour' }),
      {
        objects: [
          ...INSECURE,
          {
            ...INSECURE[0],
            metadata: {
              ...INSECURE[0].metadata,
              annotations: { 'projectcontour.io/upstream-protocol.h2c': 'https,443' },
            },
          },
        ],
      },
      [CLI],
    ],
    [
      "Contour's public callback",
      oldIngress({
        className: 'contour',
        annotations: { 'ingress.kubernetes.io/force-ssl-redirect': 'true' },
        paths: [pathTo('/api/dex/callback')],
      }),
      {},
      [{ ...UI, path: '/api/dex/callback' }],
    ],
    [
      'an ALB to a server with TLS on',
      albIngress({
        'alb.ingress.kubernetes.io/backend-protocol': 'HTTPS',
        'alb.ingress.kubernetes.io/listen-ports': '[{"HTTPS":443}]',
      }),
      { objects: TLS, passthrough: true },
      [{ ...UI, gateway: { parentRefs: on('tls'), passthrough: true } }],
    ],
    [
      "GKE's wildcard path",
      oldIngress({
        className: 'gce',
        annotations: { 'networking.gke.io/v1beta1.FrontendConfig': 'front' },
        paths: [pathTo('/*', { pathType: 'ImplementationSpecific' })],
      }),
      {},
      [UI],
    ],
  ])('%s', (_name, ingresses, options, expected) => expectSpecs(run(ingresses, options), expected));
});

describe("the Helm chart's Ingresses", () => {
  const appset = oldIngress({
    name: 'appset',
    tls: false,
    paths: [pathTo('/api/webhook', { service: APPSET.metadata.name, port: 7000 })],
  });
  test.each([
    [
      'generic, with extra hosts',
      oldIngress({
        spec: { rules: [rule('cd.example.com'), rule('b.example.com'), rule('c.example.com', '/api/badge')] },
      }),
      {},
      [
        { ...UI, hosts: ['cd.example.com', 'b.example.com'] },
        { ...UI, hosts: ['c.example.com'], path: '/api/badge' },
      ],
    ],
    [
      'generic, to a server with TLS on',
      annotated(nginx({ 'backend-protocol': 'HTTPS' }), TO_HTTPS),
      { objects: TLS, backendHostname: 'argocd-server', backendCa: 'ca' },
      [
        {
          ...UI,
          gateway: {
            ...REDIRECTED,
            backendTLS: { hostname: 'argocd-server', caCertificateRefs: [{ name: 'ca' }] },
          },
        },
      ],
    ],
    ['gRPC, with no annotation', grpcIngress({ name: 'argocd-server-grpc' }), {}, [CLI]],
    ['aws', albIngress(), {}, [{ ...UI, grpc: true }]],
    [
      'aws, under a root path',
      albIngress({}, '/cd'),
      { objects: server('--insecure', '--rootpath=/cd') },
      [{ ...UI, path: '/cd' }],
    ],
    [
      'aws, with a redirect as an extra path',
      annotated(
        {
          ...PUBLIC,
          ...alb({
            'actions.to-https':
              '{"Type": "redirect", "RedirectConfig": {"Protocol": "HTTPS", "Port": "443"}}',
          }),
        },
        {
          className: 'alb',
          tls: false,
          paths: [pathTo('/', { service: 'to-https', port: 'use-annotation' }), pathTo('/')],
        },
      ),
      {},
      [UI],
    ],
    [
      'gRPC on an ALB, as HTTP2',
      grpcIngress({
        className: 'alb',
        annotations: { ...PUBLIC, ...alb({ 'backend-protocol-version': 'HTTP2' }) },
      }),
      {},
      [CLI],
    ],
    [
      "gRPC on one of the UI's hosts",
      [
        oldIngress({ spec: { rules: [rule('cd.example.com'), rule('b.example.com')] } }),
        grpcIngress({ name: 'argocd-server-grpc', host: 'cd.example.com' }),
      ],
      {},
      [
        { ...UI, grpc: true },
        { ...UI, hosts: ['b.example.com'] },
      ],
    ],
    [
      'passthrough to a root path',
      annotated(nginx({ 'ssl-passthrough': 'true' }), { paths: [pathTo('/cd')] }),
      { objects: server('--rootpath=/cd') },
      [{ ...UI, gateway: PASSED }],
    ],
    [
      "a certificate on Azure's Application Gateway, which serves no plain HTTP",
      annotated(
        { 'appgw.ingress.kubernetes.io/appgw-ssl-certificate': 'cd' },
        { className: 'agw', tls: false },
      ),
      {},
      [UI],
    ],
    [
      "Cilium's passthrough",
      annotated({ 'ingress.cilium.io/tls-passthrough': 'enabled' }, { className: 'cilium' }),
      { objects: TLS },
      [{ ...UI, gateway: PASSED }],
    ],
    [
      "a Service with another controller's setting for gRPC",
      oldIngress(TO_HTTPS),
      { objects: [...INSECURE, serviceWith({ 'projectcontour.io/upstream-protocol.h2c': '443' })] },
      [UI],
    ],
    [
      'gke',
      oldIngress({
        tls: false,
        spec: { ingressClassName: undefined },
        annotations: { 'kubernetes.io/ingress.class': 'gce', 'networking.gke.io/managed-certificates': 'cd' },
      }),
      {},
      [UI],
    ],
    [
      "the ApplicationSet's webhook on the server's host",
      [oldIngress(), appset],
      { objects: [...INSECURE, APPSET] },
      [UI, { ...UI, service: { name: APPSET.metadata.name }, endpoint: 'applicationSetWebhook' }],
    ],
  ])('%s', (_name, ingresses, options, expected) => expectSpecs(run(ingresses, options), expected));

  test("passthrough would cut the ApplicationSet's webhook off the server's host", () => {
    const migration = run([oldIngress(), appset], { objects: [...TLS, APPSET], passthrough: true });
    expectStop(migration, 'blocked', 'cd.example.com: passthrough sends all of this host');
  });

  test('aws, to a server with TLS on, names the flag that gives up native gRPC', () => {
    const options = { objects: TLS, backendHostname: 'argocd-server', backendCa: 'ca' };
    const drop = ['conditions.argocd-server-grpc'];
    expectStop(run(albIngress(), options), 'blocked', `--drop ${drop[0]}`);
    expect(run(albIngress(), { ...options, drop }).specs).toEqual([
      expect.not.objectContaining({ grpc: true }),
    ]);
  });
});

describe('an ArgoCD', () => {
  const parent = argocd(NS, { server: { insecure: true } });
  const owned = { ownerReferences: [ownerReference(parent)] };
  const ui = { ...UI, service: undefined, argocd: 'argocd' };

  test('is named in place of its Service', () => {
    expectSpecs(run(oldIngress(owned), { objects: [parent, serverService(NS)] }), [ui]);
  });

  test('with gRPC on the host of its UI gets one exposure', () => {
    const cli = grpcIngress({
      ...owned,
      host: 'cd.example.com',
      annotations: nginx({ 'backend-protocol': 'GRPC' }),
    });
    expectSpecs(run([oldIngress(owned), cli], { objects: [parent, serverService(NS)] }), [
      { ...ui, grpc: true },
    ]);
  });

  test('whose mode is in a Secret gives way to its Service, which can state the mode', () => {
    const env = [{ name: 'ARGOCD_SERVER_INSECURE', valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } }];
    const objects = [argocd(NS, { server: { env } }), serverService(NS)];
    const service = { name: 'argocd-server', tls: false };
    expectSpecs(run(oldIngress(owned), { objects, serverMode: 'insecure' }), [{ ...UI, service }]);
  });

  test("gives way to its Service, where the Ingress leads to a sidecar's port", () => {
    const service = serverService(NS);
    service.spec.ports.push({ name: 'proxy', port: 4180 });
    const ingress = oldIngress({ ...owned, paths: [pathTo('/', { port: 'proxy' })] });
    expectSpecs(run(ingress, { objects: [parent, service, INSECURE[1]] }), [
      { ...UI, service: { name: 'argocd-server', port: 4180 } },
    ]);
  });

  test('that cannot be seen is asked about', () => {
    const offline = { objects: [], complete: false };
    expectStop(run(oldIngress(owned), offline), 'unknown', '--server-mode');
    expectSpecs(run(oldIngress(owned), { ...offline, serverMode: 'insecure' }), [{ ...ui, path: '/' }]);
  });
});

describe('a restriction', () => {
  test.each([
    ...Object.entries(
      nginx({
        'whitelist-source-range': '10.0.0.0/8',
        'allowlist-source-range': '10.0.0.0/8',
        'denylist-source-range': '0.0.0.0/0',
        'auth-url': 'https://auth.example.com',
        'auth-type': 'basic',
        'auth-tls-secret': 'argocd/clients',
        'auth-tls-verify-client': 'on',
        'configuration-snippet': 'deny all;',
        'server-snippet': 'deny all;',
        'enable-modsecurity': 'true',
        'limit-rps': '17',
        'permanent-redirect': 'https://elsewhere.example.com',
        canary: 'true',
        'not-invented-yet': 'hunter2',
      }),
    ),
    ['alb.ingress.kubernetes.io/scheme', 'internal'],
    ['alb.ingress.kubernetes.io/group.name', 'shared'],
    ['haproxy-ingress.github.io/allowlist-source-range', '0.0.0.0/0,!10.0.0.0/8'],
    ['kubernetes.io/ingress.class', 'gce-internal'],
    [
      'alb.ingress.kubernetes.io/actions.away',
      '{"type":"redirect","redirectConfig":{"protocol":"HTTPS","host":"x"}}',
    ],
    ['alb.ingress.kubernetes.io/inbound-cidrs', '10.0.0.0/8'],
    ['alb.ingress.kubernetes.io/conditions.argocd-server', '[{"field":"http-header"}]'],
    ['traefik.ingress.kubernetes.io/router.middlewares', 'argocd-office@kubernetescrd'],
    ['traefik.ingress.kubernetes.io/router.entrypoints', 'intranet'],
    ['haproxy.org/allow-list', '10.0.0.0/8'],
    ['konghq.com/plugins', 'office-only'],
    ['example.com/require-auth', 'staff'],
  ])('%s blocks until it is replaced or dropped', (key, value) => {
    const ingress = annotated({ [key]: value });
    const first = run(ingress);
    expectStop(first, 'blocked', `${key}: `);
    expect(JSON.stringify(first.notes)).not.toContain(`"${value}"`);
    expectSpecs(run(ingress, { drop: [key] }), [UI]);
    const filter = [`${key.split('/')[1]}=Middleware.traefik.io/office`];
    expectSpecs(run(ingress, { filter }), [{ ...UI, gateway: { ...REDIRECTED, filters: [OFFICE] } }]);
  });

  test('that keeps nobody out does not block', () => {
    expectSpecs(run(annotated(nginx({ 'whitelist-source-range': '0.0.0.0/0', canary: 'false' }))), [UI]);
  });

  test('is suspected in any prefixed annotation, if the controller is unknown', () => {
    const annotations = { 'example.com/mode': 'x' };
    expectSpecs(run(annotated(annotations)), [UI]);
    expectStop(run(annotated(annotations, { className: 'homemade' })), 'blocked', 'example.com/mode');
  });

  test('on one Ingress holds back the exposures of all', () => {
    const cli = grpcIngress({ annotations: nginx({ 'backend-protocol': 'GRPC', 'auth-url': 'x' }) });
    expectStop(run([oldIngress(), cli]), 'blocked', 'auth-url');
  });

  test('with two values needs two filters', () => {
    const both = [
      annotated(nginx({ 'whitelist-source-range': '10.0.0.0/8' })),
      annotated(nginx({ 'whitelist-source-range': '192.0.2.0/24' }), { name: 'b', host: 'b.example.com' }),
    ];
    const filter = ['whitelist-source-range=Middleware.traefik.io/office'];
    expectStop(run(both, { filter }), 'blocked', '--filter b:whitelist-source-range=');
    const { specs } = run(both, {
      filter: [...filter, 'b:whitelist-source-range=Middleware.traefik.io/lab'],
    });
    expect(specs.map(({ gateway }) => gateway.filters.map((it) => it.extensionRef.name))).toEqual([
      ['office'],
      ['lab'],
    ]);
  });

  test('is not lost in passthrough, which takes no filter', () => {
    const ingress = annotated(nginx({ 'auth-url': 'x' }));
    const options = { objects: TLS, passthrough: true, filter: ['auth-url=Middleware.traefik.io/office'] };
    expectStop(run(ingress, options), 'blocked', 'nor filters');
  });

  test.each([
    ['on the Service, for GKE', serviceWith({ 'cloud.google.com/backend-config': '{}' }), 'backend-config'],
    ['on the Service, for an ALB', serviceWith(alb({ 'auth-type': 'oidc' })), 'auth-type'],
    ['on the Service, for HAProxy', serviceWith({ 'haproxy-ingress.github.io/auth-url': 'x' }), 'auth-url'],
    ['on the Service, as a firewall', serviceWith({ 'haproxy-ingress.github.io/waf': 'modsecurity' }), 'waf'],
    ['on the Service, as an ACL', serviceWith({ 'haproxy.org/route-acl': 'src 10.0.0.0/8' }), 'route-acl'],
    ['on the Service, as a path', serviceWith({ 'konghq.com/path': '/api/badge' }), 'path'],
    ['on the Service, for Kong', serviceWith({ 'konghq.com/plugins': 'login' }), 'plugins'],
    [
      'on a path for every host',
      oldIngress({ name: 'b', host: '', paths: [pathTo('/terminal')] }),
      '/terminal',
    ],
    [
      'on a path of another Ingress',
      annotated(nginx({ 'auth-url': 'x' }), { name: 'b', paths: [pathTo('/api/v1/session')] }),
      'cd.example.com/api/v1/session',
    ],
    [
      'on the whole host, in another Ingress',
      annotated(nginx({ 'server-snippet': 'x' }), {
        name: 'b',
        spec: { rules: [{ host: 'cd.example.com' }] },
      }),
      'server-snippet',
    ],
  ])('%s blocks', (_name, object, name) => {
    const objects = [...INSECURE, object];
    expectStop(run(oldIngress(), { objects }), 'blocked', `--drop ${name}`);
    expectSpecs(run(oldIngress(), { objects, drop: [name] }), [UI]);
  });

  test.each(['alb', 'not-seen', undefined])(
    'by default blocks: an ALB of the class %s is internal',
    (ingressClassName) => {
      const ingress = annotated(alb({ 'target-type': 'ip' }), { spec: { ingressClassName } });
      expectStop(run(ingress), 'blocked', '--drop scheme');
      expectSpecs(run(ingress, { drop: ['scheme'] }), [UI]);
    },
  );

  test("on an ALB's second Service blocks, and so does a second Service that is not Argo CD's", () => {
    const beside = (service) => run(albIngress(), { objects: [...INSECURE, service] });
    expectStop(
      beside(serviceWith(alb({ 'auth-type': 'oidc' }), 'argocd-server-grpc')),
      'blocked',
      '--drop auth-type',
    );
    expectStop(
      beside({ ...ref('Service', NS, 'argocd-server-grpc'), spec: { selector: { app: 'proxy' } } }),
      'blocked',
      '--drop cd.example.com/',
    );
  });

  test.each(['', '*.example.com'])('under the host %j blocks the host that is named for it', (host) => {
    const denied = pathTo('/terminal', { service: 'deny' });
    const options = { hosts: ['cd.example.com'] };
    expectStop(run(oldIngress({ host, paths: [pathTo('/'), denied] }), options), 'blocked', '/terminal');
    const objects = [...INSECURE, oldIngress({ name: 'b', host, paths: [denied] })];
    expectStop(run(oldIngress({ host }), { ...options, objects }), 'blocked', '/terminal of Ingress b');
  });

  test('is not suspected in a catch-all that the host already wins over', () => {
    const catchAll = annotated(nginx({ 'server-snippet': 'x' }), {
      name: 'b',
      host: '',
      paths: [pathTo('/', { service: 'shop' })],
    });
    expectSpecs(run(oldIngress(), { objects: [...INSECURE, catchAll] }), [UI]);
  });

  test('on the whole host blocks, even if the Ingress has the same annotation turned off', () => {
    const other = annotated(nginx({ 'server-snippet': 'x' }), {
      name: 'b',
      spec: { rules: [{ host: 'cd.example.com' }] },
    });
    const ingress = annotated(nginx({ 'server-snippet': '' }));
    expectStop(run(ingress, { objects: [...INSECURE, other] }), 'blocked', 'on Ingress b');
  });

  test('on a pattern that is left out says that another exposure would take its requests', () => {
    const paths = [pathTo('/api/v1/(session|account)', { pathType: 'ImplementationSpecific' })];
    const { stops } = run([oldIngress(), oldIngress({ name: 'b', paths })]);
    expect(stops.map(({ text }) => text)).toContainEqual(expect.stringContaining('would take its requests'));
  });

  test('by class blocks', () => {
    expectStop(run([oldIngress(), grpcIngress({ className: 'internal' })]), 'blocked', 'nginx, internal');
  });

  test("in a sidecar's port is kept", () => {
    const [service, deployment] = INSECURE;
    const ports = [...service.spec.ports, { name: 'proxy', port: 4180 }];
    const objects = [{ ...service, spec: { ...service.spec, ports } }, deployment];
    const ingress = withPaths(pathTo('/', { port: 'proxy' }));
    expectSpecs(run(ingress, { objects }), [{ ...UI, service: { name: 'argocd-server', port: 4180 } }]);
    expectStop(
      run(ingress, { objects: [], complete: false, serverMode: 'insecure' }),
      'unknown',
      'port proxy',
    );
  });

  test('that is misspelled in --drop is reported', () => {
    expectStop(run(oldIngress(), { drop: ['auth-uri'] }), 'unknown', '--drop auth-uri');
  });
});

test.each([
  ['cilium.io/ingress-controller', '/api', 'blocked'],
  ['istio.io/ingress-controller', '/', 'blocked'],
  ['istio.io/ingress-controller', '/*', 'done'],
  ['azure/application-gateway', '/api', 'blocked'],
  ['azure/application-gateway', '/', 'done'],
  ['ingress-controllers.konghq.com/kong', '/', 'done'],
])('on %s, the ImplementationSpecific path %s is %s', (controller, path, result) => {
  const ingressClass = {
    ...ref('IngressClass', undefined, 'edge', 'networking.k8s.io/v1'),
    spec: { controller },
  };
  const paths = [pathTo(path, { pathType: 'ImplementationSpecific' })];
  const migration = run(oldIngress({ className: 'edge', paths }), { objects: [...INSECURE, ingressClass] });
  if (result === 'done') expectSpecs(migration, [UI]);
  else expectStop(migration, result, '--drop pathType');
});

describe('paths', () => {
  const exact = (path) => pathTo(path, { pathType: 'Exact' });
  const pattern = (path) => pathTo(path, { pathType: 'ImplementationSpecific' });
  const HOOK = { ...UI, endpoint: 'webhook' };

  test.each([
    [[pathTo('/api/webhook')], [HOOK]],
    [[pathTo('/api/dex/callback'), exact('/api/webhook')], [{ ...HOOK, extraPaths: ['/api/dex/callback'] }]],
    [
      [pathTo('/api/webhook'), pathTo('/api/v1')],
      [{ ...UI, path: '/api/v1' }, HOOK],
    ],
    [[exact('/api/webhook'), pathTo('/')], [UI]],
  ])('case %# keeps to those of the Ingress', (paths, expected) =>
    expectSpecs(run(withPaths(...paths)), expected),
  );

  test.each([
    ['a pattern', withPaths(pattern('/(api|auth)/.*')), "--drop 'cd.example.com/(api|auth)/.*'"],
    ['an exact root', withPaths(exact('/')), '--drop pathType'],
    [
      "an ALB's root with no wildcard",
      annotated(PUBLIC, { className: 'alb', paths: [pattern('/')] }),
      '--drop pathType',
    ],
    [
      'the same on a class that is not seen',
      annotated(PUBLIC, { className: 'lb', paths: [pattern('/')] }),
      '--drop pathType',
    ],
    ['a port that the Service lacks', withPaths(pathTo('/', { port: 81 })), 'it has no port 81'],
    [
      'a path sent elsewhere',
      withPaths(pathTo('/'), pathTo('/terminal', { service: 'deny' })),
      '--drop cd.example.com/terminal',
    ],
    [
      'a rewrite of everything to one URL',
      annotated(nginx({ 'rewrite-target': '/api/webhook' })),
      '--drop rewrite-target',
    ],
    ['a path where the server is not', withPaths(pathTo('/cd')), 'is not where the server answers'],
  ])('%s blocks', (_name, ingress, wording) => expectStop(run(ingress), 'blocked', wording));

  test('more than the limit are refused', () => {
    const paths = Array.from({ length: 501 }, (_, index) => pathTo(`/api/${index}`));
    expectStop(run(withPaths(...paths)), 'unknown', 'more than 500');
  });

  test('no exposure serves a URL that its Ingress did not', () => {
    const PATHS = ['/', '/api', '/api/webhook', '/api/badge', '/api/v1', '/api/dex/callback', '/auth'];
    const urls = PATHS.flatMap((path) => [path, `${path.replace(/\/$/, '')}/x`]);
    const matches = (url, path, isExact) =>
      url === path || (!isExact && url.startsWith(path.replace(/\/?$/, '/')));
    const entries = fc.array(fc.tuple(fc.constantFrom(...PATHS), fc.boolean()), {
      minLength: 1,
      maxLength: 4,
    });
    let printed = 0;
    fc.assert(
      fc.property(entries, (asked) => {
        const { exposures, view } = run(
          withPaths(...asked.map(([path, isExact]) => (isExact ? exact : pathTo)(path))),
        );
        const served = exposures.flatMap((it) =>
          evaluate(it, view).intents[0].children.flatMap(({ object }) => servedBy(object)),
        );
        const opened = urls.filter((url) =>
          served.some(({ path, isExact }) => matches(url, path || '/', isExact)),
        );
        expect(opened.filter((url) => !asked.some(([path, isExact]) => matches(url, path, isExact)))).toEqual(
          [],
        );
        if (exposures.length === 0) return;
        printed++;
        expect(opened).toEqual(expect.arrayContaining(asked.map(([path]) => path)));
      }),
      { seed: 1, numRuns: 200 },
    );
    expect(printed).toBeGreaterThan(50);
  });

  test.each(['', '*.example.com'])('the host %j is asked for', (host) => {
    expectStop(run(oldIngress({ host })), 'unknown', '--host');
    expectSpecs(run(oldIngress({ host }), { hosts: ['cd.example.com'] }), [UI]);
  });
});

describe('listeners', () => {
  const [http, https] = OPEN_LISTENERS;
  const edge = (...listeners) => ({ edge: [gateway('infra', 'edge', listeners)] });
  const selecting = {
    ...https,
    allowedRoutes: {
      namespaces: {
        from: 'Selector',
        selector: { matchExpressions: [{ key: 'edge', operator: 'In', values: ['yes'] }] },
      },
    },
  };
  const namespace = (edge) => ({ ...ref('Namespace'), metadata: { name: NS, labels: { edge } } });

  test.each([
    [
      'the most specific host wins',
      oldIngress(),
      edge(
        https,
        { ...https, name: 'own', hostname: '*.example.com' },
        { ...https, name: 'other', hostname: 'x.example.com' },
      ),
      { parentRefs: on('own') },
    ],
    ['443 wins', oldIngress(), edge({ ...https, name: 'alt', port: 9443 }, https), HTTPS],
    [
      'a selector admits',
      oldIngress(),
      { ...edge(selecting), objects: [...INSECURE, namespace('yes')] },
      HTTPS,
    ],
    [
      'an Ingress with no TLS keeps plain HTTP',
      oldIngress({ tls: false }),
      {},
      { parentRefs: on('https', 'http') },
    ],
    ['unless HTTPS alone is named', oldIngress({ tls: false }), { listeners: ['https'] }, REDIRECTED],
    [
      'ssl-redirect off keeps it too',
      annotated(nginx({ 'ssl-redirect': 'false' })),
      {},
      { parentRefs: on('https', 'http') },
    ],
    ['force-ssl-redirect off does not', annotated(nginx({ 'force-ssl-redirect': 'false' })), {}, REDIRECTED],
    [
      'an unseen Gateway takes names',
      oldIngress(),
      { edge: [], complete: false, listeners: ['https'], redirectListener: 'http' },
      REDIRECTED,
    ],
  ])('%s', (_name, ingress, options, gateway) => expectSpecs(run(ingress, options), [{ ...UI, gateway }]));

  test('hosts on different listeners share an exposure', () => {
    const ingress = oldIngress({ spec: { rules: [rule('cd.example.com'), rule('b.example.com')] } });
    expectSpecs(run(ingress, edge(http, https, { ...https, name: 'b', hostname: 'b.example.com' })), [
      {
        ...UI,
        hosts: ['cd.example.com', 'b.example.com'],
        gateway: { ...REDIRECTED, parentRefs: on('https', 'b') },
      },
    ]);
  });

  test.each([
    ['only plain HTTP', edge(http), 'blocked', 'no HTTPS listener'],
    [
      'routes from its own namespace only',
      edge({ ...https, allowedRoutes: undefined }),
      'blocked',
      'from namespace argocd',
    ],
    [
      'a selector that does not admit',
      { ...edge(selecting), objects: [...INSECURE, namespace('no')] },
      'blocked',
      'allowedRoutes',
    ],
    [
      'two unusual ports',
      edge({ ...https, port: 1443 }, { ...https, name: 'b', port: 2443 }),
      'unknown',
      'choose with --listener',
    ],
    ['no such listener', { listeners: ['htps'] }, 'unknown', 'only http, https, tls'],
    ['no such Gateway', { edge: [] }, 'unknown', 'does not exist'],
    ['an unseen Gateway', { edge: [], complete: false }, 'unknown', '--listener'],
    ['a server with TLS on', { objects: TLS }, 'unknown', '--backend-ca'],
    ['a wrong --server-mode', { serverMode: 'tls' }, 'blocked', 'TLS off'],
    ['passthrough to an insecure server', { passthrough: true }, 'blocked', 'cannot end TLS'],
  ])('%s stops it', (_name, options, outcome, wording) =>
    expectStop(run(oldIngress(), options), outcome, wording),
  );
});

describe('names', () => {
  const nameBeside = (...objects) =>
    run(oldIngress(), { objects: [...INSECURE, ...objects] }).exposures[0]?.metadata.name;
  const NAME = 'argocd-server-gateway';

  test.each([
    ['nothing', [], NAME],
    ['another exposure', [exposure(NS, { ...UI, hosts: ['b.example.com'] }, NAME)], `${NAME}-2`],
    ["a child's namesake", [ref('HTTPRoute', NS, `${NAME}-redirect`)], `${NAME}-2`],
    ['the result of an earlier run', [exposure(NS, UI, NAME)], NAME],
  ])('beside %s', (_name, objects, expected) => expect(nameBeside(...objects)).toBe(expected));

  test('a route that has the host already blocks', () => {
    const route = { ...ref('HTTPRoute', NS, 'mine'), spec: { ...HTTPS, hostnames: UI.hosts, rules: [{}] } };
    expectStop(
      run(oldIngress(), { objects: [...INSECURE, route] }),
      'blocked',
      'HTTPRoute mine has cd.example.com/',
    );
  });
});

describe('the notes', () => {
  test('have every annotation once, and an idle limit is no timeout', () => {
    const annotations = {
      ...nginx({
        'proxy-read-timeout': '300',
        'force-ssl-redirect': 'true',
        'backend-protocol': 'HTTP',
        affinity: 'cookie',
      }),
      'external-dns.alpha.kubernetes.io/hostname': 'cd.example.com',
    };
    const migration = run(annotated(annotations));
    expectSpecs(migration, [UI]);
    const outcomesOf = (key) =>
      migration.notes.filter(({ subject }) => subject === key).map(({ outcome }) => outcome);
    expect(Object.keys(annotations).map(outcomesOf)).toEqual([
      ['leftToYou'],
      ['carried'],
      ['notNeeded'],
      ['notNeeded'],
      ['leftToYou'],
    ]);
  });

  test.each([
    [
      'a listener on another port',
      annotated(nginx({ 'ssl-passthrough': 'true' })),
      { objects: TLS },
      'is on port 8443',
    ],
    ['a new certificate', oldIngress(), { objects: TLS, passthrough: true }, "the server's own certificate"],
    ['gRPC that is told by a name', grpcIngress({ name: 'argocd-server-grpc' }), {}, '--grpc-web'],
    ['a --host that no rule covers', oldIngress(), { hosts: ['b.example.com'] }, 'it is not served'],
  ])('tell of %s', (_name, ingress, options, wording) => {
    expect(formatManifests(run(ingress, options))).toContain(wording);
  });

  test("tell of ingress-nginx's HSTS on its own class alone", () => {
    const subjects = (className) =>
      run(annotated({ 'ingress.kubernetes.io/force-ssl-redirect': 'true' }, { className })).notes.map(
        ({ subject }) => subject,
      );
    expect(subjects('nginx')).toContain('HSTS');
    expect(subjects('contour')).not.toContain('HSTS');
  });

  test.each(['\n', '\r', '\u2028', '\u0085'])('stay comments when a key holds %j', (lineBreak) => {
    const migration = run(annotated({ [`a${lineBreak}kind: Secret`]: 'x' }));
    const text = formatManifests(migration);
    expect(text).toMatch(/^[ -~\n]*$/);
    expect(loadAll(text)).toEqual(migration.exposures);
  });
});
