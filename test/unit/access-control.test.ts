import { expect, test } from '@jest/globals';
import { evaluate } from '../../src/evaluate/evaluate.ts';
import { viewOfObjects } from '../../src/instance/cluster-view.ts';
import { argocd, exposure, ingressClass, serverIngress, serverService } from '../fixtures/objects.ts';

const CLASSES = {
  ng: 'k8s.io/ingress-nginx',
  tr: 'traefik.io/ingress-controller',
  os: 'openshift.io/ingress-to-route',
  lb: 'ingress.k8s.aws/alb',
  ha: 'haproxy.org/ingress-controller/haproxy',
  unknown: 'example.com/controller',
};
const view = viewOfObjects([
  argocd('ns', { server: { insecure: true, host: 'cd.example.com' } }),
  serverService('ns'),
  ...Object.entries(CLASSES).map(([name, controller]) => ingressClass(name, false, controller)),
])('ns');

const nginx = (key, value) => ({ [`nginx.ingress.kubernetes.io/${key}`]: value });
const alb = (key, value) => ({ [`alb.ingress.kubernetes.io/${key}`]: value });
const OFFICE = nginx('whitelist-source-range', '10.0.0.0/8');
const CARRIERS = {
  gateway: { gateway: { parentRefs: [{ name: 'edge' }] } },
  route: { route: {} },
  ...Object.fromEntries(Object.keys(CLASSES).map((className) => [className, { ingress: { className } }])),
};

const isRefused = (spec) =>
  evaluate(exposure('ns', { argocd: 'argocd', ...spec }), view).intents[0].problem?.reason ===
  'AccessControlIgnored';
const allowedOn = (annotations, more = {}) =>
  Object.keys(CARRIERS).filter((name) => !isRefused({ annotations, ...CARRIERS[name], ...more }));

test.each([
  [OFFICE, ['ng', 'unknown']],
  [nginx('denylist-source-range', '0.0.0.0/0'), ['ng', 'unknown']],
  [nginx('auth-url', 'https://sso.example.com'), ['ng', 'unknown']],
  [nginx('auth-tls-secret', 'ns/ca'), ['ng', 'unknown']],
  [nginx('server-snippet', 'deny all;'), ['ng', 'unknown']],
  [{ ...OFFICE, ...nginx('ssl-passthrough', 'true') }, []],
  [{ ...OFFICE, ...nginx('ssl-passthrough', 'false') }, ['ng', 'unknown']],
  [{ 'traefik.ingress.kubernetes.io/router.middlewares': 'ns-office@kubernetescrd' }, ['tr', 'unknown']],
  [{ 'haproxy.router.openshift.io/ip_allowlist': '10.0.0.0/8' }, ['route', 'os', 'unknown']],
  [alb('inbound-cidrs', '10.0.0.0/8'), ['lb', 'unknown']],
  [alb('jwt-validation', '{}'), ['lb', 'unknown']],
  [alb('conditions.argocd-server', '[{"field":"source-ip"}]'), ['lb', 'unknown']],
  [{ 'haproxy.org/allow-list': '10.0.0.0/8' }, ['ha', 'unknown']],
])('%j is allowed only on %j, with or without a provider', (annotations, expected) => {
  expect(allowedOn(annotations)).toEqual(expected);
  expect(allowedOn(annotations, { provider: 'none' })).toEqual(expected);
});

test.each([
  nginx('proxy-read-timeout', '600'),
  nginx('whitelist-source-range', '0.0.0.0/0, ::/0'),
  nginx('configuration-snippet', ''),
  nginx('enable-global-auth', 'false'),
  nginx('auth-realm', 'Argo CD'),
  { ...nginx('auth-tls-secret', 'ns/ca'), ...nginx('auth-tls-verify-client', 'off') },
  alb('auth-type', 'none'),
  alb('mutual-authentication', '[{"port":443,"mode":"off"}]'),
  alb('conditions.grpc', '[{"field":"http-header"}]'),
])('%j restricts nothing, and is allowed everywhere', (annotations) => {
  expect(allowedOn(annotations)).toEqual(Object.keys(CARRIERS));
});

test('a stated provider counts only where the class says nothing', () => {
  expect(allowedOn(OFFICE, { provider: 'ingress-nginx' })).toEqual(['ng', 'unknown']);
  expect(allowedOn(OFFICE, { provider: 'traefik' })).toEqual(['ng']);
});

test('a class that cannot be seen is known by its usual name', () => {
  expect(isRefused({ annotations: OFFICE, ingress: { className: 'openshift-default' } })).toBe(true);
  expect(isRefused({ annotations: { ...OFFICE, 'kubernetes.io/ingress.class': 'gce' }, ingress: {} })).toBe(
    true,
  );
});

test("an ArgoCD's own Ingress is written, and the problem is told", () => {
  const spec = serverIngress({ ingressClassName: 'tr', annotations: OFFICE }, { insecure: true });
  expect(evaluate(argocd('ns', spec), view).intents[0]).toMatchObject({
    is: 'exposed',
    problems: [{ reason: 'AccessControlIgnored' }],
  });
});
