// The OpenShift rows agree with its own converter. test/cluster/traefik-matrix.test.ts judges Traefik by traffic.
import { describe, expect, test } from '@jest/globals';
import { evaluate } from '../../src/evaluate/evaluate.ts';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import { isServiceAnnotationRead } from '../../src/providers/registry.ts';
import { kindOf } from '../../src/kinds/all.ts';
import {
  argocd,
  cmdParams,
  exposure,
  gateway,
  ingressClass,
  ownerReference,
  serverDeployment,
  serverService,
} from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { readObjects } from '../support/crds.ts';

const HOST = 'cd.example.com';
const SERVERS = {
  plain: { insecure: true },
  secure: {},
  rooted: { insecure: true, extraCommandArgs: ['--rootpath=/cd'] },
};
const prefixed = (prefix) => (settings) =>
  Object.fromEntries(Object.entries(settings).map(([key, value]) => [`${prefix}/${key}`, value]));
const reasons = (problems) => problems.map(({ reason, isAdvisory }) => (isAdvisory ? `(${reason})` : reason));

/** What becomes of parents on a class of `controller`. Advice is in brackets. */
function edge(controller, className = 'edge') {
  const viewOf = (server, { annotations, type, objects = [] } = {}) => {
    const service = serverService('ns');
    return viewOfObjects(
      [
        argocd('ns', { server: { host: HOST, ...SERVERS[server] } }),
        { ...service, metadata: { ...service.metadata, annotations }, spec: { ...service.spec, type } },
        ...(controller ? [ingressClass(className, false, controller)] : []),
        ...objects,
      ],
      { complete: true },
    )('ns');
  };
  const outcome = (intent, view) => {
    if (intent.is === 'refused') return { verdict: `refused: ${intent.problem.reason}` };
    const [main, ...others] = intent.children.map(({ object }) => object);
    return {
      verdict: reasons(intent.problems).join(' ') || 'fine',
      messages: intent.problems.map(({ message }) => message).join('\n'),
      annotations: main.metadata.annotations ?? {},
      spec: JSON.parse(JSON.stringify(main.spec)),
      paths: main.spec.rules?.[0].http?.paths.map(
        ({ pathType, path = '', backend }) => `${pathType} ${path} ${backend.service.name}`,
      ),
      services: others.map(({ metadata, spec }) => [
        metadata.name,
        spec.type,
        metadata.annotations ?? spec.ports?.[0].appProtocol,
      ]),
      origin: kindOf(main).traffic.origin(main, HOST, view),
    };
  };
  return {
    expose(server, spec = {}, cluster = undefined) {
      const carrier = spec.route || spec.gateway ? {} : { ingress: { className, ...spec.ingress } };
      const parent = exposure('ns', { argocd: 'argocd', hosts: [HOST], ...spec, ...carrier });
      parent.metadata.uid = 'uid';
      const view = viewOf(server, cluster);
      return outcome(evaluate(parent, view).intents[0], view);
    },
    /** One of the ArgoCD's own Ingresses. */
    own(server, endpoint, fields = {}, cluster = undefined) {
      const block = { host: HOST, ingress: { enabled: true, ingressClassName: className, ...fields } };
      const spec = { server: { ...SERVERS[server], ...(endpoint === 'grpc' ? { grpc: block } : block) } };
      const view = viewOf(server, cluster);
      return outcome(
        evaluate(argocd('ns', spec), view).intents.find(({ is }) => is !== 'disabled'),
        view,
      );
    },
  };
}

const GRPC = { endpoint: 'grpc' };
const WEBHOOK = { endpoint: 'webhook' };
const ONE_HOST = { grpc: true };

