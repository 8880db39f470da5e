import { describe, expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crd, GATEWAY_CRDS } from '../fixtures/crds.ts';
import { named } from '../fixtures/drift-cases.ts';
import { deployment, httpRoute, service, withDivisor } from '../fixtures/workloads.ts';
import { ref } from '../support/api.ts';
import { useCluster } from '../support/cluster.ts';
import { installCrds, REFERENCE_DATA, withReal } from '../support/crds.ts';
import { diff, diffReport, kubectlApply, readerKubeconfig } from '../support/diff.ts';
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

  expect(stdout.replaceAll(cluster.ns, 'ns').replace(/\d+ more harmless/, 'N more harmless')).toBe(`Drift
  Deployment ns/web
    spec.template.spec.containers[name=app].image: ManualEdit
      manifest "app:1", live "app:2"  (by kubectl-edit)
  ConfigMap ns/absent
    missing from the cluster: PendingChange

Not drift, but OutOfSync in Argo CD under ServerSideApply=true
  Deployment ns/web
    spec.template.spec.containers[name=app].env[name=GOMEMLIMIT].valueFrom.resourceFieldRef.divisor: ServerDefault
      manifest (unset), live "0"

Causes
  ManualEdit: the live object was changed outside of its manifest
    Cure: sync
      or: commit the change, if it should stay
  PendingChange: the manifest has not been applied yet
    Cure: sync
  ServerDefault: the API server filled a value in, dropped an empty one or spelled it differently
    Cure: write the live value into the manifest
      or: beside ServerSideApply=true, annotate the Application with argocd.argoproj.io/compare-options: ServerSideDiff=true
      or: add a rule to the Application's ignoreDifferences, unless it has RespectIgnoreDifferences=true

Drift in 2 of 3 objects.
-o manifests or -o ignore-differences prints a fix for 1 difference.
--all shows N more harmless differences.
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
    { status: 'Drifted', cause: 'SyncRefused' },
    { status: 'Error', reason: expect.stringContaining('serves no Unknown') },
    { status: 'Error', reason: expect.stringContaining('not a valid Kubernetes name') },
    ...['InSync', 'Missing', 'Missing', 'Skipped'].map((status) => ({ status })),
  ]);
});

test('where no object could be checked, the report does not say that there is no drift', async () => {
  const { stdout } = await diff(cluster, named('Unserved', 'example.com/v1', {}));
  expect(stdout).toMatch(/\n\n1 object could not be checked\.\n$/);
});

test('a missing namespace is named beside its object', async () => {
  const { objects } = await diffReport(cluster, configMap('a', {}, { namespace: 'mistyped' }));
  expect(objects).toMatchObject([
    {
      caveat: expect.stringContaining('the namespace mistyped does not exist'),
      differences: [{ cause: 'PendingChange', detail: 'missing from the cluster, and so is its namespace' }],
    },
  ]);
});

test('a user who may not read a kind is told which verb is missing', async () => {
  const token = await cluster.plane.tokenFor(cluster.ns, 'nobody');
  const { code, stdout } = await diff(
    cluster,
    deployment(),
    [],
    cluster.plane.writeKubeconfig({ user: { token } }),
  );
  expect(stdout).toContain('you lack the verb "get" on deployments.apps');
  expect(code).toBe(2);
});

test('what only a dry run could tell is marked as unconfirmed for a user who can only read', async () => {
  await kubectlApply(cluster, 'server-side', deployment());
  const { code, stdout } = await diff(
    cluster,
    deployment({ image: 'app:2' }),
    [],
    await readerKubeconfig(cluster),
  );
  expect(stdout).toContain('image: PendingChange (unconfirmed)');
  expect(stdout).toContain('you lack the verb "update", which a dry run needs');
  expect(code).toBe(1);
});

test('--fail-on picks what gives exit code 1', async () => {
  await kubectlApply(cluster, 'server-side', withDivisor(undefined));
  const codes = (input, ...choices) =>
    Promise.all(choices.map(async (it) => (await diff(cluster, input, ['--fail-on', it])).code));
  expect(await codes(withDivisor(undefined), 'drift', 'out-of-sync', 'ServerDefault', 'drfit')).toEqual([
    0, 1, 1, 2,
  ]);
  expect(await codes(configMap('absent'), 'none', 'ManualEdit,DiscardedField', 'PendingChange')).toEqual([
    0, 0, 1,
  ]);
});

test('a discarded field is named with the real one, and no fix hides or removes it', async () => {
  const manifest = deployment({ limits: { memory: '1Gi' }, readinesProbe: { tcpSocket: { port: 80 } } });
  await kubectlApply(cluster, 'client-side', manifest);
  const { code, drift } = await diffReport(cluster, manifest);
  expect(drift).toMatchObject([
    { cause: 'DiscardedField', nearest: 'spec.template.spec.containers[0].resources.limits' },
    { cause: 'DiscardedField', nearest: 'spec.template.spec.containers[0].readinessProbe' },
  ]);
  expect(code).toBe(1);
  expect(await diff(cluster, manifest, ['-o', 'manifests'])).toMatchObject({
    code: 1,
    stdout: JSON.stringify([manifest]),
  });
  expect((await diff(cluster, manifest, ['-o', 'ignore-differences'])).stdout).toBe(
    'ignoreDifferences: []\n',
  );
});

test('a field that only the CRD in the input has is pending, not discarded', async () => {
  const gizmos = (...fields) =>
    crd({
      group: 'example.com',
      kind: 'Gizmo',
      plural: 'gizmos',
      spec: {
        type: 'object',
        properties: Object.fromEntries(fields.map((field) => [field, { type: 'string' }])),
      },
    });
  const gizmo = (spec) => named('Gizmo', 'example.com/v1', { spec });
  await installCrds(cluster.api, gizmos('a'));
  await kubectlApply(cluster, 'server-side', gizmo({ a: 'x' }));
  const { objects } = await diffReport(cluster, [gizmos('a', 'b'), gizmo({ a: 'x', b: 'y' })]);
  expect(objects[1].differences).toMatchObject([{ path: 'spec.b', cause: 'PendingChange' }]);
});

test('a missing object that no sync can create says why', async () => {
  const twice = deployment({ env: [{ name: 'A' }, { name: 'A' }] }, {}, {}, 'twice');
  const { objects } = await diffReport(cluster, [
    twice,
    service([{ port: 70_000 }]),
    deployment({ imagee: 'a' }),
  ]);
  expect(objects).toMatchObject([
    {
      status: 'Missing',
      differences: [{ cause: 'SyncRefused', path: expect.stringContaining('env[name=A]') }],
    },
    { status: 'Missing', differences: [{ cause: 'SyncRefused', detail: expect.stringContaining('65535') }] },
    { status: 'Missing', cause: 'DiscardedField' },
  ]);
});

test('a claim that is bound can still be changed where the server allows it', async () => {
  const claim = (labels) => ({
    ...ref('PersistentVolumeClaim', cluster.ns, 'data'),
    metadata: { name: 'data', labels },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  await kubectlApply(cluster, 'server-side', claim({}));
  await cluster.api.patch(
    ref('PersistentVolumeClaim', cluster.ns, 'data'),
    { spec: { volumeName: 'pv' } },
    'kube-controller-manager',
  );
  expect((await diffReport(cluster, claim({ tier: 'a' }))).drift).toMatchObject([
    { cause: 'PendingChange', unconfirmed: false },
  ]);
});

test('at a full quota, a Job is in sync, and a changed one is refused without quoting its key', async () => {
  const key = { name: 'SIGNER', value: '-----BEGIN PGP PRIVATE KEY BLOCK-----\nhunter2\n' };
  const job = (image) =>
    named('Job', 'batch/v1', {
      spec: {
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'app', image, env: [key] }] } },
      },
    });
  await kubectlApply(cluster, 'server-side', job('app:1'));
  const hard = { 'count/jobs.batch': '1' };
  await cluster.api.create({ ...ref('ResourceQuota', cluster.ns, 'full'), spec: { hard } });
  await cluster.api.send(
    'PATCH',
    `/api/v1/namespaces/${cluster.ns}/resourcequotas/full/status`,
    { status: { hard, used: hard } },
    'application/merge-patch+json',
  );

  expect((await diffReport(cluster, job('app:1'))).objects).toMatchObject([{ status: 'InSync' }]);
  const changed = await diffReport(cluster, job('app:2'));
  expect(changed.drift).toMatchObject([{ cause: 'SyncRefused', live: 'app:1', cures: ['Recreate'] }]);
  expect(JSON.stringify(changed)).not.toContain('hunter2');
  const another = await diffReport(cluster, { ...job('app:1'), metadata: { name: 'another' } });
  expect(another.drift).toMatchObject([
    { cause: 'SyncRefused', detail: expect.stringContaining('exceeded quota') },
  ]);
});

test("Argo CD's masks are neither compared nor printed as a manifest", async () => {
  const secret = (value) =>
    `---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {password: ${value}}\n`;
  const rest = '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: plain}\n';
  await kubectlApply(cluster, 'server-side', secret('aHVudGVyMg==') + rest);
  const masked = secret('++++++++') + rest;
  expect(await diff(cluster, masked)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('were not compared'),
  });
  expect(await diff(cluster, masked, ['-o', 'manifests'])).toEqual({
    code: 0,
    stdout: rest,
    stderr: expect.stringContaining('is left out'),
  });
});

test('of an object that is in the input twice, the last one counts, as with kubectl', async () => {
  const manifests = [configMap('a', { v: '1' }), configMap('a', { v: '2' }, { namespace: cluster.ns })];
  await kubectlApply(cluster, 'server-side', manifests);
  expect(await diffReport(cluster, manifests)).toMatchObject({
    code: 0,
    objects: [{ status: 'Skipped' }, { status: 'InSync' }],
  });
});

test('built-in objects that are in sync cost no dry run and no schema, and a custom API one schema', async () => {
  const manifests = [withDivisor(undefined), service([{ port: 80 }]), httpRoute('a'), httpRoute('b')];
  await kubectlApply(cluster, 'server-side', manifests);
  const proxy = await Proxy.start(cluster.plane);
  await diffReport(cluster, manifests, [], cluster.plane.writeKubeconfig({ port: proxy.port })).finally(() =>
    proxy.stop(),
  );
  expect(proxy.writes()).toEqual([]);
  expect(proxy.requests.map(({ url }) => url).filter((url) => url.includes('/openapi/'))).toEqual([
    expect.stringContaining('gateway.networking.k8s.io'),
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

  const { objects } = await diffReport(cluster, manifests);
  const drift = objects[1].differences.filter(({ verdict }) => verdict === 'drift');
  expect(objects.slice(2)).toMatchObject([{ cause: 'SyncRefused' }, { cause: 'SyncRefused' }]);
  expect(objects.map(({ status }) => status)).toEqual(['InSync', 'Drifted', 'Drifted', 'Drifted']);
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
  const { stdout } = await diff(cluster, manifests, ['-o', 'ignore-differences']);
  // No Application can be read here.
  expect(stdout).toMatch(/ServerSideDiff=true[^]*Do not use these rules .* RespectIgnoreDifferences=true/);
  const { ignoreDifferences } = load(stdout);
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

  test.each([
    ['crossplane-v1.14.0', 'crossplane-system', 'client-side'],
    ['argo-cd-8.6.3', 'argo-cd', 'server-side'],
  ])(
    '%s gives a user who can only read the same report as an administrator',
    async (chart, namespace, mode) => {
      const text = readFileSync(join(REFERENCE_DATA, 'cases', `${chart}.yaml`), 'utf8');
      await cluster.api.apply(ref('Namespace', undefined, (cluster.ns = namespace)));
      await kubectlApply(cluster, mode, text);
      const report = await diffReport(cluster, text);
      expect(report.summary).toMatchObject({ drift: 0, unconfirmed: 0, errors: 0 });
      expect(await diffReport(cluster, text, [], await readerKubeconfig(cluster))).toEqual(report);
    },
  );
});
