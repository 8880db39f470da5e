import { describe, expect, test } from '@jest/globals';
import { evaluate } from '../../src/evaluate/evaluate.ts';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import {
  argocd,
  cmdParams,
  exposure,
  gateway,
  ingressClass,
  serverDeployment,
  serverIngress,
  serverService,
} from '../fixtures/objects.ts';

const withArgs = (name, ...extraCommandArgs) =>
  argocd('ns', { server: { insecure: true, extraCommandArgs } }, name);
const INSTANCES = [
  withArgs('plain'),
  argocd('ns', {}, 'secure'),
  withArgs('rooted', '--rootpath=/cd'),
  withArgs('based', '--basehref', '/cd/'),
];
const SERVICES = INSTANCES.map(({ metadata }) => serverService('ns', `${metadata.name}-server`));
const CLUSTER = [...INSTANCES, ...SERVICES, serverService('ns'), ingressClass('edge'), gateway('ns')];

const intentsOf = (parent, objects = CLUSTER, complete = true) =>
  evaluate(parent, viewOfObjects(objects, { complete })('ns'));
const intentOf = (spec, ...rest) => intentsOf(exposure('ns', spec), ...rest).intents[0];
const specsOf = (intent) =>
  Object.fromEntries(
    intent.children.map(({ object }) => [`${object.kind} ${object.metadata.name}`, object.spec]),
  );
/** Advice is in brackets, since it leaves `Ready` alone. */
const reasons = (problems) => problems.map(({ reason, isAdvisory }) => (isAdvisory ? `(${reason})` : reason));

const parentRefs = [{ name: 'edge', sectionName: 'https' }];
const httpRedirect = { parentRefs: [{ name: 'edge', sectionName: 'http' }] };
const backendTLS = { hostname: 'cd', wellKnownCACertificates: 'System' };
const rewrite = (replacePrefixMatch) => ({
  type: 'URLRewrite',
  urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch } },
});
const middleware = {
  type: 'ExtensionRef',
  extensionRef: { group: 'traefik.io', kind: 'Middleware', name: 'office' },
};

test.each([
  [{ argocd: 'secure', gateway: { parentRefs } }, 'RedirectLoop'],
  [{ argocd: 'secure', endpoint: 'webhook', gateway: { parentRefs } }, 'RedirectLoop'],
  [{ argocd: 'secure', endpoint: 'applicationSetWebhook', gateway: { parentRefs } }, undefined],
  [{ argocd: 'plain', gateway: { parentRefs, passthrough: true } }, 'ProtocolMismatch'],
  [
    { argocd: 'plain', gateway: { parentRefs, httpRedirect: { parentRefs: [{ name: 'edge' }] } } },
    'RedirectLoop',
  ],
  [{ argocd: 'plain', gateway: { parentRefs, httpRedirect: { parentRefs } } }, 'RedirectLoop'],
  [{ argocd: 'plain', gateway: { ...httpRedirect, httpRedirect } }, 'InvalidSpec'],
  [
    { argocd: 'plain', gateway: { parentRefs, timeouts: { request: '1m', backendRequest: '1m1ms' } } },
    'InvalidSpec',
  ],
  [
    { argocd: 'plain', gateway: { parentRefs, timeouts: { request: '0s', backendRequest: '1h' } } },
    undefined,
  ],
  [{ argocd: 'secure', route: { termination: 'edge' } }, 'RedirectLoop'],
  [{ argocd: 'plain', route: { termination: 'reencrypt' } }, 'ProtocolMismatch'],
  [{ argocd: 'plain', hosts: ['*.example.com'], route: {} }, 'InvalidSpec'],
  [{ argocd: 'plain', extraPaths: ['/api/dex/callback'], route: {} }, 'InvalidSpec'],
  [{ argocd: 'absent', route: {} }, 'ArgoCDNotFound'],
  [{ argocd: 'rooted', grpc: true, gateway: { parentRefs } }, 'NotSupported'],
  [{ argocd: 'secure', grpc: true, gateway: { parentRefs, backendTLS } }, 'NotSupported'],
  [{ argocd: 'secure', grpc: true, gateway: { parentRefs, passthrough: true } }, undefined],
  [{ argocd: 'plain', grpc: true, ingress: { className: 'edge' } }, 'NotSupported'],
  [
    { argocd: 'plain', endpoint: 'webhook', backendService: { type: 'LoadBalancer' }, ingress: {} },
    'WebhookTooWide',
  ],
  [{ argocd: 'plain', endpoint: 'webhook', gateway: { parentRefs, filters: [rewrite('/')] } }, 'InvalidSpec'],
  [{ argocd: 'plain', gateway: { parentRefs, filters: [{ type: 'ExtensionRef' }] } }, 'InvalidSpec'],
])('the exposure %j is refused with %s', (spec, reason) => {
  expect(intentOf(spec).problem?.reason).toBe(reason);
});

