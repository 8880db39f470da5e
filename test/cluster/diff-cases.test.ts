// Known causes of false and of missed drift, each applied server-side and client-side.
import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { crd, GATEWAY_CRDS } from '../fixtures/crds.ts';
import { deployment, httpRoute, service, withDivisor } from '../fixtures/workloads.ts';
import { ref } from '../support/api.ts';
import { useCluster } from '../support/cluster.ts';
import { installCrds } from '../support/crds.ts';
import { APPLY_MODES, diff, diffReport, kubectlApply } from '../support/diff.ts';
import { eventually } from '../support/wait.ts';

const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const text = (value) => ({ type: 'string', default: value });
const listOf = (items, more = {}) => ({ type: 'array', items, ...more });
const widgetCrd = (more = {}) =>
  crd({
    group: 'example.com',
    kind: 'Widget',
    plural: 'widgets',
    spec: object({
      endpoints: listOf(
        object({
          port: text(),
          relabelings: listOf(object({ targetLabel: text(), action: text('replace'), ...more })),
        }),
      ),
      ports: listOf(
        object(
          { containerPort: { type: 'integer' }, protocol: text('TCP') },
          { required: ['containerPort'] },
        ),
        {
          'x-kubernetes-list-type': 'map',
          'x-kubernetes-list-map-keys': ['containerPort', 'protocol'],
        },
      ),
      duration: text(),
      isCA: { type: 'boolean' },
      source: object({ path: text() }),
      target: object({ group: text('') }),
    }),
  });

const ADMISSION = 'admissionregistration.k8s.io';
const RBAC = 'rbac.authorization.k8s.io/v1';
const cluster = useCluster(
  [GATEWAY_CRDS, widgetCrd()],
  ['--feature-gates=MutatingAdmissionPolicy=true', `--runtime-config=${ADMISSION}/v1beta1=true`],
);

const named = (kind, apiVersion, fields, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'it', ...metadata },
  ...fields,
});
const widget = (spec, metadata) => named('Widget', 'example.com/v1', { spec }, metadata);
const relabeling = widget({ endpoints: [{ port: 'm', relabelings: [{ targetLabel: 'env' }] }] });
const env = (...names) => names.map((name) => ({ name, value: name === 'URL' ? '$(HOST)/x' : '1' }));
const aggregated = (rules) =>
  named('ClusterRole', RBAC, {
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] },
    rules,
  });
const podRules = [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }];
// It has no rules, so the server never calls it.
const webhook = (more = {}, caBundle = undefined) =>
  named('ValidatingWebhookConfiguration', `${ADMISSION}/v1`, {
    webhooks: [
      {
        name: 'a.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { url: 'https://127.0.0.1:1', caBundle },
        ...more,
      },
    ],
  });
const metric = (name) => ({
  type: 'Resource',
  resource: { name, target: { type: 'Utilization', averageUtilization: 50 } },
});
const hpa = named('HorizontalPodAutoscaler', 'autoscaling/v2', {
  spec: {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    maxReplicas: 2,
    metrics: [metric('cpu'), metric('memory')],
  },
});
const job = (image) =>
  named('Job', 'batch/v1', {
    spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'app', image }] } } },
  });
const claim = named('PersistentVolumeClaim', 'v1', {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1024Mi' } } },
});
const account = (...names) =>
  named('ServiceAccount', 'v1', { imagePullSecrets: names.map((name) => ({ name })) });
const team = { key: 'team', operator: 'Exists' };
const POD = '/spec/template/spec';
const APP = `${POD}/containers/0`;
const set = (path, value, by = 'kubectl-edit') => ({ by, patch: [{ op: 'add', path, value }] });
const remove = (path, by = 'kubectl-edit') => ({ by, patch: [{ op: 'remove', path }] });
const swap = (path) => ({
  by: 'kubectl-edit',
  patch: [{ op: 'move', from: `${path}/1`, path: `${path}/0` }],
});

