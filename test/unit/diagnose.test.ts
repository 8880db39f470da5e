import { describe, expect, test } from '@jest/globals';
import { curesOf } from '../../src/diagnose/cures.ts';
import { withDefaults } from '../../src/diagnose/defaults.ts';
import { diagnose } from '../../src/diagnose/diagnose.ts';
import { ignoreRules, mergeRules } from '../../src/diagnose/ignore-rules.ts';
import { safeMessage } from '../../src/diagnose/secrets.ts';
import { withSafeCures } from '../../src/diff/inspect.ts';
import { formatTrail } from '../../src/drift/compare.ts';
import { Schema } from '../../src/drift/schema.ts';
import { instanceSettings } from '../../src/explain/instance-settings.ts';
import { formatPath } from '../../src/object/path.ts';
import { crd } from '../fixtures/crds.ts';
import { deployment } from '../fixtures/workloads.ts';

const ARGO = 'argocd-controller';
const owns = (manager, fields, more = {}) => ({
  manager,
  operation: manager === ARGO ? 'Apply' : 'Update',
  fieldsV1: { 'f:spec': Object.fromEntries(fields.map((field) => [`f:${field}`, {}])) },
  ...more,
});
const widget = (spec, managedFields = undefined, metadata = {}) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'it', managedFields, ...metadata },
  spec,
});
const object = (properties) => ({ type: 'object', properties });
const text = { type: 'string' };
const schema = Schema.ofCrd(
  crd({
    group: 'example.com',
    kind: 'Widget',
    plural: 'widgets',
    spec: object({
      image: text,
      policy: object({ options: { type: 'array', items: text } }),
      parcels: { type: 'array', items: object({ key: text, encoding: { ...text, default: 'Plain' } }) },
    }),
  }),
  'v1',
);
const summary = ({ findings }) =>
  findings.map(
    ({ trail, cause, isUnconfirmed }) => `${formatTrail(trail)} ${cause}${isUnconfirmed ? '?' : ''}`,
  );
const parcels = {
  manifest: widget({ parcels: [{ key: 'a' }] }),
  live: widget({ parcels: [{ key: 'a', encoding: 'Plain' }] }, [owns(ARGO, ['parcels'])]),
};
const image = (manager) => ({
  manifest: widget({ image: 'a' }),
  live: widget({ image: 'b' }, [owns(manager, ['image'], {}), owns(ARGO, ['other'])]),
});