test.each([
  'traefik.io/ingress-controller',
  'k8s.io/ingress-nginx',
  'openshift.io/ingress-to-route',
  'ingress.k8s.aws/alb',
  'k8s.io/ingress-gce',
])(
  "%s adds nothing to an ArgoCD's own Ingress, under provider: none, or where nothing is needed",
  (controller) => {
    const written = ({ annotations, spec, services }) => ({ annotations, spec, services });
    const [known, unknown] = [edge(controller), edge('example.com/controller')];
    for (const server of Object.keys(SERVERS)) {
      for (const endpoint of ['server', 'grpc']) {
        expect(written(known.own(server, endpoint))).toEqual(written(unknown.own(server, endpoint)));
        expect(written(known.expose(server, { endpoint, provider: 'none' }))).toEqual(
          written(unknown.expose(server, { endpoint })),
        );
      }
    }
    expect(written(known.expose('plain', {}, { type: 'NodePort' }))).toEqual(
      written(unknown.expose('plain')),
    );
  },
);

test.each([
  [{}, {}, 'RedirectLoop'],
  [{ 'nginx.org/ssl-services': 'argocd-server' }, {}, 'fine'],
  [{}, { 'projectcontour.io/upstream-protocol.tls': '443' }, 'fine'],
  [{}, { 'konghq.com/protocol': 'https' }, 'fine'],
])(
  'an unknown controller, a TLS server, %j on the Ingress and %j on the Service: %s',
  (annotations, onService, verdict) => {
    expect(
      edge('example.com/controller').expose('secure', { annotations }, { annotations: onService }).verdict,
    ).toBe(verdict);
  },
);

test.each([
  ['haproxy.org/ssl-passthrough', 'true'],
  ['haproxy-ingress.github.io/ssl-passthrough', 'true'],
  ['ingress.kubernetes.io/ssl-passthrough', 'true'],
  ['ingress.cilium.io/tls-passthrough', 'enabled'],
  ['ingress.cilium.io/tls-passthrough', 'True'],
])('a webhook is refused with %s, which would publish the whole server', (key, value) => {
  const { expose } = edge('example.com/controller');
  expect(expose('secure', { ...WEBHOOK, annotations: { [key]: value } }).verdict).toBe(
    'refused: WebhookTooWide',
  );
});

test.each([
  'konghq.com/plugins',
  'haproxy.org/backend-config-snippet',
  'haproxy.org/cr-backend',
  'haproxy-ingress.github.io/allowlist-source-range',
  'haproxy-ingress.github.io/waf',
])("a copy of Argo CD's Service keeps its %s", (key) => {
  const annotations = { [key]: 'office' };
  expect(isServiceAnnotationRead(key)).toBe(true);
  const spec = { ...ONE_HOST, gateway: { parentRefs: [{ name: 'edge' }] } };
  expect(edge().expose('plain', spec, { annotations }).services).toEqual([
    ['public-h2c', 'ClusterIP', annotations],
  ]);
});

test("a copy keeps its auth while Argo CD's Service is deleted", () => {
  const annotations = { 'alb.ingress.kubernetes.io/auth-type': 'oidc' };
  const view = viewOfObjects(
    [
      argocd('ns', { server: { host: HOST, insecure: true } }),
      { ...ref('Service'), metadata: { namespace: 'ns', name: 'public-backend', annotations } },
    ],
    { complete: true },
  )('ns');
  const parent = exposure('ns', { argocd: 'argocd', backendService: {}, ingress: { className: 'alb' } });
  expect(evaluate(parent, view).intents[0].children.at(-1).object.metadata).toMatchObject({
    name: 'public-backend',
    annotations,
  });
});

describe('Traefik', () => {
  const { expose } = edge('traefik.io/ingress-controller');
  const service = prefixed('traefik.ingress.kubernetes.io');

  test("the gRPC Service keeps the settings of Argo CD's, and is not added if that one speaks h2c", () => {
    const guarded = service({ 'service.middlewares': 'ns-office@kubernetescrd' });
    const h2c = service({ 'service.serversscheme': 'h2c' });
    expect(expose('plain', GRPC, { annotations: guarded }).services).toEqual([
      ['public-h2c', 'ClusterIP', { ...guarded, ...h2c }],
    ]);
    expect(expose('plain', GRPC, { annotations: h2c })).toMatchObject({ verdict: 'fine', services: [] });
    expect(expose('plain', {}, { annotations: h2c }).verdict).toBe('ProtocolMismatch');
  });

  test.each([
    ['traefik', 'websecure', 8443, 443],
    ['traefik', 'websecure', 9443, 9443],
    ['traefik', 'https', 8443, 8443],
    ['other', 'websecure', 8443, 8443],
  ])('on the class %s, the listener %s:%d is reached at %d', (className, name, port, expected) => {
    const objects = [gateway('ns', 'edge', [{ name, port, protocol: 'HTTPS' }], className)];
    expect(expose('plain', { gateway: { parentRefs: [{ name: 'edge' }] } }, { objects }).origin).toEqual({
      scheme: 'https',
      port: expected,
    });
  });
});