/** `was` is applied if given, else `want`; then `edit` is made. `drift` lists every drifted path, by its end. */
const CASES = {
  'CRD defaults inside lists': { want: httpRoute(), explains: 'backendRefs[0].kind' },
  'a default two lists deep': { want: relabeling, explains: 'relabelings[0].action' },
  'another value in place of that default': {
    want: relabeling,
    edit: set('/spec/endpoints/0/relabelings/0/action', 'drop'),
    drift: ['action'],
  },
  'quantities in canonical form': {
    want: deployment({
      resources: { requests: { cpu: '2000m', memory: '2000M' }, limits: { cpu: 2.5, memory: '2048Mi' } },
    }),
    explains: 'limits.memory',
  },
  '2G against 2Gi': {
    was: deployment({ resources: { limits: { memory: '2Gi' } } }),
    want: deployment({ resources: { limits: { memory: '2G' } } }),
    drift: ['memory'],
  },
  'a zero that is dropped': {
    want: deployment({ readinessProbe: { initialDelaySeconds: 0, tcpSocket: { port: 80 } } }),
    explains: 'initialDelaySeconds',
  },
  'a zero that is not unset': {
    was: deployment(),
    want: deployment({}, {}, { replicas: 0 }),
    drift: ['replicas'],
  },
  'a false that someone turns on': {
    want: deployment({}, { hostPID: false }),
    edit: set(`${POD}/hostPID`, true, 'some-controller'),
    drift: ['hostPID'],
  },
  'a newer field beside a quantity': {
    want: deployment(
      { resources: { limits: { cpu: '3000m' } } },
      {
        topologySpreadConstraints: [
          { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy: 'Honor' },
        ],
      },
    ),
  },
  'a duration and a false that admission rewrites': {
    want: widget({ duration: '720h', isCA: false }, { labels: { mutate: 'yes' } }),
    explains: 'duration',
  },
  'empty maps and a null timestamp': {
    want: named('ConfigMap', 'v1', { data: {} }, { labels: {}, annotations: {}, creationTimestamp: null }),
  },
  'a bare key in a ConfigMap': { want: named('ConfigMap', 'v1', { data: { unset: null } }) },
  'a bare key in a Secret': { want: named('Secret', 'v1', { stringData: { unset: null } }) },
  'a bare key beside others in a Secret': {
    want: named('Secret', 'v1', { stringData: { unset: null, set: 'x' } }),
  },
  'a bare key that a person filled': {
    want: named('ConfigMap', 'v1', { data: { unset: null } }),
    edit: { by: 'kubectl-edit', patch: [{ op: 'add', path: '/data', value: { unset: 'x' } }] },
    drift: ['data.unset'],
  },
  'an empty map with an empty default, that a person removed': {
    want: widget({ target: {} }),
    edit: { by: 'kubectl-edit', patch: [{ op: 'remove', path: '/spec/target' }] },
    drift: ['spec.target'],
  },
  'an explicit false on a CRD': {
    want: (({ spec, ...rest }) => ({ ...rest, spec: { ...spec, preserveUnknownFields: false } }))(
      crd({ group: 'example.com', kind: 'Gadget', plural: 'gadgets' }),
    ),
    keep: true,
  },
  'an empty string that is defaulted': {
    want: named('RoleBinding', RBAC, {
      roleRef: { apiGroup: '', kind: 'Role', name: 'reader' },
      subjects: [],
    }),
    explains: 'apiGroup',
  },
  'a list key that is a default': {
    want: widget({ ports: [{ containerPort: 9000 }] }),
    explains: 'protocol',
  },
  'HPA metrics in another order': { want: hpa, edit: swap('/spec/metrics') },
  'a repeated env name': {
    want: deployment({
      env: [
        { name: 'MODE', value: 'a' },
        { name: 'MODE', value: 'b' },
      ],
    }),
    mode: 'client-side',
  },
  'aggregated rules': {
    want: aggregated(undefined),
    edit: set('/rules', podRules, 'clusterrole-aggregation-controller'),
    foreign: 'rules',
  },
  'aggregated rules, left empty': {
    want: aggregated([]),
    edit: set('/rules', podRules, 'clusterrole-aggregation-controller'),
    foreign: 'rules',
  },
  'an injected CA bundle': {
    want: webhook({}, ''),
    edit: set('/webhooks/0/clientConfig/caBundle', 'Q0VSVA==', 'pilot-discovery'),
    foreign: 'caBundle',
  },
  'a pinned CA bundle that is replaced': {
    want: webhook({}, 'TUlORQ=='),
    edit: set('/webhooks/0/clientConfig/caBundle', 'Q0VSVA==', 'pilot-discovery'),
    drift: ['caBundle'],
  },
  'a declared value that a controller overwrites': {
    want: webhook({ failurePolicy: 'Ignore' }),
    edit: set('/webhooks/0/failurePolicy', 'Fail', 'pilot-discovery'),
    drift: ['failurePolicy'],
  },
  'the same, by explicit rule': {
    want: webhook({ failurePolicy: 'Ignore' }),
    edit: set('/webhooks/0/failurePolicy', 'Fail', 'pilot-discovery'),
    args: ['--foreign-manager=pilot-discovery'],
    foreign: 'failurePolicy',
  },
  'a selector term that the platform appends': {
    want: webhook({ namespaceSelector: { matchExpressions: [team] } }),
    edit: set(
      '/webhooks/0/namespaceSelector/matchExpressions/-',
      { key: 'control-plane', operator: 'DoesNotExist' },
      'admissionsenforcer',
    ),
    foreign: 'matchExpressions[1]',
  },
  'an injected pull secret': {
    want: account('registry'),
    edit: set('/imagePullSecrets/0', { name: 'dockercfg' }, 'openshift-controller-manager'),
    foreign: 'imagePullSecrets[0]',
  },
  'a lost pull secret': {
    want: account('registry'),
    edit: set('/imagePullSecrets', [{ name: 'dockercfg' }], 'openshift-controller-manager'),
    drift: ['name'],
  },
  'resources that admission adds': {
    want: {
      ...deployment({ resources: { requests: { cpu: '500m' } } }),
      metadata: { name: 'web', labels: { mutate: 'yes' } },
    },
    explains: 'ephemeral-storage"]',
  },
  'pod defaults': { want: deployment(), explains: 'imagePullPolicy' },
  'an env var added by hand': {
    want: deployment({ env: env('A') }),
    edit: set(`${APP}/env/0`, env('DEBUG')[0]),
    drift: ['env[name=DEBUG]'],
  },
  'an env var removed by hand': {
    want: deployment({ env: env('A', 'B') }),
    edit: remove(`${APP}/env/0`),
    drift: ['env[name=A]'],
  },
  'a default changed by hand': {
    want: deployment(),
    edit: set('/spec/strategy/rollingUpdate/maxSurge', 5),
    drift: ['maxSurge'],
  },
  'a label added by hand': {
    want: deployment(),
    edit: set('/metadata/labels', { hotfix: 'yes' }, 'alice'),
    drift: ['hotfix'],
  },
  'a field dropped from the manifest': {
    was: widget({ duration: '1h', source: { path: 'old' } }),
    want: widget({ duration: '1h' }),
    drift: ['source'],
  },
  'a service account that its alias refills': {
    was: deployment({}, { serviceAccountName: 'admin' }),
    want: deployment(),
    reapply: true,
    drift: ['serviceAccountName', 'serviceAccount'],
  },
  'UDP on a TCP port': {
    was: service([{ name: 't', port: 514 }]),
    want: service([
      { name: 't', port: 514 },
      { name: 'u', port: 514, protocol: 'UDP' },
    ]),
    drift: ['ports[port=514,protocol=UDP]'],
  },
  'an argument dropped from the manifest': {
    was: deployment({ args: ['serve', '--insecure'] }),
    want: deployment({ args: ['serve'] }),
    drift: ['args[1]'],
  },
  'arguments in another order': {
    want: deployment({ args: ['a', 'b'] }),
    edit: swap(`${APP}/args`),
    drift: ['args'],
  },
  'env vars in an order that matters': {
    want: deployment({ env: env('HOST', 'URL') }),
    edit: swap(`${APP}/env`),
    drift: ['env'],
  },
  'ports in another order': {
    want: service([
      { name: 'a', port: 1 },
      { name: 'b', port: 2 },
    ]),
    edit: swap('/spec/ports'),
    foreign: 'clusterIP',
  },
  'a node port chosen by hand': {
    want: { ...service([]), spec: { type: 'NodePort', ports: [{ port: 80 }] } },
    edit: set('/spec/ports/0/nodePort', 30001),
    drift: ['nodePort'],
  },
  'replicas that an autoscaler sets': {
    want: deployment(),
    edit: set('/spec/replicas', 7, 'kube-controller-manager'),
    foreign: 'replicas',
  },
  'an unset divisor': { want: withDivisor(undefined), explains: 'divisor' },
  'a divisor of 1 against "0"': { was: withDivisor(undefined), want: withDivisor(1), explains: 'divisor' },
  'an unset divisor against "1"': {
    was: withDivisor('1'),
    want: withDivisor(undefined),
    explains: 'divisor',
  },
  'a divisor of 1Mi': { was: withDivisor('1Mi'), want: withDivisor(undefined), drift: ['divisor'] },
  'a Job, whose selector is generated': {
    want: job('app:1'),
    explains: 'matchLabels["batch.kubernetes.io/controller-uid"]',
  },
  'a Job whose immutable image differs': { was: job('app:1'), want: job('app:2'), drift: ['image'] },
  'a bound claim': {
    want: claim,
    edit: set('/spec/volumeName', 'pv-1', 'kube-controller-manager'),
    foreign: 'volumeName',
  },
};