test.each([
  [{ argocd: 'plain', gateway: { parentRefs } }, []],
  [{ argocd: 'plain', gateway: { parentRefs: [{ name: 'egde' }] } }, ['GatewayNotFound']],
  [
    { argocd: 'plain', gateway: { parentRefs: [{ name: 'edge', sectionName: 'htps' }] } },
    ['ListenerNotFound'],
  ],
  [{ argocd: 'plain', gateway: { parentRefs: [{ name: 'extra', kind: 'ListenerSet' }] } }, []],
  [{ argocd: 'plain', endpoint: 'grpc', path: '/cd', ingress: { className: 'edge' } }, ['NotSupported']],
  [{ argocd: 'plain', path: '/cd', gateway: { parentRefs } }, ['RootPathMismatch']],
  [{ argocd: 'plain', path: '/api/dex/callback', gateway: { parentRefs } }, []],
  [{ argocd: 'plain', path: '/cd', gateway: { parentRefs, filters: [rewrite('/')] } }, ['RootPathMismatch']],
  [{ argocd: 'plain', path: '/cd', gateway: { parentRefs, filters: [middleware] } }, ['RootPathMismatch']],
  [{ argocd: 'rooted', gateway: { parentRefs } }, []],
  [{ argocd: 'rooted', gateway: { parentRefs, filters: [middleware] } }, []],
  [{ argocd: 'rooted', gateway: { parentRefs, filters: [rewrite('/')] } }, ['RootPathMismatch']],
  [{ argocd: 'rooted', path: '/', gateway: { parentRefs } }, ['(RootPathMismatch)']],
  [
    { argocd: 'rooted', endpoint: 'webhook', path: '/api/webhook', gateway: { parentRefs } },
    ['RootPathMismatch'],
  ],
  [{ argocd: 'based', path: '/cd', gateway: { parentRefs } }, ['RootPathMismatch']],
  [{ argocd: 'based', path: '/cd', gateway: { parentRefs, filters: [rewrite('/')] } }, []],
  [{ argocd: 'based', path: '/cd', gateway: { parentRefs, filters: [middleware] } }, []],
  [{ argocd: 'based', gateway: { parentRefs } }, ['(RootPathMismatch)']],
])('the exposure %j has the problems %j', (spec, expected) => {
  expect(reasons(intentOf(spec).problems)).toEqual(expected);
});