describe('ingress-nginx', () => {
  const { expose, own } = edge('k8s.io/ingress-nginx');
  const nginx = prefixed('nginx.ingress.kubernetes.io');
  const passthrough = { annotations: nginx({ 'ssl-passthrough': 'true' }) };

  test.each([
    ['secure', {}, 'HTTPS'],
    ['secure', WEBHOOK, 'HTTPS'],
    ['plain', GRPC, 'GRPC'],
    ['secure', GRPC, 'GRPCS'],
  ])('a %s server with %j gets %s', (server, spec, protocol) => {
    expect(expose(server, spec)).toMatchObject({
      verdict: 'fine',
      annotations: nginx({ 'backend-protocol': protocol }),
    });
  });

  test.each([
    ['secure', { annotations: nginx({ 'backend-protocol': 'HTTP' }) }, 'RedirectLoop'],
    ['secure', { annotations: nginx({ 'backend-protocol': 'AUTO_HTTP' }) }, 'fine'],
    ['secure', { provider: 'none' }, 'RedirectLoop'],
    ['plain', { annotations: nginx({ 'backend-protocol': 'GRPC' }) }, 'ProtocolMismatch'],
    ['plain', ONE_HOST, 'refused: NotSupported'],
    ['secure', { ...ONE_HOST, ...passthrough }, 'fine'],
    ['plain', passthrough, 'ProtocolMismatch'],
    ['secure', { ...WEBHOOK, ...passthrough }, 'refused: WebhookTooWide'],
    ['secure', { path: '/api/dex/callback', ...passthrough }, 'refused: NotSupported'],
    ['plain', { annotations: nginx({ 'rewrite-target': '/' }) }, 'fine'],
  ])('a %s server with %j: %s', (server, spec, verdict) => {
    expect(expose(server, spec).verdict).toBe(verdict);
  });

  test.each([
    ['plain', 'server', {}, 'fine'],
    ['plain', 'grpc', {}, 'fine'],
    ['plain', 'grpc', { annotations: { team: 'a' } }, 'ProtocolMismatch'],
    ['secure', 'server', {}, 'RedirectLoop'],
    ['secure', 'server', passthrough, 'fine'],
    ['secure', 'grpc', {}, 'ProtocolMismatch'],
  ])("a %s ArgoCD's own %s Ingress with %j: %s", (server, endpoint, fields, verdict) => {
    expect(own(server, endpoint, fields).verdict).toBe(verdict);
  });

  test.each([
    ['kubectl-annotate', 'fine'],
    // The operator is about to remove one of its own that the parent no longer lists.
    ['argocd-ingress-operator', 'RedirectLoop'],
  ])('with HTTPS put on the live Ingress by %s, a TLS server is judged: %s', (manager, verdict) => {
    const annotations = nginx({ 'backend-protocol': 'HTTPS' });
    const fieldsV1 = { 'f:metadata': { 'f:annotations': { [`f:${Object.keys(annotations)[0]}`]: {} } } };
    const metadata = {
      namespace: 'ns',
      name: 'argocd-server',
      annotations,
      managedFields: [{ manager, fieldsV1 }],
    };
    expect(own('secure', 'server', {}, { objects: [{ ...ref('Ingress'), metadata }] }).verdict).toBe(verdict);
  });

  test('a rewrite must carry the rest of the path', () => {
    const objects = [argocd('ns', { server: { insecure: true, extraCommandArgs: ['--basehref=/cd'] } })];
    const rewriting = (path, target) =>
      expose('plain', { path, annotations: nginx({ 'rewrite-target': target }) }, { objects });
    expect(rewriting('/cd(/|$)(.*)', '/$2')).toMatchObject({
      verdict: 'fine',
      paths: ['ImplementationSpecific /cd(/|$)(.*) argocd-server'],
    });
    expect(rewriting('/cd', '/').verdict).toBe('RootPathMismatch');
  });
});

