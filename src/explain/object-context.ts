// Gathers, for each managed object, what the Application and its other objects tell about it.
import { LAST_APPLIED } from '../diagnose/history.ts';
import { isSecret } from '../diagnose/secrets.ts';
import { hasSyncOption } from '../diagnose/sync-settings.ts';
import { Schema } from '../drift/schema.ts';
import { groupBy } from '../object/group.ts';
import { keyOfObject } from '../object/keys.ts';
import { textAt } from '../object/path.ts';
import { groupOf, type KubeObject } from '../object/types.ts';
import { statusesOf } from './application.ts';
import {
  type Application,
  keyOfResource,
  type ManagedResource,
  parseState,
  type Rendering,
  type Settings,
} from './argocd/types.ts';
import { SyncHistory, type SyncRecord } from './sync-history.ts';
import { hasTrackingOf } from './tracking.ts';

/** What Argo CD's API says about one Application. */
export interface Observation {
  application: Application;
  settings: Settings;
  resources: ManagedResource[];
  /** Whether to search the Synced objects too, for drift that Argo CD misses. */
  includesSynced: boolean;
  /** The objects of each rendering that `renderingsWanted` named. */
  earlier?: Map<Rendering, KubeObject[]>;
}

export interface ObjectContext {
  application: Application;
  settings: Settings;
  hasServerSideDiff: boolean;
  item: ManagedResource;
  target: KubeObject | undefined;
  live: KubeObject | undefined;
  record: SyncRecord | undefined;
  /** The manifest that the recorded sync was given, if that is known. */
  synced: KubeObject | undefined;
  autoscalers: KubeObject[];
  schema: Schema | undefined;
  /** An object of the same kind and namespace is in git and not in the cluster. */
  hasMissingSibling: boolean;
}

/** The earlier revisions that it takes to tell whether git has changed an OutOfSync object since its last sync. */
export function renderingsWanted({ application, resources }: Observation): Rendering[] {
  const history = new SyncHistory(application);
  const statuses = statusesOf(application);
  const wanted = resources.flatMap((item) => {
    const record = statuses.get(keyOfResource(item)) === 'OutOfSync' ? history.recordOf(item) : undefined;
    if (record?.input !== 'OtherRevision') return [];
    const [target, live] = [item.targetState, item.liveState].map(parseState);
    // A client-side apply leaves the manifest on the object.
    const hasLastApplied =
      live?.metadata.annotations?.[LAST_APPLIED] && !hasSyncOption(application, 'ServerSideApply', target);
    const isNew = !live && !record.result;
    return target && !isNew && (!hasLastApplied || record.result?.status === 'SyncFailed')
      ? record.rendering
      : [];
  });
  return [...new Set(wanted)];
}

/** Each context is built on request, since a large chart's parsed objects come to many megabytes. */
export function contextBuilder(
  observation: Observation,
  hasServerSideDiff: boolean,
): (item: ManagedResource) => ObjectContext {
  const { application, settings, resources, earlier = new Map<Rendering, KubeObject[]>() } = observation;
  const autoscalers = resources
    .filter(({ kind }) => kind === 'HorizontalPodAutoscaler' || kind === 'ScaledObject')
    .flatMap(({ liveState }) => parseState(liveState) ?? []);
  const scopeOf = (item: ManagedResource): string => keyOfResource({ ...item, name: '' });
  const withMissing = new Set(resources.filter(({ liveState }) => liveState === 'null').map(scopeOf));
  const recordOf = recordFinder(observation);
  const syncedOf = syncedFinder(earlier);
  const schemaOf = schemaFinder(resources);
  return (item) => {
    const [target, live] = [item.targetState, item.liveState].map(parseState);
    const record = recordOf(item, target, live);
    const synced = target && record && syncedOf(target, record);
    const schema = target && schemaOf(target);
    return {
      application,
      settings,
      hasServerSideDiff,
      autoscalers,
      item,
      target,
      live,
      record,
      synced,
      schema,
      hasMissingSibling: withMissing.has(scopeOf(item)),
    };
  };
}

/**
 * Argo CD does not record which cluster a sync went to, and keeps the history when the destination changes.
 * So a successful sync counts only if the live object, or for a missing one any other, has its tracking mark.
 */
function recordFinder({
  application,
  settings,
  resources,
}: Observation): (item: ManagedResource, target?: KubeObject, live?: KubeObject) => SyncRecord | undefined {
  const history = new SyncHistory(application);
  // A Job may delete itself, so its absence shows nothing.
  const lasting = resources.filter(({ kind }) => kind !== 'Job');
  const isSyncedCluster =
    lasting.length === 0 ||
    lasting.some(({ targetState, liveState }) => {
      const [target, live] = [targetState, liveState].map(parseState);
      return live && (!target || hasTrackingOf(target, live, settings));
    });
  return (item, target, live) => {
    const record = history.recordOf(item);
    if (!target || record?.result?.status === 'SyncFailed') return record;
    return (live ? hasTrackingOf(target, live, settings) : isSyncedCluster) ? record : undefined;
  };
}

function syncedFinder(
  earlier: Map<Rendering, KubeObject[]>,
): (target: KubeObject, record: SyncRecord) => KubeObject | undefined {
  const indexes = new Map(
    [...earlier].map(([rendering, objects]) => [rendering, groupBy(objects, keyOfObject)]),
  );
  return (target, { input, rendering }) => {
    if (input === 'Same') return target;
    // Equal masks in two answers do not mean equal values.
    const index = isSecret(target) ? undefined : indexes.get(rendering);
    // A rendered object may leave its namespace to the Application.
    const found = index?.get(keyOfObject(target)) ?? index?.get(keyOfObject(inNamespace(target, undefined)));
    const last = found?.at(-1);
    return last && inNamespace(last, target.metadata.namespace);
  };
}

function inNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/** The API gives no schemas, but an Application may hold the CRD of its own custom resources. */
function schemaFinder(resources: ManagedResource[]): (object: KubeObject) => Schema | undefined {
  const crdsByGroup = groupBy(
    resources.filter(({ kind }) => kind === 'CustomResourceDefinition'),
    ({ name }) => name.slice(name.indexOf('.') + 1),
  );
  const parsedCrds = memoized((group) =>
    (crdsByGroup.get(group) ?? []).flatMap(({ liveState }) => parseState(liveState) ?? []),
  );
  const schemaOf = memoized((type) => {
    const [group = '', version = '', kind] = type.split('/');
    const crd = parsedCrds(group).find((it) => textAt(it, ['spec', 'names', 'kind']) === kind);
    return crd && Schema.ofCrd(crd, version);
  });
  return ({ apiVersion, kind }) =>
    crdsByGroup.has(groupOf(apiVersion)) ? schemaOf(`${apiVersion}/${kind}`) : undefined;
}

function memoized<Value>(compute: (key: string) => Value): (key: string) => Value {
  const values = new Map<string, Value>();
  return (key) => (values.has(key) ? values : values.set(key, compute(key))).get(key) as Value;
}
