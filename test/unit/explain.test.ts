import { describe, expect, test } from '@jest/globals';
import { ownerOf } from '../../src/explain/application.ts';
import { explainApplication } from '../../src/explain/explain-application.ts';
import { instanceSettings } from '../../src/explain/instance-settings.ts';
import { comparisonFailureOf, notesOf, safeText } from '../../src/explain/notes.ts';
import { renderingsWanted } from '../../src/explain/object-context.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const BY_ANNOTATION = { trackingMethod: 'annotation' };
const KEY = { kind: 'ConfigMap', namespace: 'shop', name: 'settings' };
const SOURCE = { repoURL: 'repository', targetRevision: 'HEAD' };

const configMap = (data, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'shop', name: 'settings', ...metadata },
  data,
});

/** One OutOfSync object. Revision `new` is compared, and the last sync, of `synced`, ended in `result`. */
function observe({
  target = null,
  live = null,
  synced = 'new',
  result = { status: 'Synced' },
  sourceType = 'Helm',
  missing = undefined,
}) {
  const [targetState, liveState] = [target, live].map((object) => JSON.stringify(object));
  const syncResult = { revision: synced, source: SOURCE, resources: [{ ...KEY, ...result }] };
  const status = {
    sourceType,
    sync: { status: 'OutOfSync', revision: 'new', comparedTo: { source: SOURCE } },
    resources: [{ ...KEY, status: 'OutOfSync' }],
    operationState: { phase: 'Succeeded', syncResult },
  };
  return {
    application: { metadata: { name: 'shop' }, status },
    settings: BY_ANNOTATION,
    includesSynced: true,
    resources: [
      { ...KEY, targetState, liveState, predictedLiveState: targetState, normalizedLiveState: liveState },
      ...(missing
        ? [{ ...KEY, ...missing, targetState: JSON.stringify(configMap({}, missing)), liveState: 'null' }]
        : []),
    ],
  };
}

const reasonOf = (observation) => explainApplication(observation).objects[0].reasons[0];
const refusal = (message) => ({ status: 'SyncFailed', message });
const options = (name, value) => ({ annotations: { [`argocd.argoproj.io/${name}-options`]: value } });

test.each([
  ['left git', { live: configMap(), synced: 'old' }, 'RequiresPruning', 'Prune'],
  [
    'may not be pruned',
    { live: configMap({}, options('sync', 'Prune=false')), synced: 'old' },
    'RequiresPruning',
    'Delete',
  ],
  [
    'waits for a finalizer',
    { live: configMap({}, { deletionTimestamp: 'then' }), synced: 'old' },
    'RequiresPruning',
    'Finalize',
  ],
  [
    'has another name in each render',
    { live: configMap(), missing: { name: 'other' } },
    'UnstableRender',
    'PinValue',
  ],
  [
    'stayed in an old namespace',
    { live: configMap(), missing: { namespace: 'new' } },
    'RequiresPruning',
    'Prune',
  ],
  [
    'has no namespace',
    { target: configMap(), result: refusal('namespaces "shop" not found') },
    'SyncRefused',
    'CreateNamespace',
  ],
  [
    'met a webhook that was down',
    { target: configMap(), result: refusal('failed calling webhook "a"') },
    'PendingChange',
    'Sync',
  ],
  ['shows no difference', { target: configMap(), live: configMap() }, 'Unknown', 'Refresh'],
])('an object that %s', (_, scene, cause, cure) => {
  const { cause: found, cures } = reasonOf(observe(scene));
  expect({ cause: found, cure: cures[0].type }).toEqual({ cause, cure });
});

test.each([
  ['stands if git has not changed the object', { a: '1' }, 'SyncRefused'],
  ['is history if git has', { a: 'mistaken' }, 'PendingChange'],
])('the refusal of an earlier revision %s', (_, earlierData, cause) => {
  const observation = observe({
    target: configMap({ a: '1' }),
    synced: 'old',
    result: refusal('denied by policy'),
  });
  const [rendering] = renderingsWanted(observation);
  expect(rendering.revision).toBe('old');
  const earlier = new Map([[rendering, [configMap(earlierData, { namespace: undefined })]]]);
  expect(reasonOf({ ...observation, earlier }).cause).toBe(cause);
});

test.each([
  [
    { annotations: { [TRACKING_ID]: 'team_root:argoproj.io/Application:argocd/shop' } },
    BY_ANNOTATION,
    'team/root',
  ],
  [{ labels: { 'example.test/app': 'root' } }, { appLabelKey: 'example.test/app' }, 'root'],
  [{ labels: { 'app.kubernetes.io/instance': 'a-helm-release' } }, BY_ANNOTATION, undefined],
])('the parent of an Application with %j under %j is %s', (metadata, settings, name) => {
  expect(ownerOf({ metadata }, settings)?.name).toBe(name);
});

test('a comparison error counts even where a status was left standing', () => {
  const conditions = [{ type: 'ComparisonError', message: 'the commit is not signed' }];
  expect(comparisonFailureOf({ status: { sync: { status: 'Synced' }, conditions } })).toContain('not signed');
});

test('a sync that stopped at a hook is told of', () => {
  const hook = {
    kind: 'Job',
    name: 'migrate',
    hookType: 'PreSync',
    hookPhase: 'Failed',
    message: 'backoff limit',
  };
  const operationState = { phase: 'Failed', syncResult: { resources: [hook] } };
  expect(notesOf({ status: { operationState } })).toEqual([
    'The last sync failed; it stopped at the PreSync hook Job migrate (backoff limit)',
  ]);
});

