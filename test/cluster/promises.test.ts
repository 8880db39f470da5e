// The operator never cuts, never widens and never lies.
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { GATEWAY_CRDS, ROUTE_CRD } from '../fixtures/crds.ts';
import {
  argocd,
  cmdParams,
  exposure,
  gateway,
  ingressClass,
  ingressTo,
  LISTENERS,
  ownerReference,
  serverDeployment,
  serverIngress,
  serverService,
} from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { answer } from '../support/edge.ts';
import { expose, saying } from '../support/exposing.ts';
import { eventually, sleep } from '../support/wait.ts';

const crds = [withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1'), withReal(ROUTE_CRD, 'openshift-route.yaml')];
const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, ...crds.map((rows) => rows.at(-1)[1])]);
beforeAll(() => cluster.api.create(ingressClass('edge')));
beforeEach(() => cluster.api.create(gateway(cluster.ns)));

const parentRefs = [{ name: 'edge', sectionName: 'https' }];
const httpRedirect = { parentRefs: [{ name: 'edge', sectionName: 'http' }] };
const EDGE = { className: 'edge' };
const [A, B, C] = ['a', 'b', 'c'].map((name) => `${name}.example.com`);
const READY = { type: 'Ready', status: 'True' };
const ARGOCD_READY = 'argocd-ingress.dev/Ready';
const notReady = (reason, text = '') => saying(reason, text, { type: 'Ready', status: 'False' });
const annotated = (annotations) => ({ metadata: { annotations } });
const ingressHosts = (live) => live?.spec.rules.map(({ host }) => host);

const child = (kind, name = 'public') => cluster.ref(kind, name);
const all = (kind) => cluster.api.list(ref(kind, cluster.ns));
const accept = async (object) => answer(cluster.api, await cluster.sees(object));
const edit = (parent, spec) => cluster.api.patch(parent, { spec });