describe('causes', () => {
  test.each([
    ['a default in an atomic list, with no evidence', parcels, ['spec.parcels[0].encoding ServerDefault?']],
    ['the same after a sync', { ...parcels, isApplied: true }, ['spec.parcels[0].encoding ServerDefault']],
    ['the same with the schema', { ...parcels, schema }, ['spec.parcels[0].encoding ServerDefault']],
    ['another value, with no evidence', image(ARGO), ['spec.image PendingChange?']],
    ['another value after a sync', { ...image(ARGO), isApplied: true }, ['spec.image AdmissionRewrite']],
    ['another value before a sync', { ...image(ARGO), isApplied: false }, ['spec.image PendingChange']],
    [
      'another value in a dry run',
      { ...image(ARGO), dryRun: widget({ image: 'b' }) },
      ['spec.image AdmissionRewrite'],
    ],
    ['another value by a person', image('kubectl-edit'), ['spec.image ManualEdit']],
    [
      'another value by a name that only sounds like a controller',
      image('release-manager'),
      ['spec.image ManualEdit'],
    ],
    [
      'a field that a new object lacks',
      { manifest: widget({ imagee: 'a' }), live: widget({}, [], { generation: 1 }), isApplied: true },
      ['spec.imagee DiscardedField'],
    ],
    ...[
      [true, 'ControllerOwned'],
      [undefined, 'PendingChange?'],
      [false, 'PendingChange?'],
    ].map(([isApplied, cause]) => [
      `a false that an object with a controller lacks, where isApplied is ${isApplied}`,
      {
        manifest: widget({ isCA: false }),
        live: widget({}, [{ manager: 'issuing', fieldsV1: { 'f:status': {} } }]),
        isApplied,
      },
      [`spec.isCA ${cause}`],
    ]),
    ['a missing object', { manifest: widget({}), live: undefined }, [' PendingChange']],
    [
      'a variable that is there twice',
      { manifest: deployment({ env: [{ name: 'A' }, { name: 'A' }] }), live: undefined },
      ['spec.template.spec.containers[0].env[name=A] SyncRefused'],
    ],
    [
      'a stale resourceVersion',
      {
        manifest: widget({}, undefined, { resourceVersion: '1' }),
        live: widget({}, [], { resourceVersion: '2' }),
      },
      ['metadata.resourceVersion SyncRefused'],
    ],
  ])('%s', (_name, evidence, expected) => {
    expect(summary(diagnose(evidence))).toEqual(expected);
  });

  test.each([
    ['720h', '720h0m0s', 'foreign'],
    ['90m', '1h30m0s', 'foreign'],
    ['0.5s', '500ms', 'foreign'],
    ['720h', '721h0m0s', 'drift'],
    ['soon', '0s', 'drift'],
    ['soon', '1.2.3s', 'drift'],
  ])('a duration of %s that another manager stores as %s is %s', (written, stored, verdict) => {
    const live = widget({ duration: stored }, [owns(ARGO, ['other']), owns('issuing', ['duration'])]);
    expect(diagnose({ manifest: widget({ duration: written }), live }).findings).toMatchObject([{ verdict }]);
  });

  test.each([
    [{ imagee: 'a' }, 'spec.image'],
    [{ options: ['a'] }, 'spec.policy.options'],
    [{ policy: { image: 'a' } }, 'spec.image'],
    [{ parcels: [{ Key: 'a' }] }, 'spec.parcels[0].key'],
    [{ policy: { key: 'a' } }, 'spec.parcels[0].key'],
  ])('the real field nearest to %j is %s', (spec, nearest) => {
    const { findings } = diagnose({ manifest: widget(spec), live: undefined, schema });
    expect(formatPath(findings.find(({ cause }) => cause === 'DiscardedField').nearest)).toBe(nearest);
  });

  test.each([
    [0.5, '500m', 'default'],
    ['1.5Gi', '1536Mi', 'default'],
    ['1e3', '1k', 'default'],
    ['2G', '2Gi', 'drift'],
    ['9007199254740993', '9007199254740992', 'drift'],
  ])('a limit of %s that is stored as %s is %s', (written, stored, verdict) => {
    const limited = (memory) => deployment({ resources: { limits: { memory } } });
    expect(diagnose({ manifest: limited(written), live: limited(stored) }).findings).toMatchObject([
      { verdict },
    ]);
  });

  test("a variable's value is text, even if it reads as a quantity", () => {
    const having = (value) => deployment({ env: [{ name: 'A', value }] });
    expect(diagnose({ manifest: having('1000m'), live: having('1') }).findings).toMatchObject([
      { verdict: 'drift' },
    ]);
  });

  const plain = { encoding: 'Plain' };
  test.each([
    [
      'a changed value',
      [
        { key: 'x', ...plain },
        { key: 'b', ...plain },
      ],
      ['[0].key ManualEdit', '[0].encoding ServerDefault?', '[1].encoding ServerDefault?'],
    ],
    [
      'a new item',
      [
        { key: 'a', ...plain },
        { key: 'b', ...plain },
        { key: 'c', ...plain },
      ],
      ['[0].encoding ServerDefault?', '[1].encoding ServerDefault?', '[2] ManualEdit'],
    ],
    [
      'a field on one item',
      [
        { key: 'a', ...plain, size: 1 },
        { key: 'b', ...plain },
      ],
      ['[0].encoding ServerDefault?', '[0].size ManualEdit', '[1].encoding ServerDefault?'],
    ],
    ['a removed item', [{ key: 'a', ...plain }], ['[0].encoding ServerDefault?', '[1] ManualEdit?']],
    [
      'nothing but a field on every item',
      [
        { key: 'a', ...plain },
        { key: 'b', ...plain },
      ],
      ['[0].encoding ManualEdit?', '[1].encoding ManualEdit?'],
    ],
  ])('with no schema, a hand edit of an atomic list that left %s', (_name, edited, expected) => {
    const manifest = widget({ parcels: [{ key: 'a' }, { key: 'b' }] });
    const live = widget({ parcels: edited }, [owns(ARGO, ['other']), owns('kubectl-edit', ['parcels'])]);
    expect(summary(diagnose({ manifest, live, isApplied: true }))).toEqual(
      expected.map((end) => `spec.parcels${end}`),
    );
  });

  test('an edit outside an atomic list does not explain what was added to it', () => {
    const manifest = widget({ image: 'a', parcels: [{ key: 'a' }] });
    const live = widget({ ...parcels.live.spec, image: 'b' }, [owns('kubectl-edit', ['image', 'parcels'])]);
    expect(summary(diagnose({ manifest, live }))).toEqual([
      'spec.image ManualEdit',
      'spec.parcels[0].encoding ManualEdit?',
    ]);
  });

  test("only what Argo CD's own comparison shows is marked as in its diff", () => {
    const live = widget({ image: 'b', extra: 1, ignored: 1 }, [owns('eve', ['image', 'extra'])]);
    const argo = {
      normalizedLive: widget({ image: 'b', extra: 1 }),
      predictedLive: widget({ image: 'a', extra: 1, odd: 1 }),
    };
    const { findings, unexplained } = diagnose({ manifest: widget({ image: 'a' }), live, argo });
    expect(findings.filter(({ isInArgoDiff }) => isInArgoDiff)).toMatchObject([{ path: ['spec', 'image'] }]);
    expect(unexplained).toMatchObject([{ path: ['spec', 'odd'] }]);
  });
});

