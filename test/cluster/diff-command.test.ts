import { describe, expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crd, GATEWAY_CRDS } from '../fixtures/crds.ts';
import { deployment, httpRoute, service, withDivisor } from '../fixtures/workloads.ts';
import { ref } from '../support/api.ts';
import { useCluster } from '../support/cluster.ts';
import { REFERENCE_DATA, withReal } from '../support/crds.ts';
import { diff, diffReport, kubectlApply } from '../support/diff.ts';
import { freePorts } from '../support/processes.ts';
import { Proxy } from '../support/proxy.ts';

const cluster = useCluster([withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0').at(-1)[1]]);
const web = () => ref('Deployment', cluster.ns, 'web', 'apps/v1');
const configMap = (name, data = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});

test('the report puts drift first, then only the defaults that trouble Argo CD, and nothing is changed', async () => {
  const manifests = [withDivisor(undefined), configMap('absent'), service([{ port: 80 }])];
  await kubectlApply(cluster, 'server-side', [manifests[0], manifests[2]]);
  const before = await cluster.api.patch(
    web(),
    [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'app:2' }],
    'kubectl-edit',
  );
  const proxy = await Proxy.start(cluster.plane);
  const { code, stdout } = await diff(
    cluster,
    manifests,
    [],
    cluster.plane.writeKubeconfig({ port: proxy.port }),
  ).finally(() => proxy.stop());

  expect(stdout.replaceAll(cluster.ns, 'ns').replace(/\d+ harmless/, 'N harmless')).toBe(`Drift
  Deployment ns/web
    spec.template.spec.containers[name=app].image
      manifest "app:1", live "app:2"  (by kubectl-edit)
  ConfigMap ns/absent
    missing from the cluster

Server defaults that Argo CD shows as OutOfSync
  Deployment ns/web
    spec.template.spec.containers[name=app].env[name=GOMEMLIMIT].valueFrom.resourceFieldRef.divisor
      manifest (unset), live "0"

Drift in 2 of 3 objects.
To quiet Argo CD about 1 default, use -o manifests or -o ignore-differences.
--all shows N harmless differences more.
`);
  expect(code).toBe(1);
  expect(proxy.writes()).toEqual([
    expect.stringContaining('dryRun=All'),
    expect.stringContaining('dryRun=All'),
  ]);
  expect(await cluster.api.get(web())).toEqual(before);
  expect((await diff(cluster, manifests, ['--all'])).stdout).toMatch(/dnsPolicy[^]*Foreign[^]*clusterIP/);
});

test.each([
  [10, 3],
  [300, 12],
])('%i objects share at most %i connections', async (count, connections) => {
  const manifests = Array.from({ length: count }, (_, index) => configMap(`absent-${index}`));
  const proxy = await Proxy.start(cluster.plane);
  const kubeconfig = cluster.plane.writeKubeconfig({ port: proxy.port });
  const { summary } = await diffReport(cluster, manifests, [], kubeconfig).finally(() => proxy.stop());
  expect(summary.drift).toBe(count);
  expect(proxy.connections).toBeLessThanOrEqual(connections);
});

test('an object that cannot be checked gets a reason, and the others their verdicts', async () => {
  await kubectlApply(cluster, 'server-side', [deployment(), configMap('fine')]);
  const gadgets = crd({ group: 'example.com', kind: 'Gadget', plural: 'gadgets' });
  const { code, objects } = await diffReport(cluster, [
    deployment({ imagePullPolicy: 'Sometimes' }),
    ref('Unknown', undefined, 'it', 'example.com/v1'),
    configMap('../secrets/other'),
    configMap('fine'),
    gadgets,
    ref('Gadget', undefined, 'it', 'example.com/v1'),
    configMap('hook', {}, { annotations: { 'helm.sh/hook': 'pre-install' } }),
  ]);
  expect(code).toBe(2);
  expect(objects).toMatchObject([
    { status: 'Error', reason: expect.stringContaining('imagePullPolicy') },
    { status: 'Error', reason: expect.stringContaining('serves no Unknown') },
    { status: 'Error', reason: expect.stringContaining('not a valid Kubernetes name') },
    ...['InSync', 'Missing', 'Missing', 'Skipped'].map((status) => ({ status })),
  ]);
});

test.each([
  [[], 'get'],
  [['get'], 'update'],
])('a user with the verbs %j is told that %s is missing', async (verbs, missing) => {
  await kubectlApply(cluster, 'server-side', deployment());
  const token = await cluster.plane.tokenFor(cluster.ns, 'reader');
  await cluster.plane.kubectl([
    'create',
    'role',
    'reader',
    '-n',
    cluster.ns,
    `--verb=${['watch', ...verbs]}`,
    '--resource=deployments',
  ]);
  await cluster.plane.kubectl([
    'create',
    'rolebinding',
    'reader',
    '-n',
    cluster.ns,
    '--role=reader',
    `--serviceaccount=${cluster.ns}:reader`,
  ]);
  const { code, stdout } = await diff(
    cluster,
    deployment(),
    [],
    cluster.plane.writeKubeconfig({ user: { token } }),
  );
  expect([code, stdout]).toEqual([
    2,
    expect.stringContaining(`you lack the verb "${missing}" on deployments.apps`),
  ]);
});

test('a cluster that cannot be reached, and an empty input, are one error each', async () => {
  const [port] = await freePorts(1);
  const unreachable = await diff(
    cluster,
    [deployment(), configMap('a')],
    [],
    cluster.plane.writeKubeconfig({ port }),
  );
  expect(unreachable).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/^error: cannot reach the API server.*\n$/),
  });
  expect(await diff(cluster, '# nothing\n')).toEqual({
    code: 2,
    stdout: '',
    stderr: 'error: the input holds no Kubernetes objects\n',
  });
});