beforeAll(async () => {
  const mutation = (name, group, resource, expression) => [
    named(
      'MutatingAdmissionPolicy',
      `${ADMISSION}/v1beta1`,
      {
        spec: {
          reinvocationPolicy: 'Never',
          matchConstraints: {
            objectSelector: { matchLabels: { mutate: 'yes' } },
            resourceRules: [
              {
                apiGroups: [group],
                apiVersions: ['v1'],
                operations: ['CREATE', 'UPDATE'],
                resources: [resource],
              },
            ],
          },
          mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression } }],
        },
      },
      { name },
    ),
    named('MutatingAdmissionPolicyBinding', `${ADMISSION}/v1beta1`, { spec: { policyName: name } }, { name }),
  ];
  const policies = [
    ...mutation(
      'storage',
      'apps',
      'deployments',
      `[JSONPatch{op: 'add', path: '${APP}/resources/requests/ephemeral-storage', value: '1Gi'}]`,
    ),
    ...mutation(
      'duration',
      'example.com',
      'widgets',
      "[JSONPatch{op: 'add', path: '/spec/duration', value: '720h0m0s'}, JSONPatch{op: 'remove', path: '/spec/isCA'}]",
    ),
  ];
  for (const policy of policies) await cluster.api.create(policy);
  await eventually(async () => {
    const body = widget({ isCA: false }, { labels: { mutate: 'yes' } });
    expect(
      (await cluster.api.send('POST', '/apis/example.com/v1/namespaces/default/widgets?dryRun=All', body))
        .spec.duration,
    ).toBeDefined();
  }, 60_000);
});

