// Real requests through Traefik, which reads its routes from the test control plane.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect, createServer as createH2cServer } from 'node:http2';
import { buffer, text } from 'node:stream/consumers';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import { argocd, exposure, ingressClass, serverIngress, serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { findBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { freePorts } from '../support/processes.ts';
import { eventually } from '../support/wait.ts';

const GATEWAY = 'gateway.networking.k8s.io';
const parentRefs = [{ name: 'edge', namespace: 'default' }];
const grpcFrame = (message) =>
  Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), Buffer.from(message)]);
const [label, crds] = withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1').at(-1);

(findBinary('traefik') ? describe : describe.skip)(`Traefik, with ${label}`, () => {
  const cluster = useCluster([SMALL_ARGOCD_CRD, EXPOSURE_CRD, crds]);
  const web = createServer((incoming, response) => response.end(`Argo CD at ${incoming.url}`));
  // Speaks HTTP/2 only, so a call passes only if the gateway has been told to use h2c.
  const grpc = createH2cServer(async (incoming, response) => {
    const message = (await buffer(incoming)).subarray(5);
    response.writeHead(200, { 'content-type': 'application/grpc' }).addTrailers({ 'grpc-status': '0' });
    response.end(grpcFrame(`echo ${message}`));
  });
  let port;

  beforeAll(async () => {
    await Promise.all([web, grpc].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    [port] = await freePorts(1);
    const { api, plane } = cluster;
    await api.create(ingressClass('openshift-default', false, 'traefik.io/ingress-controller'));
    await api.create({
      ...ref('GatewayClass', undefined, 'traefik', `${GATEWAY}/v1`),
      spec: { controllerName: 'traefik.io/gateway-controller' },
    });
    const listeners = [
      { name: 'web', port, protocol: 'HTTP', allowedRoutes: { namespaces: { from: 'All' } } },
    ];
    await api.create({
      ...ref('Gateway', 'default', 'edge'),
      spec: { gatewayClassName: 'traefik', listeners },
    });
    plane.run(findBinary('traefik'), [
      '--global.checkNewVersion=false',
      '--global.sendAnonymousUsage=false',
      `--entryPoints.web.address=127.0.0.1:${port}`,
      '--providers.providersThrottleDuration=100ms',
      '--providers.kubernetesIngress.ingressClass=openshift-default',
      '--providers.kubernetesIngress.ingressEndpoint.hostname=localhost',
      '--providers.kubernetesGateway',
    ]);
  });
  afterAll(() => [web, grpc].forEach((server) => server.close()));

  beforeEach(async () => {
    await cluster.api.create(serverService(cluster.ns));
    await backService('argocd-server', 'http', web);
    await cluster.start();
  });

  function backService(service, portName, server) {
    return cluster.api.create({
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { namespace: cluster.ns, name: service, labels: { 'kubernetes.io/service-name': service } },
      addressType: 'FQDN',
      endpoints: [{ addresses: ['127.0.0.1'], conditions: { ready: true, serving: true } }],
      ports: [{ name: portName, port: server.address().port }],
    });
  }

  async function get(host, path) {
    const [response] = await once(
      request({ host: '127.0.0.1', port, path, headers: { host }, agent: false }).end(),
      'response',
    );
    return { code: response.statusCode, body: await text(response), location: response.headers.location };
  }
  const answers = (host, path, expected) =>
    eventually(async () => expect(await get(host, path)).toMatchObject(expected), 40_000);

  async function expose(fields) {
    await cluster.api.create(argocd(cluster.ns, { server: { insecure: true } }));
    return cluster.api.create(exposure(cluster.ns, { argocd: 'argocd', ...fields }));
  }

  test('an Ingress with no usable class answers 404, and 200 once the ArgoCD has the class', async () => {
    // Traefik has certainly read the first Ingress by the time that it serves this later one.
    const parent = await cluster.api.create(
      argocd(cluster.ns, serverIngress({}, { insecure: true, host: 'cd.example.com' })),
    );
    await cluster.seesCondition(parent, { status: 'True' });
    const later = {
      argocd: 'argocd',
      hosts: ['later.example.com'],
      ingress: { className: 'openshift-default' },
    };
    await cluster.seesCondition(
      await cluster.api.create(exposure(cluster.ns, later)),
      { type: 'Ready', status: 'True' },
      40_000,
    );
    await answers('later.example.com', '/', { code: 200 });
    expect(await get('cd.example.com', '/')).toMatchObject({ code: 404 });

    await cluster.api.patch(parent, { spec: serverIngress({ ingressClassName: 'openshift-default' }) });
    await answers('cd.example.com', '/applications', { code: 200, body: 'Argo CD at /applications' });
  });

  test('an HTTPRoute serves, and its exposure goes Ready with the URL of the listener', async () => {
    const parent = await expose({ hosts: ['route.example.com'], gateway: { parentRefs } });
    await cluster.seesCondition(parent, { type: 'Ready', status: 'True', reason: 'Accepted' }, 40_000);
    await answers('route.example.com', '/applications', { code: 200, body: 'Argo CD at /applications' });
    // Only an operator that watches the Gateway's namespace can know the listener.
    await cluster.operators[0].stop();
    await cluster.start({ args: [] });
    await cluster.sees(parent, { status: { url: `http://route.example.com:${port}` } });
  });

  test('the redirect route sends HTTP to HTTPS', async () => {
    const httpRedirect = { parentRefs: [{ ...parentRefs[0], sectionName: 'web' }] };
    await expose({
      hosts: ['secure.example.com'],
      gateway: { parentRefs: [{ ...parentRefs[0], sectionName: 'https' }], httpRedirect },
    });
    await answers('secure.example.com', '/login', {
      code: 301,
      location: 'https://secure.example.com/login',
    });
  });

  test('a gRPC call passes', async () => {
    await backService('public-h2c', 'grpc', grpc);
    await expose({ endpoint: 'grpc', hosts: ['grpc.example.com'], gateway: { parentRefs } });
    await eventually(async () => {
      const session = connect(`http://127.0.0.1:${port}`).on('error', () => {});
      const headers = {
        ':method': 'POST',
        ':authority': 'grpc.example.com',
        ':path': '/version.VersionService/Version',
      };
      const call = session
        .request({ ...headers, 'content-type': 'application/grpc', te: 'trailers' })
        .end(grpcFrame('hello'));
      let status;
      call.on('trailers', (trailers) => (status = trailers['grpc-status']));
      const answer = await buffer(call).finally(() => session.close());
      expect([answer, status]).toEqual([grpcFrame('echo hello'), '0']);
    }, 40_000);
  });

  test('the webhook-only host takes webhooks and refuses the rest', async () => {
    await expose({ endpoint: 'webhook', hosts: ['hooks.example.com'], gateway: { parentRefs } });
    await answers('hooks.example.com', '/api/webhook', { code: 200 });
    for (const path of ['/', '/api/v1/applications', '/api/webhook/x']) {
      expect([path, (await get('hooks.example.com', path)).code]).toEqual([path, 404]);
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
          exposure(cluster.ns, { argocd: 'argocd', endpoint: 'grpc', gateway: { parentRefs } }),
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
