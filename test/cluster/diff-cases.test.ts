// Each known cause of false and of missed drift, applied server-side and client-side.
import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import {
  casesIn,
  installMutations,
  makeEdit,
  MUTATION_FLAGS,
  named,
  relabeling,
  text,
  widget,
  widgetCrd,
} from '../fixtures/drift-cases.ts';
import { deployment, withDivisor } from '../fixtures/workloads.ts';
import { ref } from '../support/api.ts';
import { useCluster } from '../support/cluster.ts';
import { installCrds } from '../support/crds.ts';
import { APPLY_MODES, diff, diffReport, kubectlApply, readerKubeconfig } from '../support/diff.ts';

const cluster = useCluster([GATEWAY_CRDS, widgetCrd()], MUTATION_FLAGS);
beforeAll(() => installMutations(cluster));

const here = (manifest) => ({ ...manifest, metadata: { ...manifest.metadata, namespace: cluster.ns } });
const ending = (end) => expect.stringMatching(new RegExp(`${end.replace(/[[\].]/g, '\\$&')}$`));

describe.each(Object.keys(APPLY_MODES))('applied %s', (mode) => {
  const cases = casesIn(mode, mode).map((each, index) => ({ ...each, index }));
  const reports = {};

  beforeAll(async () => {
    await cluster.api.create(ref('Namespace', undefined, (cluster.ns = mode)));
    await kubectlApply(
      cluster,
      mode,
      cases.map(({ was }) => was),
    );
    await kubectlApply(
      cluster,
      mode,
      cases.filter(({ reapply }) => reapply).map(({ want }) => want),
    );
    for (const each of cases) await makeEdit(cluster, each);
    const manifests = cases.map(({ want }) => want);
    reports.admin = await diffReport(cluster, manifests);
    reports.reader = await diffReport(cluster, manifests, [], await readerKubeconfig(cluster));
  });

  test.each(cases)('$title', ({ index, edit, drift = [], explains, foreign, cause }) => {
    const { status, caveat, differences } = reports.admin.objects[index];
    expect(differences.filter(({ verdict }) => verdict === 'drift')).toMatchObject(
      drift.map((end) => ({ path: ending(end) })),
    );
    expect({ status, caveat }).toEqual({ status: drift.length > 0 ? 'Drifted' : 'InSync' });
    // A server-side apply keeps no record that would tell a removal, or a move in a keyed list, from a pending change.
    const isUntraceable = mode === 'server-side' && (edit?.patch?.[0]?.op === 'remove' || drift[0] === 'env');
    const usual = edit && !isUntraceable ? 'ManualEdit' : 'PendingChange';
    const wanted = [
      ...drift.map((end) => ({ path: ending(end), cause: cause ?? usual })),
      ...(explains ? [{ verdict: 'default', path: ending(explains), ...(cause && { cause }) }] : []),
      ...(foreign ? [{ verdict: 'foreign', path: ending(foreign) }] : []),
    ];
    for (const each of wanted) expect(differences).toContainEqual(expect.objectContaining(each));
  });

  test.each(cases)('with only get and list: $title', ({ index, needsDryRun }) => {
    const [admin, reader] = [reports.admin, reports.reader].map(({ objects }) =>
      objects[index].differences
        .filter(({ unconfirmed }) => !(needsDryRun && unconfirmed))
        .map(({ path, verdict, cause }) => `${path} ${verdict} ${cause}`),
    );
    expect(reports.reader.objects[index].differences).toHaveLength(admin.length);
    expect(admin).toEqual(expect.arrayContaining(reader));
  });
});

// Each row's answer is that of Argo CD's diff library, in structured-merge mode.
test.each([
  ['labels', 'server-side', widget({}, { labels: null }), ['metadata.labels']],
  ['a label', 'server-side', widget({}, { labels: { a: null, b: 'c' } }), ['metadata.labels.a']],
  ['finalizers', 'server-side', widget({}, { finalizers: null }), ['metadata.finalizers']],
  ['a pruned field', 'client-side', widget({ endpoints: [{ port: null }] }), ['spec.endpoints[0].port']],
  [
    'a defaulted field',
    'server-side',
    widget({ endpoints: [{ relabelings: [{ action: null }] }] }),
    ['spec.endpoints[0].relabelings[0].action'],
  ],
  ['annotations that others fill', 'client-side', widget({}, { annotations: null }), []],
  ['the timestamp', 'server-side', widget({}, { creationTimestamp: null }), []],
  ['a built-in kind', 'server-side', named('ConfigMap', 'v1', { data: null }, { labels: null }), []],
  ['a divisor', 'server-side', withDivisor(null), []],
])(
  'a null for %s, applied %s, is no drift, and is fixed if it troubles Argo CD',
  async (_name, mode, want, paths) => {
    await kubectlApply(cluster, mode, want);
    const { code, differences } = await diffReport(cluster, want);
    expect([code, differences.filter(({ outOfSync }) => outOfSync).map(({ path }) => path)]).toEqual([
      0,
      paths,
    ]);

    const rules = (await diff(cluster, want, ['-o', 'ignore-differences'])).stdout;
    expect(rules.match(/\. == null/g) ?? []).toHaveLength(paths.length);
    const fixed = (await diff(cluster, want, ['-o', 'manifests'])).stdout;
    expect((await diffReport(cluster, fixed)).summary).toMatchObject({ drift: 0, outOfSync: 0 });
  },
);