const here = (manifest) => ({ ...manifest, metadata: { ...manifest.metadata, namespace: cluster.ns } });

describe.each(Object.keys(APPLY_MODES))('applied %s', (mode) => {
  const cases = Object.entries(CASES).filter(([, each]) => (each.mode ?? mode) === mode);

  test.each(cases)(
    '%s',
    async (_name, { was, want, reapply, edit, args, drift = [], explains, foreign, keep }) => {
      await kubectlApply(cluster, mode, was ?? want);
      try {
        if (reapply) await kubectlApply(cluster, mode, want);
        if (edit) await cluster.api.patch(here(want), edit.patch, edit.by);
        const report = await diffReport(cluster, want, args);

        const ending = (end) => expect.stringMatching(new RegExp(`${end.replace(/[[\].]/g, '\\$&')}$`));
        expect(report.drift).toMatchObject(drift.map((end) => ({ path: ending(end) })));
        expect([report.objects[0].reason, report.code]).toEqual([undefined, drift.length > 0 ? 1 : 0]);
        if (explains)
          expect(report.differences).toContainEqual(
            expect.objectContaining({ verdict: 'default', path: ending(explains) }),
          );
        if (foreign)
          expect(report.differences).toContainEqual(
            expect.objectContaining({ verdict: 'foreign', path: ending(foreign) }),
          );
      } finally {
        if (!keep) await cluster.api.delete(here(want));
      }
    },
  );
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
