import { beforeEach, describe, expect, test } from '@jest/globals';
import { crd, GATEWAY_CRDS, OLD_ARGOCD_CRD, ROUTE_CRD } from '../fixtures/crds.ts';
import {
  cmdParams,
  exposure,
  gateway,
  ingressClass,
  serverDeployment,
  serverService,
} from '../fixtures/objects.ts';
import { Api, ref } from '../support/api.ts';
import { findBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, installCrds, readObjects, withReal } from '../support/crds.ts';
import { CHART, helm, helmObjects, NAME, startAsDeployed } from '../support/helm.ts';
import { eventually } from '../support/wait.ts';

const RELEASED_CHART = 'test/fixtures/releases/0.1.0/chart';
const CHILD_KINDS = ['Ingress', 'HTTPRoute', 'GRPCRoute', 'TLSRoute', 'BackendTLSPolicy', 'Route', 'Service'];
const DIGEST = `sha256:${'0'.repeat(64)}`;
const crdNamed = (name) => ref('CustomResourceDefinition', undefined, name);
const withHelm = findBinary('helm') ? describe : describe.skip;
const refusals = (operator) =>
  operator.proxy.requests.filter(({ code }) => code === 403).map(({ url }) => url);

/** An insecure Argo CD from its Helm chart, and an exposure that leaves its port and TLS mode to discovery. */
async function exposeByDiscovery({ api }, namespace, spec = {}) {
  await api.apply(serverService(namespace));
  await api.apply(serverDeployment(namespace));
  await api.apply(cmdParams(namespace, { 'server.insecure': 'true' }));
  const whole = { service: { name: 'argocd-server' }, hosts: ['found.example.com'], ingress: {}, ...spec };
  return eventually(() => api.create(exposure(namespace, whole, 'found')));
}

/** Which of these paths a token can read. */
async function readable(plane, token, paths) {
  const api = new Api({ ...plane, token });
  const codes = await Promise.all(
    paths.map((path) =>
      api.send('GET', path).then(
        () => 200,
        ({ code }) => code,
      ),
    ),
  );
  api.agent.destroy();
  return paths.filter((_, index) => codes[index] !== 403);
}

const paramsIn = (namespace) =>
  `/api/v1/namespaces/${namespace}/configmaps?fieldSelector=metadata.name=argocd-cmd-params-cm`;
const deploymentsIn = (namespace) => `/apis/apps/v1/namespaces/${namespace}/deployments`;

