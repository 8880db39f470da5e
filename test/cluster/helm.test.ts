import { describe, expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crd, GATEWAY_CRDS, OLD_ARGOCD_CRD, ROUTE_CRD } from '../fixtures/crds.ts';
import { serverService } from '../fixtures/objects.ts';
import { ref } from '../support/api.ts';
import { findBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { installCrds, readObjects, withReal } from '../support/crds.ts';
import { runProcess } from '../support/processes.ts';
import { eventually } from '../support/wait.ts';

const CHART = 'config/helm/argocd-ingress-operator';
const NAME = 'argocd-ingress-operator';
const CHILD_KINDS = ['Ingress', 'HTTPRoute', 'GRPCRoute', 'TLSRoute', 'BackendTLSPolicy', 'Route', 'Service'];
const crdNamed = (name) => ref('CustomResourceDefinition', undefined, name);
const withHelm = findBinary('helm') ? describe : describe.skip;

async function helm(cluster, ...args) {
  const env = { HOME: cluster.plane.folder, KUBECONFIG: cluster.plane.kubeconfig };
  const { code, stdout, stderr } = await runProcess(
    findBinary('helm'),
    [...args, `--namespace=${cluster.ns}`],
    { env },
  );
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

withHelm.each(['cluster-wide', 'namespaced'])('the chart with %s RBAC', (mode) => {
  const crds = [
    withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1'),
    withReal(ROUTE_CRD, 'openshift-route.yaml'),
  ].map((rows) => rows.at(-1)[1]);
  const cluster = useCluster(crds, ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement']);

  test("its ServiceAccount's token is enough for every kind of child, and uninstalling leaves them all", async () => {
    const { api, plane, ns } = cluster;
    const team = await plane.createNamespace();
    const scope =
      mode === 'namespaced' ? [`--set=watchNamespaces={${team}}`, '--set=rbac.aggregate=false'] : [];
    await helm(cluster, 'install', NAME, CHART, '--set=crds.argocd=true', ...scope);
    const installed = loadAll(await helm(cluster, 'get', 'manifest', NAME)).filter(Boolean);
    expect(JSON.stringify(installed.flatMap(({ rules }) => rules ?? []))).not.toMatch(/\*|secrets/);
    expect(installed.some(({ kind }) => kind.startsWith('ClusterRole'))).toBe(mode === 'cluster-wide');

    const pod = installed.find(({ kind }) => kind === 'Deployment').spec.template.spec;
    const [{ args, env = [] }] = pod.containers;
    const operator = await cluster.start({
      args: [...args.slice(1), `--leader-election-namespace=${ns}`],
      env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
      user: { token: await plane.tokenFor(ns, pod.serviceAccountName) },
    });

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
    for (const sample of samples.filter(({ kind }) => kind === 'ArgoCDExposure')) {
      await api.patch(sample, {
        spec: sample.spec.ingress
          ? { ingress: null, route: {} }
          : { gateway: null, route: null, ingress: {} },
      });
      await cluster.seesCondition(sample, { status: 'True' });
    }
    await operator.quiet();
    const refused = operator.proxy.requests.filter(
      ({ code, url }) => code === 403 && !(mode === 'namespaced' && url.includes('ingressclasses')),
    );
    expect(refused).toEqual([]);
    expect(new Set(operator.writes(0, 'DELETE').map((write) => write.split('/').at(-2))).size).toBe(
      CHILD_KINDS.length,
    );

    const before = await children();
    expect(await operator.stop()).toBe(0);
    await helm(cluster, 'uninstall', NAME);
    expect(await children()).toEqual(before);
    for (const sample of samples) await cluster.sees(sample);
  });
});

withHelm('the chart', () => {
  const monitoring = ['ServiceMonitor', 'PrometheusRule'].map((kind) =>
    crd({ group: 'monitoring.coreos.com', kind, plural: `${kind.toLowerCase()}s` }),
  );
  const cluster = useCluster([monitoring]);

  test('upgrades its own CRD, and never touches an ArgoCD CRD that exists', async () => {
    await installCrds(cluster.api, OLD_ARGOCD_CRD);
    const theirs = await cluster.api.get(crdNamed('argocds.argoproj.io'));
    await helm(cluster, 'install', NAME, CHART, '--set=crds.argocd=true');

    const next = cluster.plane.file('next-chart');
    cpSync(CHART, next, { recursive: true });
    const template = join(next, 'templates/crd-exposure.yaml');
    writeFileSync(template, readFileSync(template, 'utf8').replace('What to expose, and how.', 'Newer.'));
    await helm(cluster, 'upgrade', NAME, next, '--set=crds.argocd=true');
    await helm(cluster, 'uninstall', NAME);
    expect(JSON.stringify(await cluster.api.get(crdNamed('argocdexposures.argocd-ingress.dev')))).toContain(
      'Newer.',
    );
    expect(await cluster.api.get(theirs)).toEqual(theirs);
  });

  test('installs with every option on, alerts on metrics that exist, and passes the restricted profile with no UID', async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await cluster.api.patch(ref('Namespace', undefined, cluster.ns), { metadata: { labels } });
    const options = ['serviceMonitor', 'prometheusRule', 'networkPolicy'].map(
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
    const installed = Object.fromEntries(
      loadAll(await helm(cluster, 'get', 'manifest', 'second'))
        .filter(Boolean)
        .map((object) => [object.kind, object]),
    );
    expect(Object.keys(installed)).toEqual(
      expect.arrayContaining(['ServiceMonitor', 'NetworkPolicy', 'PodDisruptionBudget']),
    );

    const { spec } = installed.Deployment.spec.template;
    expect(spec.containers[0].args).toContain('--label-selector=a: "b"');
    expect(JSON.stringify(spec)).not.toMatch(/runAsUser|fsGroup/);
    await eventually(() => cluster.api.create({ ...ref('Pod', cluster.ns, 'probe'), spec }));

    const operator = await cluster.start({ args: ['--leader-elect'] });
    const served = Object.keys(await operator.metrics()).map((series) => series.replace(/\{.*/, ''));
    const used = installed.PrometheusRule.spec.groups[0].rules.map(({ expr }) => /(\w+)\{/.exec(expr)[1]);
    expect(served).toEqual(expect.arrayContaining(used));
  });

  test('refuses a value that its schema does not know', async () => {
    await expect(helm(cluster, 'template', NAME, CHART, '--set=replica=3')).rejects.toThrow('replica');
  });
});