describe('hosts on listeners of their own', () => {
  const hosts = ['a.example.com', 'b.example.com', 'c.example.com'];
  const listeners = [
    { name: 'http', port: 80, protocol: 'HTTP' },
    { name: 'a', port: 443, protocol: 'HTTPS', hostname: hosts[0] },
    { name: 'b', port: 8443, protocol: 'HTTPS', hostname: hosts[1] },
  ];
  const cluster = [...CLUSTER, gateway('ns', 'split', listeners)];
  const refs = (...names) => names.map((sectionName) => ({ name: 'split', sectionName }));

  test('each is redirected to its own port', () => {
    const carrier = { parentRefs: refs('a', 'b'), httpRedirect: { parentRefs: refs('http') } };
    const specs = specsOf(intentOf({ argocd: 'plain', hosts: hosts.slice(0, 2), gateway: carrier }, cluster));
    const to = (host, port) => ({ hostnames: [host], rules: [{ filters: [{ requestRedirect: { port } }] }] });
    expect(specs).toMatchObject({
      'HTTPRoute public-redirect': to(hosts[0], undefined),
      'HTTPRoute public-redirect-8443': to(hosts[1], 8443),
    });
  });

  test.each([
    [refs('a', 'b'), ['ListenerNotFound']],
    [refs('a', 'http'), []],
    [[...refs('a'), { name: 'extra', kind: 'ListenerSet' }], []],
  ])('through %j, they have the problems %j', (parentRefs, expected) => {
    const { problems } = intentOf({ argocd: 'plain', hosts, gateway: { parentRefs } }, cluster);
    expect(reasons(problems)).toEqual(expected);
  });

  const allowedRoutes = { namespaces: { from: 'All' } };
  test.each([
    ['takes it', {}, {}, []],
    ['is for TCP', { protocol: 'TCP' }, {}, ['spec.gateway.parentRefs']],
    ['is kept for its own namespace', { allowedRoutes: undefined }, {}, ['spec.gateway.parentRefs']],
    ['has no HTTP listener beside it', {}, { hostname: hosts[0] }, ['spec.gateway.httpRedirect.parentRefs']],
  ])('a second host whose listener %s', (_name, second, plain, expected) => {
    const shared = gateway('infra', 'shared', [
      { name: 'http', port: 80, protocol: 'HTTP', allowedRoutes, ...plain },
      { name: 'a', port: 443, protocol: 'HTTPS', allowedRoutes, hostname: hosts[0] },
      { name: 'rest', port: 8443, protocol: 'HTTPS', allowedRoutes, ...second },
    ]);
    const on = (sectionName) => ({ name: 'shared', namespace: 'infra', sectionName });
    const carrier = { parentRefs: [on('a'), on('rest')], httpRedirect: { parentRefs: [on('http')] } };
    const spec = { argocd: 'plain', hosts: hosts.slice(0, 2), gateway: carrier };
    expect(intentOf(spec, [...CLUSTER, shared]).problems.map(({ message }) => message)).toEqual(
      expected.map((field) => expect.stringMatching(`no listener of ${field} .* covers ${hosts[1]}`)),
    );
  });
});

const fine = (ingress = {}, server = {}) =>
  serverIngress(
    { ingressClassName: 'edge', ...ingress },
    { insecure: true, host: 'cd.example.com', ...server },
  );
const PROTOCOL = 'nginx.ingress.kubernetes.io/backend-protocol';
const INSECURE = 'ARGOCD_SERVER_INSECURE';
const fromSecret = (name) => ({ name, valueFrom: { secretKeyRef: { name: 'settings', key: 'key' } } });