test("a Secret's values appear in no report and no error", async () => {
  const secret = (name, fields) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, ...fields });
  const applied = ['same', 'changed', 'invalid', 'mistyped'].map((name) =>
    secret(name, { stringData: { a: 'hunter2', b: 'hunter3' } }),
  );
  await kubectlApply(cluster, 'client-side', applied);
  await cluster.api.patch(ref('Secret', cluster.ns, 'changed'), {
    metadata: { annotations: { copy: 'hunter4' } },
  });
  const manifests = [
    applied[0],
    secret('changed', { stringData: { a: 'hunter5', c: 'hunter6' } }),
    secret('invalid', { data: { a: 'hunter7!' } }),
    secret('mistyped', { stringData: { a: ['hunter8'] } }),
  ];

  const { objects, drift } = await diffReport(cluster, manifests);
  expect(objects.map(({ status }) => status)).toEqual(['InSync', 'Drifted', 'Error', 'Error']);
  expect(drift.map(({ path }) => path).sort()).toEqual([
    'data.a',
    'data.b',
    'data.c',
    'metadata.annotations.copy',
  ]);
  for (const args of [['--all'], ['-o', 'json'], ['-o', 'ignore-differences']]) {
    const { stdout, stderr } = await diff(cluster, manifests, args);
    expect(stdout + stderr).not.toMatch(/hunter|aHVudGVy/);
  }
});

const COMMENTED = `# Source: chart/templates/route.yaml
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs:
    - {name: edge}
  rules:
    - backendRefs:
        - name: web # the UI
          port: 80
---
# Untouched
kind:   ConfigMap
apiVersion: v1
metadata: {name: plain}
`;

test('-o manifests writes in just those defaults, and applying its output changes nothing', async () => {
  await kubectlApply(cluster, 'server-side', COMMENTED);
  const { code, stdout } = await diff(cluster, COMMENTED, ['-o', 'manifests']);
  expect([code, stdout]).toEqual([
    0,
    COMMENTED.replace(
      '{name: edge}',
      '{name: edge, "group": "gateway.networking.k8s.io", "kind": "Gateway"}',
    ).replace(
      'port: 80\n',
      'port: 80\n          group: ""\n          kind: "Service"\n          weight: 1\n      matches: [{"path":{"type":"PathPrefix","value":"/"}}]\n',
    ),
  ]);
  await kubectlApply(cluster, 'server-side', stdout);
  await cluster.sees(cluster.ref('HTTPRoute', 'web'), { metadata: { generation: 1 } });
  expect((await diffReport(cluster, stdout)).summary).toMatchObject({ drift: 0, outOfSync: 0 });
});

test('-o ignore-differences names the object, the item and the one value', async () => {
  const manifests = [withDivisor(undefined), httpRoute(), configMap('plain')];
  await kubectlApply(cluster, 'server-side', manifests);
  const { ignoreDifferences } = load((await diff(cluster, manifests, ['-o', 'ignore-differences'])).stdout);
  expect(ignoreDifferences).toEqual([
    {
      group: 'apps',
      kind: 'Deployment',
      name: 'web',
      namespace: cluster.ns,
      jqPathExpressions: [
        '.spec.template.spec.containers[]? | select(.name == "app") | .env[]? | select(.name == "GOMEMLIMIT") | .valueFrom.resourceFieldRef.divisor | select(. == "0")',
      ],
    },
    expect.objectContaining({
      kind: 'HTTPRoute',
      jqPathExpressions: expect.arrayContaining([
        '.spec.rules[]?.backendRefs[]?.kind | select(. == "Service")',
      ]),
    }),
  ]);
});

(REFERENCE_DATA ? describe : describe.skip)('real charts, after a server-side apply', () => {
  const divisors = (count) => Array(count).fill(expect.stringMatching(/resourceFieldRef\.divisor$/));

  test.each([
    ['crossplane-v1.13.2', 'crossplane-system', divisors(8)],
    ['crossplane-v1.14.0', 'crossplane-system', divisors(6)],
    ['crossplane-v1.16.0', 'crossplane-system', divisors(0)],
    ['argo-cd-8.6.3', 'argo-cd', ['spec.rules[0].backendRefs[0].group', 'spec.rules[0].backendRefs[0].kind']],
  ])(
    '%s has no drift, and what troubles Argo CD is explained and fixed',
    async (chart, namespace, explained) => {
      const text = readFileSync(join(REFERENCE_DATA, 'cases', `${chart}.yaml`), 'utf8');
      await cluster.api.apply(ref('Namespace', undefined, (cluster.ns = namespace)));
      await kubectlApply(cluster, 'server-side', text);
      const { code, differences } = await diffReport(cluster, text);
      expect([code, differences.filter(({ outOfSync }) => outOfSync).map(({ path }) => path)]).toEqual([
        0,
        explained,
      ]);

      const fixed = (await diff(cluster, text, ['-o', 'manifests'])).stdout;
      expect(fixed.split('\n')).toHaveLength(text.split('\n').length + explained.length);
      expect((await diffReport(cluster, fixed)).summary).toMatchObject({ drift: 0, outOfSync: 0, errors: 0 });
      await cluster.plane.kubectl(['delete', '-n', namespace, '--wait=false', '-f', '-'], text);
    },
  );
});
