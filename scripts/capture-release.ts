// Records what a release stores in a cluster, for test/cluster/upgrade.test.ts.
// Usage: node --import tsx scripts/capture-release.ts BUILT_CHECKOUT_OF_THE_RELEASE
import { dump } from 'js-yaml';
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { argocd, exposure, ingressClass, ownerReference, serverService } from '../test/fixtures/objects.ts';
import { ref } from '../test/support/api.ts';
import { ControlPlane } from '../test/support/control-plane.ts';
import { EXPOSURE_CRD, installCrds, REFERENCE_DATA } from '../test/support/crds.ts';
import { RunningOperator } from '../test/support/operator.ts';
import { listStored, NAMESPACE } from '../test/support/snapshot.ts';

const checkout = process.argv[2];
assert(checkout, 'name a built checkout of the release');
assert(REFERENCE_DATA, 'set REFERENCE_DATA: defaults and field ownership must come from the real CRDs');
const { version, bin } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));

const plane = await ControlPlane.start();
const { api } = plane;
const real = ['argocd-v0.18.0.yaml', 'gateway-api-v1.6.1', 'openshift-route.yaml'];
await installCrds(
  api,
  join(checkout, EXPOSURE_CRD),
  ...real.map((name) => join(REFERENCE_DATA, 'crds', name)),
);
await plane.createNamespace(NAMESPACE);

await createEdgeAndServices();
await createInstance();
await createExposures();
const operator = await RunningOperator.start(plane, { bin: join(checkout, bin['argocd-ingress']) });
await operator.quiet(3000);
await editAsOthersDo();
await operator.quiet(3000);
await acceptChildren();
await operator.quiet(3000);

const folder = `test/fixtures/releases/${version}`;
mkdirSync(folder, { recursive: true });
copyFileSync(join(checkout, EXPOSURE_CRD), join(folder, 'crd.yaml'));
const documents = (await listStored(api)).map((object) => dump(object, { flowLevel: 4, lineWidth: -1 }));
writeFileSync(
  join(folder, 'objects.yaml'),
  [`# What release ${version} stored, from scripts/capture-release.ts. Never edit it.\n`, ...documents].join(
    '---\n',
  ),
);
await operator.stop();
await plane.stop();

async function createEdgeAndServices() {
  const secret = { mode: 'Terminate', certificateRefs: [{ name: 'edge' }] };
  const listeners = [
    { name: 'http', port: 80, protocol: 'HTTP' },
    { name: 'https', port: 443, protocol: 'HTTPS', tls: secret },
    { name: 'passthrough', port: 8443, protocol: 'TLS', tls: { mode: 'Passthrough' } },
  ];
  const webhookPorts = [{ name: 'webhook', port: 7000 }];
  for (const object of [
    ingressClass('edge'),
    { ...ref('GatewayClass', undefined, 'edge'), spec: { controllerName: 'example.com/gateway' } },
    { ...ref('Gateway', NAMESPACE, 'edge'), spec: { gatewayClassName: 'edge', listeners } },
    serverService(NAMESPACE),
    serverService(NAMESPACE, 'helm-argocd-server'),
    { ...ref('Service', NAMESPACE, 'argocd-applicationset-controller'), spec: { ports: webhookPorts } },
  ]) {
    await api.create(object);
  }
}

/**
 * An ArgoCD whose three Ingresses exist already: one from argocd-operator that lacks the class,
 * one from argocd-operator that is right as it is, and one from a person.
 */
async function createInstance() {
  const section = (host) => ({
    host,
    ingress: {
      enabled: true,
      ingressClassName: 'edge',
      tls: [{ hosts: [host], secretName: 'cd-tls' }],
      annotations: { team: 'platform', tier: 'gold' },
    },
  });
  const [server, grpc, webhookServer] = ['cd', 'grpc', 'sets'].map((name) => section(`${name}.example.com`));
  const parent = await api.create(
    argocd(NAMESPACE, { server: { ...server, insecure: true, grpc }, applicationSet: { webhookServer } }),
  );

  const existing = (
    name,
    { host, ingress: { annotations, tls, ingressClassName } },
    [service, port],
    path = '/',
  ) => {
    const backend = { service: { name: service, port: { name: port } } };
    const rules = [{ host, http: { paths: [{ path, pathType: 'ImplementationSpecific', backend }] } }];
    const labels = {
      'app.kubernetes.io/name': name,
      'app.kubernetes.io/part-of': 'argocd',
      'app.kubernetes.io/managed-by': 'argocd',
    };
    const metadata = { namespace: NAMESPACE, name, labels, annotations };
    return { ...ref('Ingress'), metadata, spec: { ingressClassName, tls, rules } };
  };
  const withoutClass = existing('argocd-server', server, ['argocd-server', 'http']);
  delete withoutClass.spec.ingressClassName;
  for (const ingress of [withoutClass, existing('argocd-grpc', grpc, ['argocd-server', 'https'])]) {
    ingress.metadata.ownerReferences = [ownerReference(parent)];
    await api.create(ingress, 'manager');
  }
  const controller = 'argocd-applicationset-controller';
  await api.create(
    existing(controller, webhookServer, [controller, 'webhook'], '/api/webhook'),
    'kubectl-create',
  );
}