describe('never cut', () => {
  test('an Ingress serves until the route that replaces it is accepted, but only the hosts that are still asked for', async () => {
    const { operator, parent } = await expose(cluster, { hosts: [A, B], ingress: EDGE });
    const ingress = await accept(child('Ingress'));
    await edit(parent, { hosts: [A], ingress: null, gateway: { parentRefs: [{ name: 'egde' }] } });
    await cluster.seesCondition(parent, notReady('GatewayNotFound', 'egde'));
    await cluster.seesExactly(ingress, ingressHosts, [A]);
    await cluster.sees(parent, { status: { url: `http://${A}`, address: 'lb.example.com' } });
    await cluster.expectRest(operator);

    await edit(parent, { gateway: { parentRefs } });
    await cluster.seesCondition(parent, { type: 'Ready', status: 'Unknown' });
    expect(await cluster.api.get(ingress)).toBeDefined();
    await accept(child('HTTPRoute'));
    await cluster.seesGone(ingress);
    await cluster.seesCondition(parent, { message: 'Every child is in sync.' });
    await cluster.sees(parent, { status: { url: `https://${A}` } });
  });

  test("a gRPC exposure on the UI's host is refused, after a restart too, until the host is free", async () => {
    const { operator, parent } = await expose(cluster, {
      hosts: ['localhost'],
      gateway: { parentRefs: [{ name: 'edge' }] },
    });
    await accept(child('HTTPRoute'));
    const fields = { argocd: 'argocd', endpoint: 'grpc', hosts: ['localhost'], gateway: { parentRefs } };
    const newcomer = await cluster.api.create(exposure(cluster.ns, fields, 'cli'));
    await cluster.seesCondition(newcomer, notReady('HostConflict', 'grpc: true'));
    await cluster.seesCondition(parent, READY);
    await cluster.expectRest(operator);
    expect(await all('GRPCRoute')).toEqual([]);

    await edit(parent, { hosts: [A] });
    await cluster.sees(child('GRPCRoute', 'cli'));
  });

  test('an older exposure that is edited onto a host in use is the newcomer, by the default class as by its name', async () => {
    const standard = await cluster.api.create(ingressClass('standard', true));
    await sleep(300);
    const { operator, parent } = await expose(cluster, { hosts: [A, B], ingress: {} });
    const younger = await cluster.api.create(
      exposure(cluster.ns, { argocd: 'argocd', hosts: [C], ingress: { className: 'standard' } }, 'younger'),
    );
    await accept(child('Ingress', 'younger'));
    await operator.stop();
    await edit(parent, { hosts: [A, C] });
    await cluster.start();
    await cluster
      .seesCondition(parent, notReady('HostConflict', 'ArgoCDExposure younger'))
      .finally(() => cluster.api.delete(standard));
    await cluster.seesExactly(child('Ingress'), ingressHosts, [A]);
    expect(ingressHosts(await cluster.api.get(child('Ingress', younger.metadata.name)))).toEqual([C]);
  });

  test('two exposures can swap their hosts', async () => {
    const { operator, parent } = await expose(cluster, { hosts: [A], ingress: EDGE });
    const green = await cluster.api.create(
      exposure(cluster.ns, { argocd: 'argocd', hosts: [B], ingress: EDGE }, 'green'),
    );
    for (const name of ['public', 'green']) await cluster.sees(child('Ingress', name));
    await edit(parent, { hosts: [B] });
    await cluster.seesCondition(parent, { reason: 'HostConflict' });
    await edit(green, { hosts: [A] });
    await cluster.seesExactly(child('Ingress'), ingressHosts, [B]);
    await cluster.seesExactly(child('Ingress', 'green'), ingressHosts, [A]);
    for (const each of [parent, green])
      await cluster.seesCondition(each, { message: 'Every child is in sync.' });
    await cluster.expectRest(operator);
  });

  test('two Ingresses that both have a host already are both kept, and neither is Ready', async () => {
    const server = serverIngress({ ingressClassName: 'edge' }, { insecure: true }).server;
    const { instance, parent } = await expose(cluster, { hosts: [A], ingress: EDGE }, { ...server, host: B });
    await cluster.sees(child('Ingress'));
    await cluster.sees(child('Ingress', 'argocd-server'));
    // argocd-operator follows the ArgoCD whatever else has the host.
    await edit(instance, { server: { host: A } });
    await cluster.seesCondition(instance, saying('HostConflict', 'which this would cut off'));
    await cluster.api.patch(
      child('Ingress', 'argocd-server'),
      [{ op: 'replace', path: '/spec/rules/0/host', value: A }],
      'manager',
    );
    await cluster.seesCondition(parent, notReady('HostConflict', 'also claimed by ArgoCD argocd'));
    await cluster.seesCondition(instance, {
      ...notReady('HostConflict', 'also claimed by ArgoCDExposure public'),
      type: ARGOCD_READY,
    });
    await cluster.api.delete(parent);
    await cluster.seesCondition(instance, { message: 'Every child is in sync.' });
  });

  test('a Route stays with its host, and a certificate is never served for another', async () => {
    const { operator, parent } = await expose(cluster, { hosts: [A, B], route: {} });
    await eventually(async () => expect(await all('Route')).toHaveLength(2));
    for (const route of await all('Route')) {
      await cluster.api.patch(
        route,
        { spec: { tls: { certificate: route.spec.host, key: 'KEY' } } },
        'cert-utils-operator',
      );
    }
    const certificates = async () =>
      (await all('Route')).map(({ spec }) => [spec.host, spec.tls.certificate]).sort();
    await edit(parent, { hosts: [B, A] });
    await cluster.seesCondition(parent, { status: 'True' });
    expect(await certificates()).toEqual([
      [A, A],
      [B, B],
    ]);
    await edit(parent, { hosts: [C, B] });
    await eventually(async () =>
      expect(await certificates()).toEqual([
        [B, B],
        [C, undefined],
      ]),
    );
    await cluster.expectRest(operator);
  });

  test("an exposure with the name of another's redirect waits for it, and takes nothing from it", async () => {
    const { operator, parent } = await expose(cluster, { hosts: [A], gateway: { parentRefs, httpRedirect } });
    const redirect = await cluster.sees(child('HTTPRoute', 'public-redirect'));
    const fields = { argocd: 'argocd', hosts: [B], gateway: { parentRefs } };
    const second = await cluster.api.create(exposure(cluster.ns, fields, 'public-redirect'));
    await cluster.seesCondition(second, notReady('NameTaken', 'owned by ArgoCDExposure public'));
    await cluster.expectRest(operator);
    expect(await cluster.api.get(redirect)).toEqual(redirect);
    await edit(parent, { gateway: { httpRedirect: null } });
    await cluster.sees(redirect, { spec: { hostnames: [B] } });
  });

  test('a route is not pointed at a Service of its own whose name is taken', async () => {
    const { parent } = await expose(cluster, { gateway: { parentRefs } });
    const route = await cluster.sees(child('HTTPRoute'));
    const taken = await cluster.api.create(serverService(cluster.ns, 'public-backend'));
    await edit(parent, { backendService: { type: 'NodePort' } });
    await cluster.seesCondition(parent, saying('NameTaken', 'Service public-backend'));
    expect(await cluster.api.get(route)).toEqual(route);
    await cluster.api.delete(taken);
    await cluster.sees(route, { spec: { rules: [{ backendRefs: [{ name: 'public-backend' }] }] } });
  });
});