describe('built-in kinds', () => {
  const builtIn = (kind, fields) => ({ apiVersion: 'v1', kind, metadata: { name: 'it' }, ...fields });
  const shown = (manifest, live) =>
    diagnose({ manifest, live: withDefaults(live, live, undefined) })
      .findings.filter(({ verdict, outOfSyncUnder }) => verdict === 'drift' || outOfSyncUnder.length > 0)
      .map(({ path, verdict, outOfSyncUnder }) => `${path.at(-1)} ${verdict} ${outOfSyncUnder}`);
  const applied = (it) => ({ ...it, metadata: { ...it.metadata, managedFields: [owns(ARGO, ['other'])] } });

  test.each([
    ['Secret', { data: { a: 'YWJj\nZA==\n' } }, { data: { a: 'YWJjZA==' } }],
    ['ConfigMap', { binaryData: { a: 'YWJj\r\nZA==' } }, { binaryData: { a: 'YWJjZA==' } }],
    ['ServiceAccount', { secrets: [] }, {}],
    [
      'Service',
      { spec: { loadBalancerIP: '', ports: [{ port: 80, targetPort: 0 }] } },
      { spec: { ports: [{ port: 80 }] } },
    ],
    ['Pod', { spec: {} }, { spec: { serviceAccount: 'default', serviceAccountName: 'default' } }],
  ])('a %s with %j is in sync', (kind, wanted, stored) => {
    expect(shown(builtIn(kind, wanted), applied(builtIn(kind, stored)))).toEqual([]);
  });

  test("a line break counts in a ConfigMap's text", () => {
    const [wanted, stored] = ['a\n', 'a'].map((a) => builtIn('ConfigMap', { data: { a } }));
    expect(shown(wanted, applied(stored))).toEqual([expect.stringMatching(/^a drift/)]);
  });

  const limit = { path: 'a', resourceFieldRef: { resource: 'limits.cpu' } };
  test.each([
    [[limit], ['divisor default ClientSide,ServerSideApply']],
    [[limit, { path: 'b', fieldRef: { fieldPath: 'metadata.name' } }], []],
  ])('a divisor in the volume %j', (items, expected) => {
    const manifest = deployment({}, { volumes: [{ name: 'v', downwardAPI: { items } }] });
    expect(shown(manifest, applied(manifest))).toEqual(expected);
  });

  test("the rule for a volume's divisor names its object", () => {
    const subjects = ['a', 'b'].map((name) => {
      const object = deployment({}, { volumes: [{ name: 'v', downwardAPI: { items: [limit] } }] }, {}, name);
      const { findings } = diagnose({
        manifest: object,
        live: withDefaults(applied(object), object, undefined),
      });
      return { object, findings: findings.filter((it) => it.outOfSyncUnder.length > 0), settings: {} };
    });
    expect(ignoreRules(subjects)).toMatchObject([{ name: 'a' }, { name: 'b' }]);
  });

  test.each([{}, null])(
    'a restart is no drift beside annotations: %j, and its rule clears the map',
    (annotations) => {
      const [manifest, live] = [deployment(), applied(deployment())];
      manifest.spec.template.metadata.annotations = annotations;
      const key = 'kubectl.kubernetes.io/restartedAt';
      live.spec.template.metadata.annotations = { [key]: 'now' };
      const dryRun = withDefaults(deployment(), live, undefined);
      const stored = withDefaults(live, live, undefined);
      const findings = diagnose({ manifest, live: stored, dryRun }).findings.filter(
        ({ cause }) => cause !== 'ServerDefault',
      );
      expect(findings).toMatchObject([{ verdict: 'foreign', outOfSyncUnder: ['ClientSide'] }]);
      expect(ignoreRules([{ object: live, findings, settings: {} }])[0].jqPathExpressions).toEqual([
        `.spec.template.metadata.annotations["${key}"]`,
        '.spec.template.metadata.annotations | select(. == {})',
        '.spec.template.metadata.annotations | select(. == null)',
      ]);
    },
  );
});