async function createExposures() {
  const on = (sectionName, fields) => ({ parentRefs: [{ name: 'edge', sectionName }], ...fields });
  const helm = { name: 'helm-argocd-server', port: 443, tls: true };
  const backendTLS = { hostname: 'argocd-server', caCertificateRefs: [{ name: 'argocd-ca' }] };
  const marks = { labels: { shard: 'public' }, annotations: { team: 'platform', tier: 'gold' } };
  const specs = {
    public: { ...marks, gateway: on('https', { timeouts: { request: '5m' }, httpRedirect: on('http') }) },
    cli: { endpoint: 'grpc', gateway: on('https') },
    sets: { endpoint: 'applicationSetWebhook', gateway: on('https') },
    reencrypt: { service: helm, gateway: on('https', { backendTLS }) },
    passthrough: { service: helm, gateway: on('passthrough', { passthrough: true }) },
    office: {
      ...marks,
      hosts: ['office.example.com', 'vpn.example.com'],
      ingress: { className: 'edge', tls: [{}] },
    },
    hooks: { endpoint: 'webhook', ingress: { className: 'edge', tls: [{ secretName: 'hooks-tls' }] } },
    openshift: { ...marks, hosts: ['a', 'b', 'c'].map((name) => `${name}.apps.example.com`), route: {} },
  };
  for (const [name, spec] of Object.entries(specs)) {
    const target = spec.service ? {} : { argocd: 'argocd' };
    await api.create(exposure(NAMESPACE, { ...target, hosts: [`${name}.cd.example.com`], ...spec }, name));
  }
}

/** Gives the children a history: a repair, another controller's annotation, and a certificate for each Route. */
async function editAsOthersDo() {
  const office = ref('Ingress', NAMESPACE, 'office');
  await api.patch(office, { spec: { ingressClassName: 'other' } }, 'kubectl-edit');
  await api.patch(office, { metadata: { annotations: { 'example.com/dns': 'done' } } }, 'dns-controller');
  for (const route of await api.list(ref('Route', NAMESPACE))) {
    const tls = { certificate: `certificate of ${route.spec.host}`, key: `key of ${route.spec.host}` };
    await api.patch(route, { spec: { tls } }, 'certificate-controller');
  }
}

/** Writes the status that an ingress controller, a gateway and a router would. */
async function acceptChildren() {
  const lastTransitionTime = new Date().toISOString().replace(/\.\d+/, '');
  const controllerName = 'example.com/gateway';
  const conditions = ({ metadata }, ...types) =>
    types.map((type) => ({
      type,
      status: 'True',
      reason: type,
      message: '',
      lastTransitionTime,
      observedGeneration: metadata.generation,
    }));
  const accepted = (route) => ({
    parents: route.spec.parentRefs.map((parentRef) => ({
      parentRef,
      controllerName,
      conditions: conditions(route, 'Accepted', 'ResolvedRefs'),
    })),
  });
  const statuses = {
    Gateway: (gateway) => ({
      addresses: [{ type: 'IPAddress', value: '192.0.2.2' }],
      conditions: conditions(gateway, 'Accepted', 'Programmed'),
    }),
    Ingress: () => ({ loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } }),
    HTTPRoute: accepted,
    GRPCRoute: accepted,
    TLSRoute: accepted,
    BackendTLSPolicy: (policy) => ({
      ancestors: [
        { ancestorRef: { name: 'edge' }, controllerName, conditions: conditions(policy, 'Accepted') },
      ],
    }),
    Route: ({ spec: { host } }) => ({
      ingress: [{ host, routerName: 'default', conditions: [{ type: 'Admitted', status: 'True' }] }],
    }),
  };
  for (const [kind, statusOf] of Object.entries(statuses)) {
    for (const object of await api.list(ref(kind, NAMESPACE))) {
      await api.patchStatus(object, statusOf(object), 'edge-controller');
    }
  }
}