describe('OpenShift', () => {
  const { expose, own } = edge('openshift.io/ingress-to-route');
  const termination = (value) => ({ annotations: { 'route.openshift.io/termination': value } });
  const signed = {
    annotations: { 'service.beta.openshift.io/serving-cert-secret-name': 'argocd-server-tls' },
  };
  const secret = { tls: [{ hosts: [HOST], secretName: 'cd-tls' }] };

  test.each([
    ['plain', 'server', {}, 'CertificateUnusable'],
    ['plain', 'server', { tls: [{}] }, 'fine'],
    ['plain', 'server', secret, 'fine'],
    ['plain', 'server', { tls: [{ hosts: [HOST] }] }, 'CertificateUnusable'],
    ['plain', 'server', { tls: [{ secretName: 'cd-tls' }] }, 'CertificateUnusable'],
    ['plain', 'server', { tls: [{ hosts: ['*.example.com'], secretName: 'cd-tls' }] }, 'CertificateUnusable'],
    ['secure', 'server', secret, 'RedirectLoop'],
    ['secure', 'server', { ...secret, ...termination('reencrypt') }, 'CertificateUnusable'],
    ['secure', 'server', { ...secret, ...termination('passthrough') }, 'NotSupported'],
    ['plain', 'grpc', secret, 'NotSupported'],
  ])("a %s ArgoCD's own %s Ingress with %j: %s", (server, endpoint, fields, verdict) => {
    expect(own(server, endpoint, fields).verdict).toBe(verdict);
  });

  test.each([
    ['plain', { ...WEBHOOK, ingress: { pathType: 'Exact' } }, {}, 'refused: NotSupported'],
    ['plain', { ...WEBHOOK, provider: 'none' }, {}, 'NotSupported'],
    ['plain', termination('reencrypt'), signed, 'ProtocolMismatch'],
    ['secure', termination('edge'), {}, 'RedirectLoop'],
    ['secure', { ...WEBHOOK, ...termination('passthrough') }, {}, 'refused: WebhookTooWide'],
    ['secure', { route: {} }, {}, 'CertificateUnusable'],
    ['secure', { route: {} }, signed, 'fine'],
    ['secure', { route: {}, backendService: {} }, signed, 'CertificateUnusable'],
    ['secure', { route: { destinationCACertificate: 'PEM' } }, {}, 'fine'],
    ['plain', { ...GRPC, route: {} }, {}, 'NotSupported'],
    ['secure', { ...GRPC, route: {} }, signed, 'NotSupported'],
    ['secure', { ...GRPC, route: { termination: 'passthrough' } }, {}, 'fine'],
    ['plain', { ...ONE_HOST, route: {} }, {}, 'refused: NotSupported'],
    ['secure', { ...ONE_HOST, route: { termination: 'passthrough' } }, {}, 'fine'],
  ])('a %s server with %j and a Service with %j: %s', (server, spec, service, verdict) => {
    expect(expose(server, spec, service).verdict).toBe(verdict);
  });

  test.each([
    [[{}], [{}]],
    [[{ hosts: [HOST] }], [{}]],
    [
      [{ hosts: ['*.example.com'], secretName: 'any' }],
      [{ hosts: ['*.example.com', HOST], secretName: 'any' }],
    ],
  ])('tls: %j is written as %j', (tls, written) => {
    const { verdict, spec } = expose('plain', { ingress: { tls } });
    expect({ verdict, tls: spec.tls }).toEqual({ verdict: 'fine', tls: written });
  });

  test('a webhook is matched by prefix, with no class too', () => {
    for (const className of ['edge', undefined]) {
      expect(expose('plain', { ...WEBHOOK, ingress: { className } }).paths).toEqual([
        'Prefix /api/webhook argocd-server',
      ]);
    }
  });

  test('a TLS server gets reencrypt, and passthrough has no path', () => {
    expect(expose('secure', {}, signed)).toMatchObject({ verdict: 'fine', ...termination('reencrypt') });
    const pathless = {
      verdict: 'fine',
      ...termination('passthrough'),
      paths: ['ImplementationSpecific  argocd-server'],
    };
    expect(expose('secure', termination('passthrough'))).toMatchObject(pathless);
    expect(expose('secure', GRPC)).toMatchObject(pathless);
  });

  test('gRPC with a certificate of its own goes to an h2c Service', () => {
    for (const carrier of [{ ingress: secret }, { route: { externalCertificate: { name: 'cd-tls' } } }]) {
      expect(expose('plain', { ...GRPC, ...carrier })).toMatchObject({
        verdict: 'fine',
        services: [['public-h2c', 'ClusterIP', 'kubernetes.io/h2c']],
      });
    }
  });

  test('a CA that another controller has put into the Route counts', () => {
    const owner = ownerReference({ ...exposure('ns', {}), metadata: { name: 'public', uid: 'uid' } });
    const route = {
      ...ref('Route'),
      metadata: { namespace: 'ns', name: 'public', ownerReferences: [owner] },
      spec: { host: HOST, tls: { destinationCACertificate: 'PEM' } },
    };
    expect(expose('secure', { route: {} }, { objects: [route] }).verdict).toBe('fine');
  });
});

