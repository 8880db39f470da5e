// From what Argo CD's API says about one Application to its explanation. Pure: read.ts makes the requests.
import { objectFinding } from '../diagnose/finding.ts';
import { hasSyncOption } from '../diagnose/sync-settings.ts';
import { isSame } from '../drift/values.ts';
import { ownerOf, statusesOf, strategyOf } from './application.ts';
import { type Application, keyOfResource, type ManagedResource, parseState } from './argocd/types.ts';
import { type DiagnosedObject, planCures } from './cures.ts';
import { explainObject, missedDrift, noDifference } from './explain-object.ts';
import { type Explanation, type ObjectExplanation, outline, type Reason } from './explanation.ts';
import { notesOf } from './notes.ts';
import { contextBuilder, type ObjectContext, type Observation } from './object-context.ts';

export function explainApplication(observation: Observation): Explanation {
  const { application, settings, resources, includesSynced } = observation;
  const statuses = statusesOf(application);
  const hasServerSideDiff = hasTracesOfServerSideDiff(resources);
  const contextOf = contextBuilder(observation, hasServerSideDiff);

  const diagnosed = resources.map((item) => {
    const status = statuses.get(keyOfResource(item));
    const isSkipped = status === 'Synced' && !includesSynced;
    return diagnoseObject(contextOf(isSkipped ? { ...item, liveState: undefined } : item), status);
  });
  const { objects, patch } = planCures(application, settings, diagnosed);
  const notable = objects.filter(({ reasons, missed }) => reasons.length + missed.length > 0);

  return {
    ...outline(application),
    strategy: strategyOf(application, hasServerSideDiff),
    owner: ownerOf(application, settings),
    notes: notesOf(application),
    objects: [...notable, ...ofApplicationItself(application, notable)],
    patch,
  };
}

/** Only the server-side diff drops `managedFields`. Argo CD compares a Secret again without that diff. */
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

/** The result keeps no parsed state, so that only one object's is in memory at a time. */
function diagnoseObject(context: ObjectContext, status: string | undefined): DiagnosedObject {
  const { application, item, target, live, hasServerSideDiff } = context;
  const { group = '', kind, namespace, name } = item;
  const has = (option: string): boolean => hasSyncOption(application, option, target);
  const { reasons, others } = explainObject(context, status);
  return {
    resource: { group, kind, namespace, name },
    object: { apiVersion: (target ?? live)?.apiVersion ?? '', kind, metadata: { name, namespace } },
    reasons,
    others,
    missed: missedDrift(others, context),
    isServerSideApply: !target || (has('ServerSideApply') && !has('Replace')),
    settings: {
      strategy: strategyOf(application, hasServerSideDiff, target),
      respectsIgnoreDifferences: hasSyncOption(application, 'RespectIgnoreDifferences'),
    },
  };
}

/** An Application can be OutOfSync with every object Synced. The reason is then listed under the Application. */
function ofApplicationItself(
  { metadata: { namespace, name }, spec, status }: Application,
  objects: ObjectExplanation[],
): ObjectExplanation[] {
  if (status?.sync?.status !== 'OutOfSync') return [];
  const about = (reason: Reason): ObjectExplanation[] => [
    {
      resource: { group: 'argoproj.io', kind: 'Application', namespace, name },
      reasons: [reason],
      missed: [],
    },
  ];
  const wanted = spec?.syncPolicy?.managedNamespaceMetadata;
  const lastSync = status.operationState?.syncResult;
  if (wanted && lastSync && !isSame(wanted, lastSync.managedNamespaceMetadata)) {
    const detail = 'managedNamespaceMetadata has changed since the last sync';
    return about({ ...objectFinding('PendingChange', detail), cures: [{ type: 'Sync', text: 'sync' }] });
  }
  return objects.some(({ reasons }) => reasons.length > 0) ? [] : about(noDifference());
}