test.each([
  [fine(), []],
  [fine({}, { insecure: false }), ['RedirectLoop']],
  [fine({}, { extraCommandArgs: ['--insecure=false'] }), ['RedirectLoop']],
  [fine({}, { insecure: false, extraCommandArgs: ['--insecure'] }), []],
  [fine({}, { insecure: false, env: [{ name: INSECURE, value: 'True' }] }), []],
  [fine({}, { insecure: false, env: [{ name: INSECURE, value: '1' }] }), ['RedirectLoop']],
  [fine({}, { insecure: false, env: [fromSecret(INSECURE)] }), []],
  [fine({ annotations: { [PROTOCOL]: 'HTTPS' } }, { insecure: false }), []],
  [fine({ annotations: { [PROTOCOL]: 'HTTPS' } }), ['ProtocolMismatch']],
  [fine({ ingressClassName: 'absent' }), ['IngressClassNotFound']],
  [fine({ ingressClassName: undefined }), ['(IngressClassNotFound)']],
  [fine({ ingressClassName: undefined, annotations: { 'kubernetes.io/ingress.class': 'other' } }), []],
  [fine({ tls: [{ hosts: ['other.example.com'] }] }), ['(TLSHostMissing)']],
  [fine({ tls: [{ hosts: ['*.example.com'] }] }), []],
  [fine({ annotations: { 'cert-manager.io/cluster-issuer': 'acme' } }), ['(SharedSecret)']],
  [fine({ path: '/cd' }), ['RootPathMismatch']],
  [fine({}, { extraCommandArgs: ['--rootpath=/cd'] }), ['(RootPathMismatch)']],
  [fine({ path: '/cd/*' }, { extraCommandArgs: ['--rootpath', 'cd/'] }), []],
  [fine({ path: '/cd' }, { env: [{ name: 'ARGOCD_SERVER_ROOTPATH', value: '/cd' }] }), []],
  [fine({}, { route: { enabled: true } }), ['(RouteNotServed)']],
  [
    { applicationSet: { webhookServer: { ingress: { enabled: true, ingressClassName: 'edge' } } } },
    ['ServiceNotFound'],
  ],
])('the ArgoCD %j has the problems %j', (spec, expected) => {
  const { intents, advice } = intentsOf(argocd('ns', spec));
  expect(reasons([...intents.flatMap(({ problems = [] }) => problems), ...advice])).toEqual(expected);
});

describe('a redirect', () => {
  const spec = {
    argocd: 'plain',
    hosts: ['cd.example.com'],
    gateway: { parentRefs: [{ name: 'edge' }], httpRedirect },
  };
  const listeners = [
    { name: 'http', port: 80, protocol: 'HTTP' },
    { name: 'shop', port: 443, protocol: 'HTTPS', hostname: 'shop.example.com' },
    { name: 'tools', port: 9443, protocol: 'HTTPS', hostname: '*.example.com' },
  ];
  const specs = (more = {}) =>
    specsOf(
      intentOf({ ...spec, gateway: { ...spec.gateway, ...more } }, [
        ...CLUSTER,
        gateway('ns', 'edge', listeners),
      ]),
    );
  const portOf = (all) => all['HTTPRoute public-redirect'].rules[0].filters[0].requestRedirect.port;

  test('keeps the main route to the HTTPS listeners that serve its host', () => {
    expect(specs()['HTTPRoute public'].parentRefs.map(({ sectionName }) => sectionName)).toEqual(['tools']);
  });

  test("goes to that listener's port, unless another is stated", () => {
    expect(portOf(specs())).toBe(9443);
    expect(portOf(specs({ httpRedirect: { ...httpRedirect, port: 443 } }))).toBeUndefined();
  });

  test('leaves out a listener that admits no route from this namespace', () => {
    const open = {
      name: 'open',
      port: 443,
      protocol: 'HTTPS',
      allowedRoutes: { namespaces: { from: 'All' } },
    };
    const [main, plain] = [{}, { sectionName: 'http' }].map((ref) => [
      { name: 'edge', namespace: 'infra', ...ref },
    ]);
    const shared = { ...spec, gateway: { parentRefs: main, httpRedirect: { parentRefs: plain } } };
    const route = specsOf(intentOf(shared, [...CLUSTER, gateway('infra', 'edge', [...listeners, open])]))[
      'HTTPRoute public'
    ];
    expect(route.parentRefs.map(({ sectionName }) => sectionName)).toEqual(['open']);
  });

  test('is refused where the listeners cannot be seen', () => {
    expect(intentOf(spec, INSTANCES, false).problem.message).toMatch(
      /^spec.gateway.parentRefs\[0\].*plain HTTP.*sectionName/,
    );
  });
});