describe('AWS', () => {
  const { expose, own } = edge('ingress.k8s.aws/alb');
  const alb = prefixed('alb.ingress.kubernetes.io');
  const nodePort = { type: 'NodePort' };
  const grpcGroup = alb({
    'backend-protocol-version': 'GRPC',
    'healthcheck-path': '/grpc.health.v1.Health/Check',
    'success-codes': '0',
  });
  const contentType = {
    field: 'http-header',
    httpHeaderConfig: { httpHeaderName: 'Content-Type', values: ['application/grpc'] },
  };

  test.each([
    ['plain', {}, {}, { 'target-type': 'ip' }],
    ['secure', {}, nodePort, { 'backend-protocol': 'HTTPS' }],
    ['secure', {}, { annotations: alb({ 'backend-protocol': 'HTTPS', 'target-type': 'ip' }) }, {}],
    ['rooted', {}, nodePort, { 'healthcheck-path': '/cd/healthz' }],
    ['rooted', { annotations: alb({ 'success-codes': '404' }) }, nodePort, { 'success-codes': '404' }],
    ['plain', GRPC, nodePort, { 'backend-protocol-version': 'GRPC', 'listen-ports': '[{"HTTPS":443}]' }],
  ])(
    'a %s server with %j and a Service with %j keeps its backend, and has %j',
    (server, spec, service, expected) => {
      const { verdict, annotations, services } = expose(server, spec, service);
      expect({ verdict, annotations, services }).toEqual({
        verdict: 'fine',
        annotations: alb(expected),
        services: [],
      });
    },
  );

  test('instance targets get a NodePort Service, unless there is one', () => {
    const annotations = alb({ 'target-type': 'instance' });
    expect(expose('plain', { annotations })).toMatchObject({
      verdict: 'fine',
      services: [['public-backend', 'NodePort', annotations]],
    });
    expect(expose('plain', { annotations }, nodePort).services).toEqual([]);
  });

  test('one host lists a gRPC target group first, chosen by content type', () => {
    const { verdict, paths, annotations, services } = expose('secure', ONE_HOST, nodePort);
    expect({ verdict, paths, services }).toEqual({
      verdict: 'fine',
      paths: ['Prefix / public-h2', 'Prefix / argocd-server'],
      services: [['public-h2', 'NodePort', grpcGroup]],
    });
    expect(JSON.parse(annotations['alb.ingress.kubernetes.io/conditions.public-h2'])).toEqual([contentType]);
  });

  test("the conditions on Argo CD's Service hold for a copy of it", () => {
    const office = '[{"field":"source-ip"}]';
    const { annotations } = expose('plain', {
      backendService: {},
      annotations: alb({ 'conditions.argocd-server': office }),
    });
    expect(annotations).toMatchObject(alb({ 'conditions.public-backend': office }));
  });

  test('what guards the UI guards gRPC too', () => {
    const office = { field: 'source-ip', sourceIpConfig: { values: ['10.0.0.0/8'] } };
    const stated = alb({ 'conditions.argocd-server': JSON.stringify([office]), 'target-type': 'ip' });
    const auth = alb({ 'auth-type': 'oidc' });
    const { annotations, services } = expose(
      'plain',
      { ...ONE_HOST, annotations: stated },
      { annotations: auth },
    );
    expect(JSON.parse(annotations['alb.ingress.kubernetes.io/conditions.public-h2c'])).toEqual([
      office,
      contentType,
    ]);
    expect(services).toMatchObject([['public-h2c', 'ClusterIP', auth]]);
  });

  test.each([
    [{ ...ONE_HOST, annotations: alb({ 'listen-ports': '[{"HTTP":80}]' }) }, 'refused: NotSupported'],
    [{ ...ONE_HOST, annotations: alb({ 'listen-ports': '[{"HTTP":80},{"HTTPS":443}]' }) }, '(NotSupported)'],
    [{ ingress: { tls: [{}] } }, '(CertificateUnusable)'],
    [{ annotations: alb({ 'backend-protocol-version': 'HTTP2' }) }, 'ProtocolMismatch'],
  ])('%j: %s', (spec, verdict) => {
    expect(expose('plain', spec).verdict).toBe(verdict);
  });

  test.each([
    [{}, 'http', undefined],
    [{ 'certificate-arn': 'arn' }, 'https', undefined],
    [{ 'listen-ports': '[{"HTTP": 80}, {"HTTPS": 8443}]' }, 'https', 8443],
    [{ 'certificate-arn': 'arn', 'listen-ports': '[{"HTTP":80}]' }, 'http', 80],
  ])('with %j users come by %s, at the port %s', (settings, scheme, port) => {
    expect(expose('plain', { annotations: alb(settings) }).origin).toEqual({ scheme, port });
  });

  test.each([
    ['plain', {}, nodePort, 'NotSupported'],
    ['plain', { path: '/*' }, nodePort, 'fine'],
    ['plain', { path: '/*' }, {}, '(NotSupported)'],
    ['secure', { path: '/*' }, nodePort, 'RedirectLoop'],
  ])("a %s ArgoCD's own Ingress with %j and a Service with %j: %s", (server, fields, service, verdict) => {
    expect(own(server, 'server', fields, service).verdict).toBe(verdict);
  });
});