withHelm.each(['cluster-wide', 'namespaced'])('the chart with %s RBAC', (mode) => {
  const crds = [
    withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1'),
    withReal(ROUTE_CRD, 'openshift-route.yaml'),
  ].map((rows) => rows.at(-1)[1]);
  const cluster = useCluster(crds, ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement']);

  beforeEach(async () => {
    cluster.team = await cluster.plane.createNamespace();
    const scope =
      mode === 'namespaced' ? [`--set=watchNamespaces={${cluster.team}},rbac.readClasses=true`] : [];
    await helm(cluster, 'install', NAME, CHART, '--set=crds.argocd=true', '--take-ownership', ...scope);
    Object.assign(
      cluster,
      await startAsDeployed(cluster, await helmObjects(cluster, 'get', 'manifest', NAME)),
    );
  });

  test("its ServiceAccount's token is enough for every kind of child, and uninstalling leaves them all", async () => {
    const { api, team, operator } = cluster;
    const samples = readObjects('config/samples').map((sample) => ({
      ...sample,
      metadata: { ...sample.metadata, namespace: team },
    }));
    for (const object of [serverService(team), serverService(team, 'argo-cd-argocd-server'), ...samples])
      await eventually(() => api.create(object));
    const children = async () =>
      (await Promise.all(CHILD_KINDS.map((kind) => api.list(ref(kind, team)))))
        .flat()
        .filter(({ metadata }) => metadata.ownerReferences);
    for (const sample of samples) await cluster.seesCondition(sample, { status: 'True' });
    const created = await children();
    expect([...new Set(created.map(({ kind }) => kind))]).toEqual(CHILD_KINDS);

    // Adoption is the write that the admission plugin asks the most of. Doing it twice repeats an Event.
    for (const child of [...created, created[0]]) {
      await api.patch(child, { metadata: { ownerReferences: null } });
      await cluster.sees(child, { metadata: { ownerReferences: child.metadata.ownerReferences } });
      if (child === created[0]) await operator.quiet();
    }
    // With a new host and a new carrier, no old child is asked for any more.
    for (const sample of samples.filter(({ kind }) => kind === 'ArgoCDExposure')) {
      const carrier = sample.spec.ingress
        ? { ingress: null, route: {} }
        : { gateway: null, route: null, grpc: null, ingress: {} };
      await api.patch(sample, { spec: { ...carrier, hosts: [`${sample.metadata.name}.example.org`] } });
    }
    await eventually(() => {
      const deleted = new Set(operator.writes(0, 'DELETE').map((write) => write.split('/').at(-2)));
      expect([...deleted]).toHaveLength(CHILD_KINDS.length);
    });
    await operator.quiet();
    expect(refusals(operator)).toEqual([]);

    const before = await children();
    expect(await operator.stop()).toBe(0);
    await helm(cluster, 'uninstall', NAME);
    expect(await children()).toEqual(before);
    for (const sample of samples) await cluster.sees(sample);
  });

  test('it is enough for discovery and for picking a provider', async () => {
    const { api, team, operator } = cluster;
    // The names say nothing, so only the controller of each class can show that it is Traefik.
    await api.create(ingressClass('front', false, 'traefik.io/ingress-controller'));
    await api.create({
      ...ref('GatewayClass', undefined, 'front'),
      spec: { controllerName: 'traefik.io/gateway-controller' },
    });
    await api.create(gateway(team, 'edge', undefined, 'front'));

    const parent = await exposeByDiscovery(cluster, team, {
      endpoint: 'grpc',
      ingress: { className: 'front' },
    });
    await cluster.seesCondition(parent, { status: 'True' });
    const own = (await api.list(ref('Service', team))).find(({ metadata }) => metadata.ownerReferences);
    expect(own.metadata.annotations).toEqual({
      'traefik.ingress.kubernetes.io/service.serversscheme': 'h2c',
    });

    await api.patch(parent, { spec: { ingress: { className: 'fornt' } } });
    await cluster.seesCondition(parent, { type: 'Ready', reason: 'IngressClassNotFound' });

    const parentRefs = [{ name: 'edge', sectionName: 'https' }];
    await api.patch(parent, { spec: { endpoint: 'server', ingress: null, gateway: { parentRefs } } });
    await cluster.sees(ref('HTTPRoute', team, 'found'), {
      spec: { rules: [{ backendRefs: [{ port: 80 }] }] },
    });
    await api.patch(cmdParams(team), { data: { 'server.insecure': 'false' } });
    await cluster.seesCondition(parent, { type: 'Ready', reason: 'RedirectLoop' });

    expect(operator.process.output()).toContain('watching gatewayclasses');
    expect(refusals(operator)).toEqual([]);
  });

  test('it reads no Secret, and no ConfigMap but argocd-cmd-params-cm', async () => {
    const { plane, ns, team, token } = cluster;
    const others = ['/api/v1', `/api/v1/namespaces/${team}`, `/api/v1/namespaces/${ns}`].flatMap((base) =>
      ['secrets', 'configmaps'].flatMap((plural) =>
        ['', '/argocd-cm', '?fieldSelector=metadata.name=argocd-cm'].map((end) => `${base}/${plural}${end}`),
      ),
    );
    const granted = [paramsIn(team), deploymentsIn(team)];
    const elsewhere = [paramsIn('default'), deploymentsIn('default')];
    expect(await readable(plane, token, [...others, ...granted, ...elsewhere])).toEqual(
      mode === 'namespaced' ? granted : [...granted, ...elsewhere],
    );
    const installed = await helmObjects(cluster, 'get', 'manifest', NAME);
    expect(JSON.stringify(installed.flatMap(({ rules }) => rules ?? []))).not.toMatch(/\*|secrets/);
  });
});

withHelm('the chart', () => {
  const monitoring = ['ServiceMonitor', 'PrometheusRule'].map((kind) =>
    crd({ group: 'monitoring.coreos.com', kind, plural: `${kind.toLowerCase()}s` }),
  );
  const cluster = useCluster([monitoring]);

  beforeEach(async () => {
    const definition = crdNamed('argocdexposures.argocd-ingress.dev');
    if (await cluster.api.get(definition)) await cluster.api.delete(definition);
    await cluster.seesGone(definition);
  });

  const stated = (namespace) =>
    exposure(namespace, {
      service: { name: 'argocd-server', port: 80, tls: false },
      hosts: ['cd.example.com'],
      ingress: {},
    });

  test.each([
    ['the same values', ['--set=replicas=3']],
    ['--reuse-values', ['--reuse-values']],
  ])('upgrades from 0.1.0 with %s to what a new install has', async (_, flags) => {
    const { api, ns } = cluster;
    await helm(cluster, 'install', NAME, RELEASED_CHART, '--set=replicas=3');
    const old = await eventually(() => api.create(stated(ns)));
    await helm(cluster, 'upgrade', NAME, CHART, ...flags);

    const installed = await helmObjects(cluster, 'get', 'manifest', NAME);
    expect(installed).toEqual(await helmObjects(cluster, 'template', NAME, CHART, '--set=replicas=3'));
    const { operator } = await startAsDeployed(cluster, installed);
    for (const parent of [old, await exposeByDiscovery(cluster, ns)])
      await cluster.seesCondition(parent, { status: 'True' });
    expect(refusals(operator)).toEqual([]);
  });

  test('someone with no cluster-wide rights can install 0.1.0, and upgrade it', async () => {
    const { api, plane, ns } = cluster;
    await installCrds(api, EXPOSURE_CRD);
    await plane.kubectl([
      '-n',
      ns,
      'create',
      'rolebinding',
      'owner',
      '--clusterrole=cluster-admin',
      `--serviceaccount=${ns}:owner`,
    ]);
    const asOwner = `--kube-token=${await plane.tokenFor(ns, 'owner')}`;
    const values = `--set=watchNamespaces={${ns}},rbac.aggregate=false,crds.exposure=false`;
    await helm(cluster, 'install', NAME, RELEASED_CHART, values, asOwner);
    const notes = await helm(cluster, 'upgrade', NAME, CHART, values, asOwner);
    expect(notes).toContain('rbac.readClasses=true');
    expect(notes).toContain(`kubectl get argocdexposures -n ${ns}\n`);

    await startAsDeployed(cluster, await helmObjects(cluster, 'get', 'manifest', NAME));
    await cluster.seesCondition(await exposeByDiscovery(cluster, ns), { status: 'True' });
    await expect(
      helm(cluster, 'upgrade', NAME, CHART, `${values},rbac.readClasses=true`, asOwner),
    ).rejects.toThrow(/clusterroles.* is forbidden/);
  });

  test('with discovery off, it has no access to Deployments or ConfigMaps, asks for none, and says what to state', async () => {
    const { plane, ns } = cluster;
    await helm(cluster, 'install', NAME, CHART, '--set=discovery=false');
    const { operator, token } = await startAsDeployed(
      cluster,
      await helmObjects(cluster, 'get', 'manifest', NAME),
    );
    expect(await readable(plane, token, [paramsIn(ns), deploymentsIn(ns)])).toEqual([]);

    const parent = await exposeByDiscovery(cluster, ns);
    await cluster.seesCondition(parent, { status: 'False', reason: 'ServerSettingsUnknown' });
    await cluster.api.patch(parent, { spec: { service: { tls: false } } });
    await cluster.seesCondition(parent, { status: 'True' });
    expect(refusals(operator)).toEqual([]);
  });

  test('keeps its own CRD on uninstall, and never touches an ArgoCD CRD that exists', async () => {
    await installCrds(cluster.api, OLD_ARGOCD_CRD);
    const theirs = await cluster.api.get(crdNamed('argocds.argoproj.io'));
    for (const command of ['install', 'upgrade'])
      await helm(cluster, command, NAME, CHART, '--set=crds.argocd=true');
    await helm(cluster, 'uninstall', NAME);
    await cluster.sees(crdNamed('argocdexposures.argocd-ingress.dev'));
    expect(await cluster.api.get(theirs)).toEqual(theirs);
  });

  test('installs with every option on, and passes the restricted profile with no UID', async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await cluster.api.patch(ref('Namespace', undefined, cluster.ns), { metadata: { labels } });
    const options = ['serviceMonitor', 'prometheusRule', 'grafanaDashboard', 'networkPolicy'].map(
      (option) => `--set=${option}.enabled=true`,
    );
    await helm(
      cluster,
      'install',
      'second',
      CHART,
      '--set=crds.exposure=false',
      '--set-string=labelSelector=a: "b"',
      ...options,
    );
    const objects = await helmObjects(cluster, 'get', 'manifest', 'second');
    const installed = Object.fromEntries(objects.map((object) => [object.kind, object]));
    expect(installed.ConfigMap.metadata.labels).toMatchObject({ grafana_dashboard: '1' });
    expect(Object.keys(installed)).toEqual(
      expect.arrayContaining(['ServiceMonitor', 'NetworkPolicy', 'PodDisruptionBudget']),
    );

    const { spec } = installed.Deployment.spec.template;
    expect(spec.containers[0].args).toContain('--label-selector=a: "b"');
    expect(JSON.stringify(spec)).not.toMatch(/runAsUser|fsGroup/);
    await eventually(() => cluster.api.create({ ...ref('Pod', cluster.ns, 'probe'), spec }));
  });

  test.each([
    ['localhost:5000/operator', 'tag=1.0', 'localhost:5000/operator:1.0'],
    ['team/operator:1.0', `digest=${DIGEST}`, `team/operator:1.0@${DIGEST}`],
  ])('joins the repository %s and image.%s', async (repository, version, image) => {
    const values = `--set=image.repository=${repository},image.${version}`;
    const objects = await helmObjects(cluster, 'template', NAME, CHART, values);
    const { spec } = objects.find(({ kind }) => kind === 'Deployment');
    expect(spec.template.spec.containers[0].image).toBe(image);
  });

  test.each(['team/operator:1.0', `team/operator@${DIGEST}`])('refuses the repository %s', async (image) => {
    await expect(helm(cluster, 'template', NAME, CHART, `--set=image.repository=${image}`)).rejects.toThrow(
      'set image.tag or image.digest',
    );
  });

  test('refuses a value that its schema does not know', async () => {
    await expect(helm(cluster, 'template', NAME, CHART, '--set=replica=3')).rejects.toThrow('replica');
  });
});