describe('never widen', () => {
  test('a removed host goes while its sibling is paused', async () => {
    const { parent } = await expose(cluster, { hosts: [A, B], route: {} });
    await eventually(async () => expect(await all('Route')).toHaveLength(2));
    await cluster.api.patch(child('Route'), annotated({ 'argocd-ingress.dev/paused': 'true' }));
    await edit(parent, { hosts: [A] });
    await eventually(async () => expect((await all('Route')).map(({ spec }) => spec.host)).toEqual([A]));
  });

  test('a removed host goes even though the server rejects the rest of the edit', async () => {
    const { parent } = await expose(cluster, { hosts: [A, B], ingress: EDGE });
    await cluster.sees(child('Ingress'));
    await edit(parent, { hosts: [B], annotations: { big: 'x'.repeat(300_000) } });
    await cluster.seesExactly(child('Ingress'), ingressHosts, [B]);
    await cluster.seesCondition(parent, { reason: 'Rejected' });
  });

  test('the UI goes at once when a webhook on a mistyped Gateway replaces it', async () => {
    const { parent } = await expose(cluster, { ingress: EDGE });
    const ingress = await accept(child('Ingress'));
    await edit(parent, { endpoint: 'webhook', ingress: null, gateway: { parentRefs: [{ name: 'egde' }] } });
    await cluster.seesGone(ingress);
  });

  test('children that lost their label while the operator was down are still withdrawn', async () => {
    const { operator, instance, parent } = await expose(
      cluster,
      { hosts: [A], grpc: true, gateway: { parentRefs, httpRedirect } },
      serverIngress({}, { insecure: true }).server,
    );
    const children = [
      child('Ingress', 'argocd-server'),
      child('HTTPRoute', 'public-redirect'),
      child('Service', 'public-h2c'),
    ];
    for (const each of children) await cluster.sees(each);
    await operator.stop();
    for (const each of children) await cluster.api.patch(each, { metadata: { labels: null } });
    await edit(instance, serverIngress({ enabled: false }));
    await edit(parent, { grpc: null, gateway: { httpRedirect: null } });
    await cluster.start();
    for (const each of children) await cluster.seesGone(each);
  });

  test('a Route whose host is cleared is made anew, since OpenShift would keep the host', async () => {
    const { parent } = await expose(cluster, { hosts: [A], route: {} }, { insecure: true, host: undefined });
    const { metadata } = await cluster.sees(child('Route'));
    await edit(parent, { hosts: null });
    await cluster.seesExactly(
      child('Route'),
      (live) => live && [live.metadata.uid === metadata.uid, live.spec.host],
      [false, undefined],
    );
  });

  test('after a restore from a backup, an annotation that leaves the parent leaves the child', async () => {
    const { operator, parent } = await expose(cluster, {
      annotations: { open: 'yes' },
      grpc: true,
      gateway: { parentRefs },
    });
    const saved = [
      await cluster.sees(child('HTTPRoute')),
      await cluster.sees(child('Service', 'public-h2c')),
    ];
    await operator.stop();
    for (const object of saved) {
      const { name, namespace, labels, annotations, ownerReferences } = object.metadata;
      await cluster.api.delete(object);
      await cluster.api.create(
        { ...object, metadata: { name, namespace, labels, annotations, ownerReferences } },
        'velero',
      );
    }
    const next = await cluster.start();
    await cluster.seesEvents('Adopted', [{}, {}]);
    await cluster.expectRest(next);
    expect(next.writes().filter((write) => /httproutes|services/.test(write))).toHaveLength(2);
    await edit(parent, { annotations: null });
    for (const object of saved)
      await cluster.seesExactly(object, ({ metadata }) => metadata.annotations, undefined);
  });
});

