// From what Argo CD's API says about one Application to its explanation. Pure: survey.ts does the reading.
import { objectFinding } from '../diagnose/finding.ts';
import { LAST_APPLIED } from '../diagnose/history.ts';
import { isSecret } from '../diagnose/secrets.ts';
import { hasSyncOption } from '../diagnose/sync-settings.ts';
import { groupKindOf } from '../drift/built-in.ts';
import { Schema } from '../drift/schema.ts';
import { isSame } from '../drift/values.ts';
import { textAt } from '../object/path.ts';
import { groupOf, type KubeObject } from '../object/types.ts';
import { ownerOf, strategyOf } from './application.ts';
import {
  type Application,
  keyOfResource,
  type ManagedResource,
  type Rendering,
  type ResourceKey,
  type Settings,
} from './argocd/types.ts';
import {
  explainOutOfSync,
  explainSynced,
  missedDrift,
  noDifference,
  parseState,
  type Subject,
  type Verdict,
} from './explain-object.ts';
import { type Explanation, type ObjectExplanation, outline, type Reason } from './explanation.ts';
import { notesOf } from './notes.ts';
import { type Patient, prescribe } from './prescription.ts';
import { notPermitted } from './refused-syncs.ts';
import { SyncHistory, type SyncRecord } from './sync-history.ts';

export interface Observation {
  application: Application;
  settings: Settings;
  resources: ManagedResource[];
  /** Whether to search the Synced objects too, for drift that Argo CD misses. */
  includesSynced: boolean;
  /** The objects of each rendering that `renderingsWanted` named, where they could be had. */
  earlier?: Map<Rendering, KubeObject[]>;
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
    const isOnRecord =
      live?.metadata.annotations?.[LAST_APPLIED] && !hasSyncOption(application, 'ServerSideApply', target);
    const isNew = !live && !record.result;
    return target && !isNew && (!isOnRecord || record.result?.status === 'SyncFailed')
      ? record.rendering
      : [];
  });
  return [...new Set(wanted)];
}

export function explainApplication(observation: Observation): Explanation {
  const { application, settings, resources, includesSynced } = observation;
  const statuses = statusesOf(application);
  const hasServerSideDiff = hasTracesOfServerSideDiff(resources);
  const subjectOf = subjectMaker(observation, hasServerSideDiff);

  // One object is parsed at a time, since a large chart's states come to many megabytes.
  const examined = resources.map((item) => {
    const status = statuses.get(keyOfResource(item));
    const isSkipped = status === 'Synced' && !includesSynced;
    const subject = subjectOf(isSkipped ? { ...item, liveState: undefined } : item);
    const verdict = verdictOn(subject, status);
    return {
      resource: resourceKeyOf(item),
      patient: patientOf(subject, verdict),
      missed: missedDrift(verdict.others, subject),
    };
  });
  const { reasons, patch } = prescribe(
    observation,
    examined.map(({ patient }) => patient),
  );
  const objects = examined
    .map(({ resource, missed }, index): ObjectExplanation => ({
      resource,
      missed,
      reasons: reasons[index] ?? [],
    }))
    .filter((it) => it.reasons.length + it.missed.length > 0);

  return {
    ...outline(application),
    strategy: strategyOf(application, hasServerSideDiff),
    owner: ownerOf(application, settings),
    notes: notesOf(application),
    objects: [...objects, ...beyondObjects(application, objects)],
    patch,
  };
}

function statusesOf({ status }: Application): Map<string, string | undefined> {
  return new Map(status?.resources?.map((resource) => [keyOfResource(resource), resource.status]));
}

function resourceKeyOf({ group = '', kind, namespace, name }: ResourceKey): ResourceKey {
  return { group, kind, namespace, name };
}

/** Only the server-side diff drops `managedFields` and `resourceVersion`. A Secret is compared again without it. */
function hasTracesOfServerSideDiff(resources: ManagedResource[]): boolean {
  const sample = resources.find(
    ({ kind, targetState, liveState }) => kind !== 'Secret' && targetState !== 'null' && liveState !== 'null',
  );
  const [live, normalized] = [sample?.liveState, sample?.normalizedLiveState].map(parseState);
  return (
    live?.metadata.managedFields !== undefined &&
    normalized !== undefined &&
    !normalized.metadata.managedFields
  );
}