test('a default that a CRD upgrade introduces is a default', async () => {
  await kubectlApply(cluster, 'server-side', relabeling);
  await installCrds(cluster.api, widgetCrd({ nullBytePolicy: text('Ignore') }));
  await cluster.sees(here(relabeling), {
    spec: { endpoints: [{ relabelings: [{ nullBytePolicy: 'Ignore' }] }] },
  });
  const { code, differences } = await diffReport(cluster, relabeling);
  expect([code, differences]).toEqual([
    0,
    expect.arrayContaining([expect.objectContaining({ live: 'Ignore', outOfSync: true })]),
  ]);
});

test('what a tool of any name left over is drift, and its own bookkeeping is not', async () => {
  const annotations = { 'meta.helm.sh/release-name': 'web', old: 'x' };
  const labels = { 'app.kubernetes.io/managed-by': 'Helm' };
  await cluster.api.create(
    { ...deployment(), metadata: { name: 'web', namespace: cluster.ns, labels, annotations } },
    'helm',
  );
  await cluster.api.create(here(deployment({ workingDir: '/old' }, {}, {}, 'other')), 'my-deploy-controller');
  const { drift } = await diffReport(cluster, [deployment(), deployment({}, {}, {}, 'other')]);
  expect(drift).toMatchObject([
    { path: 'metadata.annotations.old', manager: 'helm', expected: null, live: 'x' },
    { path: 'spec.template.spec.containers[name=app].workingDir', manager: 'my-deploy-controller' },
  ]);
});

test('what an earlier tool left behind is drift under the next one', async () => {
  await cluster.api.create(here(deployment({ workingDir: '/old' })), 'kubectl-create');
  await kubectlApply(cluster, 'client-side', deployment());
  expect((await diffReport(cluster, deployment())).drift).toMatchObject([{ live: '/old' }]);
});

test('--foreign-manager also covers a value that the manifest sets', async () => {
  const manifest = here(widget({ duration: '1h' }));
  await kubectlApply(cluster, 'server-side', manifest);
  await cluster.api.patch(manifest, { spec: { duration: '2h' } }, 'tuner');
  expect(await diffReport(cluster, manifest, ['--foreign-manager=tuner'])).toMatchObject({
    code: 0,
    summary: { foreign: 1 },
  });
});

describe('for any Deployment', () => {
  const word = fc.stringMatching(/^[a-z]{1,6}$/);
  const maybe = (model) => fc.record(model, { requiredKeys: [], noNullPrototype: true });
  const source = fc.oneof(
    fc.record({ value: word }),
    fc.constant({ valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }),
    fc.constant({ valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } }),
  );
  const container = maybe({
    args: fc.array(word, { maxLength: 3 }),
    env: fc
      .uniqueArray(fc.tuple(word, source), { maxLength: 4, selector: ([name]) => name })
      .map((all) => all.map(([name, rest]) => ({ name, ...rest }))),
    ports: fc
      .uniqueArray(fc.integer({ min: 1, max: 9000 }), { maxLength: 3 })
      .map((all) => all.map((containerPort) => ({ containerPort }))),
    resources: maybe({
      limits: maybe({
        cpu: fc.constantFrom(1, 0.5, '1500m', '2000m'),
        memory: fc.constantFrom('1024Mi', '1G', 1000000),
      }),
    }),
    livenessProbe: fc.record({ initialDelaySeconds: fc.nat(2), httpGet: fc.constant({ port: 80 }) }),
    securityContext: maybe({ runAsUser: fc.nat(2), readOnlyRootFilesystem: fc.boolean() }),
    tty: fc.boolean(),
  });
  const pod = maybe({
    nodeSelector: fc.dictionary(word, word, { maxKeys: 2 }),
    tolerations: fc.array(fc.record({ key: word, value: word }), { maxLength: 2 }),
  });
  const manifests = fc
    .sample(fc.tuple(container, pod, maybe({ replicas: fc.nat(3), paused: fc.boolean() })), {
      seed: 4509,
      numRuns: 60,
    })
    .map((parts, index) => deployment(...parts, `web-${index}`));

  /** Every value under the container and pod that can be changed without making the object invalid. */
  const editable = (value, path = '') =>
    typeof value === 'object'
      ? Object.entries(value).flatMap(([key, part]) =>
          /^(selector|metadata|valueFrom)$/.test(key) ? [] : editable(part, `${path}/${key}`),
        )
      : [[path, value]];
  const another = (path, value) =>
    path.includes('/limits/')
      ? '7'
      : typeof value === 'boolean'
        ? !value
        : typeof value === 'number'
          ? value + 10_000
          : `${value}x`;

  test.each(Object.keys(APPLY_MODES))(
    'one just applied %s has no drift, and any edit to a field that it sets is found',
    async (mode) => {
      await kubectlApply(cluster, mode, manifests);
      expect(await diffReport(cluster, manifests)).toMatchObject({ code: 0, drift: [] });

      const picks = fc.sample(fc.nat(), { seed: 608, numRuns: manifests.length });
      for (const [index, manifest] of manifests.entries()) {
        const fields = editable(manifest.spec, '/spec');
        const [path, value] = fields[picks[index] % fields.length];
        const patch = [{ op: /\/\d+$/.test(path) ? 'replace' : 'add', path, value: another(path, value) }];
        await cluster.api.patch(
          ref('Deployment', cluster.ns, manifest.metadata.name, 'apps/v1'),
          patch,
          index % 2 ? 'alice' : 'some-controller',
        );
      }
      const { objects } = await diffReport(cluster, manifests);
      expect(objects.filter(({ status }) => status !== 'Drifted')).toEqual([]);
    },
  );
});