describe('first contact', () => {
  const server = () => child('Ingress', 'argocd-server');
  const view = ({ spec }) => [
    spec.ingressClassName,
    spec.rules[0].host,
    spec.tls[0].secretName,
    spec.rules[0].http.paths[0].path,
  ];

  /** An ArgoCD whose Ingress is as argocd-operator makes it. */
  async function fromUpstream() {
    const parent = await cluster.api.create(argocd(cluster.ns, serverIngress({}, { insecure: true })));
    const labels = {
      'app.kubernetes.io/name': 'argocd-server',
      'app.kubernetes.io/part-of': 'argocd',
      'app.kubernetes.io/managed-by': 'argocd',
    };
    const ingress = ingressTo(
      'argocd-server',
      { ...server().metadata, labels, ownerReferences: [ownerReference(parent)] },
      { tls: [{ hosts: ['argocd'], secretName: 'argocd-secret' }] },
    );
    ingress.spec.rules[0].host = 'argocd';
    ingress.spec.rules[0].http.paths[0].pathType = 'ImplementationSpecific';
    await cluster.api.create(ingress, 'manager');
    return parent;
  }

  const BY_HAND = [
    { op: 'add', path: '/spec/ingressClassName', value: 'edge' },
    { op: 'replace', path: '/spec/rules/0/host', value: A },
    { op: 'replace', path: '/spec/tls', value: [{ hosts: [A], secretName: 'mine' }] },
  ];

  test('a hand-set class, host and Secret are held through edits and restarts, until the parent has the lines', async () => {
    await cluster.api.create(serverService(cluster.ns));
    const parent = await fromUpstream();
    await accept(await cluster.api.patch(server(), BY_HAND, 'kubectl-edit'));
    const operator = await cluster.start();
    const { message } = await cluster.seesCondition(parent, { status: 'False', reason: 'Held' });
    expect(message).toContain(
      `spec.server.host: "${A}"; spec.server.ingress.ingressClassName: "edge"; spec.server.ingress.tls: [{"hosts":["${A}"],"secretName":"mine"}]`,
    );
    await cluster.seesCondition(parent, { type: ARGOCD_READY, status: 'True' });

    await edit(parent, serverIngress({ path: '/api' }));
    await cluster.seesExactly(server(), view, ['edge', A, 'mine', '/api']);
    await cluster.expectRest(operator);
    await edit(parent, serverIngress({ path: null }));
    await cluster.seesExactly(server(), view, ['edge', A, 'mine', '/']);

    await edit(parent, serverIngress({ ingressClassName: 'edge', tls: BY_HAND[2].value }, { host: A }));
    await cluster.seesCondition(parent, { status: 'True' });
    await edit(parent, serverIngress({ ingressClassName: null }));
    await cluster.seesExactly(server(), view, [undefined, A, 'mine', '/']);
  });

  test("a hand-set protocol on the gRPC Ingress is held, since the ArgoCD does not mention upstream's default", async () => {
    const key = 'nginx.ingress.kubernetes.io/backend-protocol';
    const parent = await cluster.api.create(
      argocd(cluster.ns, { server: { grpc: { host: A, ingress: { enabled: true } } } }),
    );
    const metadata = {
      ...child('Ingress', 'argocd-grpc').metadata,
      annotations: { [key]: 'GRPC' },
      ownerReferences: [ownerReference(parent)],
    };
    const ingress = await cluster.api.create(ingressTo('argocd-server', metadata), 'manager');
    await cluster.api.patch(ingress, annotated({ [key]: 'GRPCS' }), 'kubectl-annotate');
    const operator = await cluster.start();
    await cluster.seesCondition(
      parent,
      saying('Held', `spec.server.grpc.ingress.annotations: {"${key}":"GRPCS"}`),
    );
    await cluster.expectRest(operator);
    await cluster.sees(ingress, { ...annotated({ [key]: 'GRPCS' }), spec: { rules: [{ host: A }] } });
    await edit(parent, { server: { grpc: { ingress: { annotations: { [key]: 'GRPCS' } } } } });
    await cluster.seesCondition(parent, { status: 'True' });
  });

  test('what the parent sets is applied, and the annotation ends the hold on the rest', async () => {
    const parent = await fromUpstream();
    await cluster.api.patch(server(), BY_HAND, 'kubectl-edit');
    await edit(parent, serverIngress({ ingressClassName: 'other' }));
    await cluster.start();
    await cluster.seesExactly(server(), view, ['other', A, 'mine', '/']);
    await cluster.api.patch(server(), annotated({ 'argocd-ingress.dev/adopt': 'true' }));
    await cluster.seesExactly(server(), view, ['other', 'argocd', 'argocd-secret', '/']);
    await cluster.seesCondition(parent, { status: 'True' });
  });

  test("an Ingress that is right costs one write, and another `manager`'s annotation then stays", async () => {
    const parent = await fromUpstream();
    const operator = await cluster.start();
    await cluster.seesCondition(parent, { status: 'True' });
    await cluster.api.patch(server(), annotated({ dns: 'x' }), 'manager');
    await cluster.expectRest(operator);
    expect(operator.writes(0, '/ingresses')).toHaveLength(1);
    await cluster.api.patch(server(), BY_HAND, 'kubectl-edit');
    await cluster.seesExactly(server(), (live) => [live.metadata.annotations, view(live)], [
      { dns: 'x' },
      [undefined, 'argocd', 'argocd-secret', '/'],
    ]);
  });

  test('a hand-set class that happens to be the default stays when the default changes', async () => {
    const parent = await fromUpstream();
    await cluster.api.patch(server(), { spec: { ingressClassName: 'internal' } }, 'kubectl-edit');
    const internal = await cluster.api.create(ingressClass('internal', true));
    const operator = await cluster.start();
    await cluster.seesCondition(parent, { status: 'True' }).finally(() => cluster.api.delete(internal));
    await cluster.expectRest(operator);
    expect((await cluster.api.get(server())).spec.ingressClassName).toBe('internal');
  });

  test('a hold outlasts a refused spec, and a try of another carrier', async () => {
    const byHand = ingressTo('argocd-server', child('Ingress').metadata, { ingressClassName: 'edge' });
    byHand.spec.rules = [A, B].map((host) => ({ ...byHand.spec.rules[0], host }));
    const ingress = await accept(await cluster.api.create(byHand));
    const { operator, parent } = await expose(cluster, { hosts: [A], ingress: {} });
    await cluster.seesCondition(parent, saying('Held', `spec.hosts: ["${A}","${B}"]`));
    await edit(parent, { argocd: 'absent' });
    await cluster.seesCondition(parent, { reason: 'ArgoCDNotFound' });
    expect(ingressHosts(await cluster.api.get(ingress))).toEqual([A, B]);

    await edit(parent, { argocd: 'argocd', ingress: null, gateway: { parentRefs } });
    await cluster.seesExactly(ingress, ingressHosts, [A]);
    await edit(parent, { ingress: {}, gateway: null });
    await cluster.seesCondition(parent, saying('Held', 'spec.ingress.className: "edge"'));
    await cluster.expectRest(operator);
    await edit(parent, { ingress: EDGE });
    await cluster.seesCondition(parent, { status: 'True' });
    await edit(parent, { ingress: { className: null } });
    await cluster.seesExactly(ingress, ({ spec }) => spec.ingressClassName, undefined);
  });

  test.each([443, 8443])(
    'the lines for a hand-made redirect to port %d are under httpRedirect, and end its hold',
    async (port) => {
      const refs = [...httpRedirect.parentRefs, { name: 'inner', sectionName: 'http' }];
      const requestRedirect = { scheme: 'https', port, statusCode: 301 };
      const rules = [{ filters: [{ type: 'RequestRedirect', requestRedirect }] }];
      const spec = { parentRefs: refs, hostnames: [A], rules };
      await cluster.api.create({ ...child('HTTPRoute', 'public-redirect'), spec });
      const { parent } = await expose(cluster, { hosts: [A], gateway: { parentRefs, httpRedirect } });
      const { message } = await cluster.seesCondition(parent, { reason: 'Held' });
      const [, lines] = /add to the ArgoCDExposure: (.*)\. To drop/.exec(message);
      const added = lines.split('; ').map((line) => /^spec\.gateway\.httpRedirect\.(\w+): (.*)$/.exec(line));
      expect(added.map((match) => match?.[1])).toEqual(
        port === 443 ? ['parentRefs'] : ['parentRefs', 'port'],
      );
      const stated = Object.fromEntries(added.map(([, field, value]) => [field, JSON.parse(value)]));
      await edit(parent, { gateway: { httpRedirect: stated } });
      await cluster.seesCondition(parent, { status: 'True' });
    },
  );

  test('no line offers to serve Argo CD at a host that was only redirected', async () => {
    const rules = [{ filters: [{ type: 'RequestRedirect', requestRedirect: { scheme: 'https' } }] }];
    const spec = { ...httpRedirect, hostnames: [A, B], rules };
    await cluster.api.create({ ...child('HTTPRoute', 'public-redirect'), spec });
    const { parent } = await expose(cluster, { hosts: [A], gateway: { parentRefs, httpRedirect } });
    const { message } = await cluster.seesCondition(parent, saying('Held', B));
    expect(message).not.toContain('spec.hosts');
  });

  test("an HTTPRoute's match and filter are held, and no rule is added without them", async () => {
    const filters = [
      { type: 'ExtensionRef', extensionRef: { group: 'traefik.io', kind: 'Middleware', name: 'office' } },
    ];
    const matches = [{ path: { type: 'PathPrefix', value: '/' }, method: 'GET' }];
    const spec = {
      parentRefs,
      hostnames: [B],
      rules: [{ matches, filters, backendRefs: [{ name: 'argocd-server', port: 443 }] }],
    };
    const route = await cluster.api.create({ ...child('HTTPRoute'), spec });
    await cluster.api.patch(route, annotated({ dns: 'x' }), 'manager');
    const { operator, parent } = await expose(cluster, { hosts: [A], grpc: true, gateway: { parentRefs } });
    await cluster.seesCondition(parent, saying('Held', `spec.gateway.filters: [{`));
    await cluster.expectRest(operator);
    await cluster.sees(route, {
      ...annotated({ dns: 'x' }),
      spec: { hostnames: [A], rules: [{ matches, filters, backendRefs: [{ port: 80 }] }] },
    });

    await edit(parent, { gateway: { filters } });
    await cluster.api.patch(route, annotated({ 'argocd-ingress.dev/adopt': 'true' }));
    await cluster.seesExactly(
      route,
      ({ spec }) => spec.rules.map((rule) => [rule.filters, rule.matches[0].method]),
      [
        [filters, undefined],
        [filters, undefined],
      ],
    );
  });
});