describe('cures', () => {
  const [finding] = diagnose({ ...parcels, schema }).findings;
  const named = (name, findings = [finding]) => ({
    object: widget({}, undefined, { name }),
    findings,
    settings: {},
  });

  test.each([
    [{}, [{ type: 'ServerSideDiff' }, { type: 'IgnoreDifference', isRisky: true }]],
    [{ strategy: 'ServerSideApply', respectsIgnoreDifferences: true }, [{ type: 'ServerSideDiff' }]],
    [
      { strategy: 'ClientSide', respectsIgnoreDifferences: false },
      [{ type: 'IgnoreDifference', isRisky: false }],
    ],
  ])('for a default in a list, under %j', (settings, cures) => {
    expect(curesOf(parcels.live, finding, settings)).toEqual([{ type: 'SetInManifest' }, ...cures]);
  });

  test.each(['DiscardedField', 'ManualEdit', 'PendingChange', 'SyncRefused', 'UnstableRender'])(
    '%s gets no rule',
    (cause) => {
      expect(ignoreRules([named('a', [{ ...finding, cause }])])).toEqual([]);
    },
  );

  test.each([
    ['ServerSideApply=true', [], true],
    ['ServerSideApply=false', [], false],
    ['Prune=false,Replace=true', [], false],
    ['', [{ cause: 'DiscardedField' }], false],
    [true, [], true],
  ])('beside an object with "%s" and %j, ServerSideDiff is offered: %s', (options, findings, isOffered) => {
    const annotations = { 'argocd.argoproj.io/sync-options': options };
    const [{ settings }] = withSafeCures([
      { manifest: { object: parcels.manifest }, findings: [finding], settings: {} },
      { manifest: { object: widget({}, undefined, { annotations }) }, findings, settings: {} },
    ]);
    expect(curesOf(parcels.live, finding, settings).some(({ type }) => type === 'ServerSideDiff')).toBe(
      isOffered,
    );
  });

  test.each([
    ['reloader', 1],
    ['kubectl-rollout', 0],
    ['argocd-server', 0],
    [ARGO, 0],
  ])('a field that %s wrote gives %i rules for the whole instance', (manager, count) => {
    const reason = {
      ...diagnose(image(manager)).findings[0],
      cause: 'ControllerOwned',
      isUnconfirmed: false,
      patchedBy: 'IgnoreDifference',
    };
    expect(instanceSettings({ kind: 'Widget' }, [reason], [])).toHaveLength(count);
  });

  test('many objects with one default get one rule, which is added once', () => {
    const rules = ignoreRules([named('a'), named('b'), named('c', [])]);
    expect(rules).toEqual([
      {
        group: 'example.com',
        kind: 'Widget',
        jqPathExpressions: ['.spec.parcels[]?.encoding | select(. == "Plain")'],
      },
    ]);
    expect(mergeRules(rules, ignoreRules([named('a')]))).toEqual(rules);
  });

  test("a controller's field is ignored only where a controller sets it", () => {
    const owned = [{ ...diagnose(image('eve')).findings[0], cause: 'ControllerOwned' }];
    expect(ignoreRules([named('a', owned), named('b', owned), named('c', [])])).toMatchObject([
      { name: 'a', jqPathExpressions: ['.spec.image'] },
      { name: 'b', jqPathExpressions: ['.spec.image'] },
    ]);
  });
});