describe('GKE', () => {
  const { expose, own } = edge(undefined, 'gce');
  const google = prefixed('cloud.google.com');
  const neg = google({ neg: '{"ingress":true}' });
  const byAnnotation = { 'kubernetes.io/ingress.class': 'gce' };

  test('the class goes into the annotation, and a Service that it can reach stays the backend', () => {
    for (const service of [{ annotations: neg }, { type: 'NodePort' }]) {
      const outcome = expose('plain', {}, service);
      expect(outcome).toMatchObject({
        verdict: 'fine',
        annotations: byAnnotation,
        paths: ['Prefix / argocd-server'],
        services: [],
      });
      expect(outcome.spec).not.toHaveProperty('ingressClassName');
    }
  });

  test('any other gets a copy with a NEG and the same BackendConfig', () => {
    const annotations = google({ 'backend-config': '{"default":"armor"}' });
    expect(expose('plain', {}, { annotations })).toMatchObject({
      verdict: 'fine',
      services: [['public-backend', 'ClusterIP', { ...annotations, ...neg }]],
    });
  });

  test.each([
    ['secure', {}, {}, 'RedirectLoop'],
    ['secure', {}, google({ 'app-protocols': '{"https": "HTTPS"}' }), 'fine'],
    ['plain', {}, google({ 'app-protocols': '{"https": "HTTPS"}' }), 'fine'],
    ['plain', GRPC, {}, 'ProtocolMismatch'],
    ['plain', ONE_HOST, {}, 'refused: NotSupported'],
    ['plain', { ingress: { tls: [{}] } }, {}, 'CertificateUnusable'],
    ['plain', { annotations: byAnnotation }, {}, 'fine'],
  ])('a %s server with %j and a Service with %j: %s', (server, spec, annotations, verdict) => {
    expect(expose(server, spec, { annotations: { ...neg, ...annotations } }).verdict).toBe(verdict);
  });

  test.each(['web', '8080'])(
    'a BackendConfig for the port %s holds for the copy, whose port is another',
    (key) => {
      const service = serverService('ns');
      service.metadata.annotations = google({
        'backend-config': JSON.stringify({ ports: { [key]: 'armor' }, default: 'open' }),
      });
      service.spec.ports = [{ name: 'web', port: 8080 }];
      const spec = { argocd: undefined, service: { name: 'argocd-server', tls: false } };
      expect(expose('plain', spec, { objects: [service] }).services).toEqual([
        ['public-backend', 'ClusterIP', { ...google({ 'backend-config': '{"default":"armor"}' }), ...neg }],
      ]);
    },
  );

  test('a managed certificate means HTTPS', () => {
    expect(
      expose('plain', { annotations: { 'networking.gke.io/managed-certificates': 'cd' } }).origin.scheme,
    ).toBe('https');
  });

  test("an ArgoCD's own Ingress needs the annotation, a glob and a NEG", () => {
    expect(own('plain', 'server').verdict).toBe('IngressClassNotFound NotSupported NotSupported');
    const cured = { ingressClassName: undefined, annotations: byAnnotation, path: '/*' };
    expect(own('plain', 'server', cured, { annotations: neg }).verdict).toBe('fine');
  });
});

