import { expect, test } from '@jest/globals';
import { ownerOf } from '../../src/explain/application.ts';
import { explainApplication, renderingsWanted } from '../../src/explain/explain-application.ts';
import { comparisonFailureOf, notesOf } from '../../src/explain/notes.ts';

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
  ['has another name in each render', { live: configMap() }, 'UnstableRender', 'PinValue'],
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