function subjectMaker(
  observation: Observation,
  hasServerSideDiff: boolean,
): (item: ManagedResource) => Subject {
  const { application, settings, resources } = observation;
  const history = new SyncHistory(application);
  const autoscalers = resources
    .filter(({ kind }) => kind === 'HorizontalPodAutoscaler' || kind === 'ScaledObject')
    .flatMap(({ liveState }) => parseState(liveState) ?? []);
  const schemaOf = schemaFinder(resources);
  const syncedOf = syncedFinder(observation);
  return (item) => {
    const [target, live] = [item.targetState, item.liveState].map(parseState);
    const record = history.recordOf(item);
    const around = { application, settings, hasServerSideDiff, autoscalers };
    return {
      ...around,
      item,
      target,
      live,
      record,
      synced: target && syncedOf(target, record),
      schema: target && schemaOf(target),
    };
  };
}

/** The API gives no schemas, but an Application may hold the CRD of its own custom resources. */
function schemaFinder(resources: ManagedResource[]): (object: KubeObject) => Schema | undefined {
  const crds = resources.filter(({ kind }) => kind === 'CustomResourceDefinition');
  const schemas = new Map<string, Schema | undefined>();
  return ({ apiVersion, kind }) => {
    const [group, id] = [groupOf(apiVersion), `${apiVersion}/${kind}`];
    if (!schemas.has(id)) {
      const crd = crds
        .filter(({ name }) => name.slice(name.indexOf('.') + 1) === group)
        .flatMap(({ liveState }) => parseState(liveState) ?? [])
        .find((candidate) => textAt(candidate, ['spec', 'names', 'kind']) === kind);
      schemas.set(id, crd && Schema.ofCrd(crd, apiVersion.slice(group.length + 1)));
    }
    return schemas.get(id);
  };
}

function syncedFinder({
  earlier,
}: Observation): (target: KubeObject, record?: SyncRecord) => KubeObject | undefined {
  const keyOf = (object: KubeObject, namespace = ''): string =>
    [groupKindOf(object), namespace, object.metadata.name].join('/');
  const indexes = new Map(
    [...(earlier ?? [])].map(([rendering, objects]) => [
      rendering,
      new Map(objects.map((it) => [keyOf(it, it.metadata.namespace), it])),
    ]),
  );
  return (target, record) => {
    if (record?.input === 'Same') return target;
    // The masks of two answers say nothing about whether the values under them are equal.
    const index = record && !isSecret(target) ? indexes.get(record.rendering) : undefined;
    const { namespace } = target.metadata;
    // A rendered object may leave its namespace to the Application.
    const found = index?.get(keyOf(target, namespace)) ?? index?.get(keyOf(target));
    return found && { ...found, metadata: { ...found.metadata, namespace } };
  };
}

function verdictOn(subject: Subject, status: string | undefined): Verdict {
  if (status === 'OutOfSync') return explainOutOfSync(subject);
  if (status === 'Synced') return explainSynced(subject);
  // In a comparison that succeeded, Unknown means that the project bars the kind.
  const isBarred = status === 'Unknown' && (subject.item.modified === true || !subject.live);
  return { reasons: isBarred ? [notPermitted()] : [], others: [] };
}

function patientOf(
  { application, item, target, live, hasServerSideDiff }: Subject,
  verdict: Verdict,
): Patient {
  const { apiVersion = '', kind = item.kind } = target ?? live ?? {};
  return {
    ...verdict,
    object: { apiVersion, kind, metadata: { name: item.name, namespace: item.namespace } },
    isServerSideApply:
      !target ||
      (hasSyncOption(application, 'ServerSideApply', target) &&
        !hasSyncOption(application, 'Replace', target)),
    settings: {
      strategy: strategyOf(application, hasServerSideDiff, target),
      respectsIgnoreDifferences: hasSyncOption(application, 'RespectIgnoreDifferences'),
    },
  };
}

/** An Application can be OutOfSync with every object Synced. The reason is then filed under the Application itself. */
function beyondObjects(
  { metadata, spec, status }: Application,
  objects: ObjectExplanation[],
): ObjectExplanation[] {
  const wanted = spec?.syncPolicy?.managedNamespaceMetadata;
  const lastSync = status?.operationState?.syncResult;
  const about = (reason: Reason): ObjectExplanation[] => [
    {
      resource: resourceKeyOf({ ...metadata, group: 'argoproj.io', kind: 'Application' }),
      reasons: [reason],
      missed: [],
    },
  ];
  if (status?.sync?.status !== 'OutOfSync') return [];
  if (wanted && lastSync && !isSame(wanted, lastSync.managedNamespaceMetadata)) {
    const detail = 'managedNamespaceMetadata has changed since the last sync';
    return about({ ...objectFinding('PendingChange', detail), cures: [{ type: 'Sync', text: 'sync' }] });
  }
  return objects.some(({ reasons }) => reasons.length > 0) ? [] : about(noDifference());
}