describe('secrets', () => {
  const pem = (label) => `-----BEGIN ${label}-----\nhunter2hunter2\n-----END ${label}-----\n`;
  const encoded = (prefix) => Buffer.from(prefix + pem('RSA PRIVATE KEY')).toString('base64');

  test.each([
    { note: pem('PGP PRIVATE KEY BLOCK') },
    { note: pem('OPENSSH PRIVATE KEY') },
    ...['', 'a', 'ab'].map((prefix) => ({ note: encoded(prefix) })),
    { adminPassword: 'hunter2' },
    { annotations: { 'objectset.rio.cattle.io/applied': 'H4sI' } },
    { url: 'postgres://app:hunter2@db/app' },
    { env: [{ name: 'API_TOKEN', value: 'hunter2' }] },
    { env: [{ name: 'DB_PASS', value: 'hunter2' }] },
    { password: 123456 },
    { passwords: ['hunter2'] },
    { apiKey: { value: 'hunter2' } },
    { args: ['--db-password=hunter2'] },
    { args: ['--token', 'hunter2'] },
    { 'app.ini': 'user = a\npassword = hunter2\n' },
  ])('%j is hidden', (spec) => {
    expect(diagnose({ manifest: widget({}), live: widget(spec) }).findings).toMatchObject([
      { live: '(hidden)' },
    ]);
  });

  test.each([
    [{ args: ['--token', 'a'] }, { args: ['--token', 'b'] }, '(hidden)'],
    [{ apiKey: { value: 'a' } }, { apiKey: { value: 'b' } }, '(hidden)'],
    [{ passwords: ['a'] }, { passwords: ['b'] }, '(hidden)'],
    [{ maxTokens: 1 }, { maxTokens: 2 }, 2],
    [{ args: ['-v'] }, { args: ['--token=$(TOKEN)'] }, '--token=$(TOKEN)'],
  ])('%j against %j shows %j', (wanted, actual, live) => {
    expect(diagnose({ manifest: widget(wanted), live: widget(actual) }).findings).toMatchObject([{ live }]);
  });

  test.each([
    'Pod "a" is invalid: spec: field is immutable\n@@ -6,7 +6,7 @@\n-  "Value": "hunter3"',
    'Job "a" is invalid: spec.template: Invalid value: {"env":[{"name":"K","value":"hunter3"}]}: field is immutable',
    'Job "a" is invalid: spec.template: Invalid value: core.PodTemplateSpec{Env:[]core.EnvVar{Value:"hunter3"}}: field is immutable',
    `denied: ${JSON.stringify(pem('PRIVATE KEY'))}: field is immutable`,
  ])('a message keeps its reason and loses its values: %s', (message) => {
    const safe = safeMessage(deployment({ env: [{ name: 'K', value: pem('PRIVATE KEY') }] }), message);
    expect(safe).not.toContain('hunter');
    expect(safe).toContain('field is immutable');
  });

  test.each([
    ['a mask against a real value', '++++++++', 'aHVudGVyMg==', []],
    ['two masks of one value', '++++++++', '++++++++', []],
    ['two masks of different values', '++++++++', '++++++++++++', ['data.a ManualEdit']],
  ])('%s', (_name, expected, live, findings) => {
    const secret = (a, managedFields = undefined) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'it', managedFields },
      type: 'Opaque',
      data: { a },
    });
    const edit = { manager: 'kubectl-edit', fieldsV1: { 'f:data': { 'f:a': {} } } };
    expect(summary(diagnose({ manifest: secret(expected), live: secret(live, [edit]) }))).toEqual(findings);
  });
});