describe('never lie', () => {
  test('a mistyped class is not Ready behind the old address, on an ArgoCD as on an exposure', async () => {
    const server = serverIngress({ ingressClassName: 'edge' }, { insecure: true }).server;
    const { instance, parent } = await expose(cluster, { hosts: [A], ingress: EDGE }, server);
    for (const name of ['public', 'argocd-server']) await accept(child('Ingress', name));
    await cluster.seesCondition(parent, READY);
    await cluster.seesCondition(instance, { ...READY, type: ARGOCD_READY });
    await edit(parent, { ingress: { className: 'egde' } });
    await edit(instance, serverIngress({ ingressClassName: 'egde' }));
    await cluster.seesCondition(parent, notReady('IngressClassNotFound'));
    await cluster.seesCondition(instance, { ...notReady('IngressClassNotFound'), type: ARGOCD_READY });
  });

  test("the URL and the address are the Gateway's, its conditions cause no pass, and without it nothing is Ready", async () => {
    const { tls } = LISTENERS[1];
    const listeners = [
      { name: 'shop', port: 443, protocol: 'HTTPS', hostname: 'shop.example.com', tls },
      { name: 'cd', port: 9443, protocol: 'HTTPS', hostname: 'cd.example.com', tls },
    ];
    const edge = await cluster.api.create(gateway(cluster.ns, 'shared', listeners));
    await cluster.api.patchStatus(edge, { addresses: [{ value: '192.0.2.1' }] });
    const { operator, parent } = await expose(cluster, { gateway: { parentRefs: [{ name: 'shared' }] } });
    await accept(child('HTTPRoute'));
    await cluster.seesCondition(parent, READY);
    await cluster.sees(parent, { status: { url: 'https://cd.example.com:9443', address: '192.0.2.1' } });

    await operator.quiet();
    const passes = await operator.passes();
    const programmed = {
      type: 'Programmed',
      status: 'True',
      reason: 'Programmed',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    };
    await cluster.api.patchStatus(edge, { conditions: [programmed] });
    await operator.quiet();
    expect(await operator.passes()).toBe(passes);

    await cluster.api.delete(edge);
    await cluster.seesCondition(parent, notReady('GatewayNotFound'));
  });

  test('a refused change to a webhook still shows the UI that is live', async () => {
    const { parent } = await expose(cluster, { ingress: EDGE });
    await cluster.seesCondition(parent, { status: 'True' });
    await edit(parent, { endpoint: 'webhook', backendService: { type: 'LoadBalancer' } });
    await cluster.seesCondition(parent, notReady('WebhookTooWide'));
    await cluster.sees(parent, { status: { endpoint: 'server', url: 'http://cd.example.com' } });
  });

  test('an exposure that no operator has seen does not look finished', async () => {
    const parent = await cluster.api.create(exposure(cluster.ns, { argocd: 'argocd', ingress: {} }));
    expect(parent.status).toEqual({ observedGeneration: -1 });
  });
});