test.each([
  [
    '`helm template . --set a=hush --include-crds` failed: no colour',
    '`helm template . --set (hidden)` failed: no colour',
  ],
  [
    '`helm template . --set-string a=one\nhush --x `hush`` failed: why',
    '`helm template . --set-string (hidden)` failed: why',
  ],
  ['`helm template . --set a=hush', '`helm template . --set (hidden)'],
  ['Get "https://me:hu@sh@git.example.test/a@b": EOF', 'Get "https://(hidden)@git.example.test/a@b": EOF'],
  ['git fetch https://hush@git.example.test failed', 'git fetch https://(hidden)@git.example.test failed'],
  [`Invalid value: "${'hush'.repeat(500)}": too long`, 'Invalid value: (hidden): too long'],
])("message %# of Argo CD's is passed on without its secret", (message, safe) => {
  expect(safeText(message)).toBe(safe);
});

describe('a value that differs after a server-side sync of this revision', () => {
  const annotations = { 'argocd.argoproj.io/sync-options': 'ServerSideApply=true' };
  function rewritten(time, version) {
    const fieldsV1 = { 'f:data': { 'f:a': {} } };
    const managedFields = [{ manager: 'argocd-controller', operation: 'Apply', time, fieldsV1 }];
    const observation = observe({
      target: configMap({ a: '1' }, { annotations }),
      live: configMap({ a: '2' }, { annotations, managedFields }),
      sourceType: 'Directory',
    });
    observation.application.status.operationState.startedAt = '2026-01-02T00:00:00Z';
    return reasonOf({ ...observation, settings: { ...BY_ANNOTATION, version } });
  }

  test.each([
    ['v3.1.0', '2026-01-02T00:00:00Z', 'ServerSideDiff'],
    ['v3.0.9', '2026-01-02T00:00:00Z', 'IgnoreDifference'],
    [undefined, '2026-01-02T00:00:00Z', 'IgnoreDifference'],
    ['v3.0.9', '2026-01-01T00:00:00Z', undefined],
  ])('under Argo CD %s, last written at %s, is patched by %s', (version, time, patchedBy) => {
    expect(rewritten(time, version).patchedBy).toBe(patchedBy);
  });
});

describe('a field that git does not set, in a list of a custom resource', () => {
  const [EARLY, LATE] = ['2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z'];
  const widget = (parcels, metadata) => ({
    ...configMap(undefined, metadata),
    apiVersion: 'example.com/v1',
    spec: { parcels },
  });
  const owner = (manager, operation, time) => ({
    managedFields: [{ manager, operation, time, fieldsV1: { 'f:spec': { 'f:parcels': {} } } }],
  });
  const sync = (revision, deployStartedAt) => ({ revision, source: SOURCE, deployStartedAt });

  test.each([
    ['the last sync', LATE, [], 'IgnoreDifference'],
    ['an earlier sync of this revision', EARLY, [sync('new', EARLY), sync('new', LATE)], 'IgnoreDifference'],
    ['a sync of another revision', EARLY, [sync('old', EARLY), sync('new', LATE)], undefined],
  ])('last written by %s', (_, time, history, patchedBy) => {
    const serverSide = options('sync', 'ServerSideApply=true');
    const observation = observe({
      target: widget([{ key: 'a' }], serverSide),
      live: widget([{ key: 'a', size: 1 }], { ...serverSide, ...owner('argocd-controller', 'Apply', time) }),
    });
    Object.assign(observation.application.status, { history }).operationState.startedAt = LATE;
    const reason = reasonOf(observation);
    expect(reason).toMatchObject({ cause: 'ServerDefault', patchedBy });
    expect(reason.isUnconfirmed).toBe(patchedBy ? undefined : true);
  });

  test('beside an edit by hand is shown as unconfirmed, and gets no rule', () => {
    const { objects, patch } = explainApplication(
      observe({
        target: widget([{ key: 'a' }]),
        live: widget([{ key: 'b', size: 1 }], owner('kubectl-edit', 'Update', LATE)),
      }),
    );
    expect(objects[0].reasons).toMatchObject([
      { cause: 'ManualEdit' },
      { cause: 'ServerDefault', isUnconfirmed: true, patchedBy: undefined },
    ]);
    expect(patch).toEqual({});
  });
});

test("a cluster's URL is printed without its password", () => {
  const observation = observe({ live: configMap() });
  observation.application.spec = { destination: { server: 'https://me:hush@edge.example.test' } };
  expect(explainApplication(observation).cluster).toBe('https://(hidden)@edge.example.test');
});

test.each([
  ['applies client-side', [], []],
  ['replaces', ['ServerSideApply=true', 'Replace=true'], []],
  [
    'has a discarded field',
    ['ServerSideApply=true'],
    [{ reasons: [{ cause: 'DiscardedField' }], missed: [] }],
  ],
])(
  'the server-side diff for all counts an Application that %s as an exception',
  (_, syncOptions, objects) => {
    const reasons = [{ patchedBy: 'ServerSideDiff', isUnconfirmed: true }];
    expect(instanceSettings(KEY, reasons, [{ syncOptions, objects }])[0].caution).toContain(
      '(1 of those selected)',
    );
  },
);
