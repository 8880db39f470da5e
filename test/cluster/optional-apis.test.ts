import { expect, test } from '@jest/globals';
import { GATEWAY_CRDS, OLD_ARGOCD_CRD, ROUTE_CRD } from '../fixtures/crds.ts';
import { argocd, exposure, serverIngress } from '../fixtures/objects.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD, installCrds, readObjects, SMALL_ARGOCD_CRD } from '../support/crds.ts';
import { eventually } from '../support/wait.ts';

const cluster = useCluster();
const PROMISED_MS = 10_000;
const target = { service: { name: 'cd', port: 80, tls: false }, hosts: ['cd.example.com'] };

test('the operator waits for the ArgoCD CRD, starts when it arrives, and follows an upgrade to v1beta1', async () => {
  const operator = await cluster.start();
  expect(operator.process.output()).toMatch(/ArgoCD CRD.*waiting/);
  await installCrds(cluster.api, OLD_ARGOCD_CRD);
  await cluster.api.create(argocd(cluster.ns, serverIngress(), 'argocd', 'argoproj.io/v1alpha1'));
  const ingress = await cluster.sees(cluster.ref('Ingress', 'argocd-server'), {}, PROMISED_MS);
  await operator.quiet();

  const [upgrade] = readObjects(SMALL_ARGOCD_CRD);
  upgrade.spec.versions.push({ ...OLD_ARGOCD_CRD.spec.versions[0], storage: false });
  await installCrds(cluster.api, upgrade);
  await cluster.seesCondition(cluster.ref('ArgoCD', 'argocd'), { status: 'True' }, 40_000);
  expect(await cluster.api.get(ingress)).toEqual(ingress);
});

test('Gateway API may come, go and come again while the operator runs', async () => {
  await cluster.start();
  await installCrds(cluster.api, EXPOSURE_CRD);
  const parent = await cluster.api.create(
    exposure(cluster.ns, { ...target, gateway: { parentRefs: [{ name: 'edge' }] } }),
  );
  const routes = GATEWAY_CRDS.find(({ spec }) => spec.names.kind === 'HTTPRoute');
  for (let round = 0; round < 2; round++) {
    await cluster.seesCondition(parent, { reason: 'ApiNotInstalled' }, PROMISED_MS);
    await installCrds(cluster.api, routes);
    await cluster.seesCondition(parent, { status: 'True' }, PROMISED_MS);
    await cluster.sees(cluster.ref('HTTPRoute', 'public'));
    await cluster.api.delete(routes);
  }
});

test('an API that is registered and down is unavailable, not absent, and the rest goes on', async () => {
  await installCrds(cluster.api, EXPOSURE_CRD);
  // As OpenShift serves Routes: through an aggregated server, here one whose Service does not exist.
  const aggregated = await cluster.api.create({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1.route.openshift.io' },
    spec: {
      group: 'route.openshift.io',
      version: 'v1',
      groupPriorityMinimum: 100,
      versionPriority: 10,
      insecureSkipTLSVerify: true,
      service: { namespace: cluster.ns, name: 'missing' },
    },
  });
  await eventually(() =>
    expect(cluster.api.send('GET', '/apis/route.openshift.io/v1')).rejects.toMatchObject({ code: 503 }),
  );
  await cluster.start();
  const parent = await cluster.api.create(exposure(cluster.ns, { ...target, route: {} }));
  const sibling = await cluster.api.create(exposure(cluster.ns, { ...target, ingress: {} }, 'sibling'));
  await cluster.seesCondition(parent, { status: 'False', reason: 'ApiUnavailable' });
  await cluster.seesCondition(sibling, { status: 'True' });

  await cluster.api.delete(aggregated);
  await installCrds(cluster.api, ROUTE_CRD);
  await cluster.seesCondition(parent, { status: 'True' }, PROMISED_MS);
});