describe('additions to an exposure', () => {
  test('filters and a Service of its own cause no write at rest, and what leaves a filter leaves the route', async () => {
    const urlRewrite = {
      hostname: 'inner.example.com',
      path: { type: 'ReplacePrefixMatch', replacePrefixMatch: '/' },
    };
    const filters = [
      { type: 'URLRewrite', urlRewrite },
      {
        type: 'RequestMirror',
        requestMirror: { backendRef: { name: 'audit', port: 80 }, fraction: { numerator: 1 } },
      },
    ];
    const backendService = { type: 'LoadBalancer', annotations: { internal: 'true' } };
    const { operator, parent } = await expose(cluster, { backendService, gateway: { parentRefs, filters } });
    await cluster.sees(child('HTTPRoute'), {
      spec: { rules: [{ filters, backendRefs: [{ name: 'public-backend' }] }] },
    });
    await cluster.sees(child('Service', 'public-backend'), {
      ...annotated({ internal: 'true' }),
      spec: { type: 'LoadBalancer' },
    });
    await cluster.expectRest(operator);
    expect(operator.writes().filter((write) => /^PATCH.*(routes|services)\//.test(write))).toEqual([]);

    await edit(parent, {
      backendService: { type: null },
      gateway: { filters: [{ type: 'URLRewrite', urlRewrite: { path: urlRewrite.path } }] },
    });
    await cluster.seesExactly(child('HTTPRoute'), ({ spec }) => spec.rules[0].filters[0].urlRewrite, {
      path: urlRewrite.path,
    });
    await cluster.seesExactly(
      child('Service', 'public-backend'),
      ({ spec }) => [spec.type, spec.ports[0].nodePort],
      ['ClusterIP', undefined],
    );
    await edit(parent, { backendService: null });
    await cluster.seesGone(child('Service', 'public-backend'));
  });

  const helmInstall = async () => {
    for (const object of [serverService, serverDeployment]) await cluster.api.create(object(cluster.ns));
    return cluster.api.create(cmdParams(cluster.ns, { 'server.insecure': 'true' }));
  };
  const ofService = () =>
    exposure(cluster.ns, { service: { name: 'argocd-server' }, hosts: [A], gateway: { parentRefs } });
  const watchesDeployments = ({ proxy }) =>
    proxy.requests.some(({ url }) => /deployments|configmaps/.test(url));

  test("a Service's name is enough, nothing is watched before that, and later changes are followed", async () => {
    const params = await helmInstall();
    const operator = await cluster.start();
    await cluster.seesCondition(await cluster.api.create(argocd(cluster.ns, serverIngress())), {
      status: 'True',
    });
    expect(watchesDeployments(operator)).toBe(false);
    const parent = await cluster.api.create(ofService());
    const rule = (value) => ({
      spec: { rules: [{ matches: [{ path: { value } }], backendRefs: [{ port: 80 }] }] },
    });
    await cluster.sees(child('HTTPRoute'), rule('/'));
    await cluster.api.patch(params, { data: { 'server.rootpath': '/cd' } });
    await cluster.sees(child('HTTPRoute'), rule('/cd'));
    await cluster.api.patch(serverDeployment(cluster.ns), [
      { op: 'add', path: '/spec/template/spec/containers/0/args/-', value: '--insecure=false' },
    ]);
    await cluster.seesCondition(parent, notReady('RedirectLoop'));
  });

  test('a discovered root path stays while the Deployment is away, and goes when the server has none', async () => {
    const params = await helmInstall();
    await cluster.api.patch(params, { data: { 'server.rootpath': '/cd' } });
    const operator = await cluster.start();
    const stated = ofService();
    Object.assign(stated.spec.service, { port: 80, tls: false });
    const parent = await cluster.api.create(stated);
    await cluster.sees(parent, { status: { url: `https://${A}/cd` } });
    const pathOf = ({ spec }) => spec.rules[0].matches[0].path.value;

    await cluster.api.delete(serverDeployment(cluster.ns));
    await cluster.expectRest(operator);
    expect(pathOf(await cluster.api.get(child('HTTPRoute')))).toBe('/cd');

    // It says nothing of another Service, and still holds for this one afterwards.
    await edit(parent, { service: { name: 'other' } });
    await cluster.seesExactly(child('HTTPRoute'), pathOf, '/');
    await cluster.seesCondition(parent, { status: 'True' });
    await edit(parent, { service: { name: 'argocd-server' } });
    await cluster.seesExactly(child('HTTPRoute'), pathOf, '/cd');

    await cluster.api.patch(params, { data: { 'server.rootpath': null } });
    await cluster.api.create(serverDeployment(cluster.ns));
    await cluster.seesExactly(child('HTTPRoute'), pathOf, '/');
    await cluster.seesExactly(parent, ({ status }) => status.rootPath, undefined);
  });

  test('with discovery off, the TLS mode is asked for', async () => {
    await helmInstall();
    const operator = await cluster.start({ args: [`--namespace=${cluster.ns}`, '--discovery=false'] });
    await cluster.seesCondition(
      await cluster.api.create(ofService()),
      notReady('ServerSettingsUnknown', 'spec.service.tls'),
    );
    expect(watchesDeployments(operator)).toBe(false);
  });
});