test('every rule that reaches Argo CD has the filters, the gRPC one too', () => {
  const specs = specsOf(
    intentOf({
      argocd: 'plain',
      grpc: true,
      extraPaths: ['/more'],
      backendService: {},
      gateway: { parentRefs, filters: [middleware] },
    }),
  );
  expect(
    specs['HTTPRoute public'].rules.map(({ filters, backendRefs }) => [backendRefs[0].name, filters]),
  ).toEqual([
    ['public-backend', [middleware]],
    ['public-backend', [middleware]],
    ['public-h2c', [middleware]],
  ]);
});

test('a webhook and its extra paths are matched exactly', () => {
  const specs = specsOf(
    intentOf({
      argocd: 'plain',
      endpoint: 'webhook',
      extraPaths: ['/api/dex/callback'],
      ingress: { className: 'edge' },
    }),
  );
  expect(
    specs['Ingress public'].rules[0].http.paths.map(({ path, pathType }) => `${pathType} ${path}`),
  ).toEqual(['Exact /api/webhook', 'Exact /api/dex/callback']);
});

describe('discovery', () => {
  const discovered = (objects, service = {}, more = {}) => {
    const spec = {
      service: { name: 'argocd-server', ...service },
      hosts: ['cd.example.com'],
      route: { destinationCACertificate: 'PEM' },
      ...more,
    };
    const intent = intentOf(spec, [serverService('ns'), ...objects]);
    if (intent.is === 'refused') return `${intent.problem.reason} at ${intent.problem.field.join('.')}`;
    const { backend, path } = intent.exposure;
    return [backend.port, path, ...reasons(intent.problems)].join(' ');
  };
  const deployment = (container) => serverDeployment('ns', container);
  const params = (data) => cmdParams('ns', data);
  const UNKNOWN_TLS = 'ServerSettingsUnknown at spec.service.tls';

  test.each([
    ['nothing set', [deployment()], '443 /'],
    [
      'the ConfigMap',
      [deployment(), params({ 'server.insecure': 'true', 'server.rootpath': '/cd' })],
      '80 /cd',
    ],
    [
      'a ConfigMap that the Deployment does not use',
      [deployment({ env: [] }), params({ 'server.insecure': 'true' })],
      '443 /',
    ],
    [
      'an argument over the ConfigMap',
      [deployment({ args: ['argocd-server', '--insecure=false'] }), params({ 'server.insecure': 'true' })],
      '443 /',
    ],
    [
      'a shell',
      [deployment({ command: ['sh', '-c'], args: ['exec argocd-server --insecure --rootpath "/cd"'] })],
      '80 /cd',
    ],
    [
      'the later of two variables',
      [
        deployment({
          env: [
            { name: INSECURE, value: 'false' },
            { name: INSECURE, value: 'true' },
          ],
        }),
      ],
      '80 /',
    ],
    ['no Deployment', [], UNKNOWN_TLS],
    ['a Secret', [deployment({ env: [fromSecret(INSECURE)] })], UNKNOWN_TLS],
    ['envFrom', [deployment({ envFrom: [{ secretRef: { name: 'more' } }] })], UNKNOWN_TLS],
    [
      'envFrom with a prefix',
      [deployment({ envFrom: [{ prefix: 'SSO_', secretRef: { name: 'more' } }] })],
      '443 /',
    ],
    [
      'a root path from a variable',
      [deployment({ args: ['argocd-server', '--rootpath=$(ROOT)'] })],
      'ServerSettingsUnknown at spec.path',
    ],
    [
      'two Deployments that differ',
      [deployment(), serverDeployment('ns', { args: ['argocd-server', '--insecure'] }, 'canary')],
      UNKNOWN_TLS,
    ],
  ])('%s', (_name, objects, expected) => {
    expect(discovered(objects)).toBe(expected);
  });

  test('what is stated wins, and a contradiction is a problem', () => {
    expect(discovered([deployment()], { tls: false })).toBe('80 / RedirectLoop');
    expect(discovered([deployment()], { port: 80 })).toBe('80 /');
    expect(discovered([], { port: 80, tls: false })).toBe('80 /');
  });
});