test('the discovery sample follows the server', () => {
  const [sample] = readObjects('config/examples/discovery.yaml');
  const view = viewOfObjects([serverService('ns'), serverDeployment('ns'), cmdParams('ns', {})])('ns');
  const annotations = { 'nginx.ingress.kubernetes.io/backend-protocol': 'HTTPS' };
  expect(evaluate(sample, view).intents).toMatchObject([
    { problems: [], children: [{ object: { metadata: { annotations } } }] },
  ]);
});

describe('reported set-ups', () => {
  const messagesOf = (file, more = []) => {
    const objects = readObjects(`test/fixtures/exposure/${file}.yaml`);
    const view = viewOfObjects([...objects, ...more])(undefined);
    return objects
      .filter(({ kind }) => kind.startsWith('ArgoCD'))
      .map((parent) =>
        evaluate(parent, view).intents.flatMap(({ problem, problems = [] }) => problem ?? problems),
      )
      .map((problems) => problems.map(({ reason, message }) => `${reason} ${message}`).join('\n'));
  };
  const saying = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

  test.each([
    ['basehref-with-rewrite', [/^$/]],
    ['rootpath-and-rewrite', [/^RootPathMismatch .*rewrite-target.* it rewrites "\/tools" to "\/"/]],
    ['subpath-without-rootpath', [/^RootPathMismatch .*--basehref "\/cd"/, /^RootPathMismatch .*--rootpath/]],
    [
      'openshift',
      [
        /^CertificateUnusable .*set it to \[\{\}\]/,
        /^$/,
        /^NotSupported .*remove pathType/,
        /^$/,
        /^CertificateUnusable .*serving-cert-secret-name/,
        /^NotSupported .*externalCertificate/,
      ],
    ],
  ])('%s', (file, patterns) => {
    expect(messagesOf(file)).toEqual(saying(...patterns));
  });

  test("nginx's rewrite does nothing on a class that is seen to be Traefik's", () => {
    const traefik = ingressClass('traefik', false, 'traefik.io/ingress-controller');
    expect(messagesOf('basehref-with-rewrite', [traefik])).toEqual(
      saying(/^NotSupported .*traefik does not read it/),
    );
    const annotations = { 'nginx.ingress.kubernetes.io/rewrite-target': '/' };
    expect(edge('traefik.io/ingress-controller').expose('rooted', { annotations }).verdict).toBe('fine');
  });
});
