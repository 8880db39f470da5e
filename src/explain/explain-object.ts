// Gives one managed object its reasons: diagnose's, corrected by what only the Application can tell.
import { diagnose } from '../diagnose/diagnose.ts';
import { type Evidence, type Finding, objectFinding } from '../diagnose/finding.ts';
import { safeMessage } from '../diagnose/secrets.ts';
import { hasSyncOption } from '../diagnose/sync-settings.ts';
import type { Difference } from '../drift/compare.ts';
import type { Schema } from '../drift/schema.ts';
import { isSame } from '../drift/values.ts';
import { parseJson } from '../object/json.ts';
import { valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { mayRenderUnstably, strategyOf } from './application.ts';
import type { Application, ManagedResource, Settings } from './argocd/types.ts';
import { byGravity, type Reason } from './explanation.ts';
import { isTransient, withBlockedList, withRefusalCure } from './refused-syncs.ts';
import type { SyncRecord } from './sync-history.ts';
import { expiredJob, extraneous, rivalOf } from './tracking.ts';
import { withUnstableRender } from './unstable-render.ts';

/** One object, with all that is known around it. */
export interface Subject {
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
}

export interface Verdict {
  reasons: Reason[];
  /** The findings that Argo CD does not hold against the object. */
  others: Finding[];
}

export function parseState(state: string | undefined): KubeObject | undefined {
  const object = parseJson(state ?? 'null') as Partial<KubeObject> | null;
  // Where a comparison failed, Argo CD gives `{}`.
  return object?.metadata ? (object as KubeObject) : undefined;
}

export function explainOutOfSync(subject: Subject): Verdict {
  const { target, live, item } = subject;
  if (!target) return { reasons: live ? [pruningReason(subject, live)] : [noDifference()], others: [] };

  const [normalizedLive, predictedLive] = [item.normalizedLiveState, item.predictedLiveState].map(parseState);
  const argo = normalizedLive && predictedLive && { normalizedLive, predictedLive };
  const { findings, unexplained } = diagnose({ ...evidenceOf(subject, target), argo });
  const held: Reason[] = [
    ...findings
      .filter(({ isInArgoDiff }) => !live || isInArgoDiff)
      .map((it) => withClearedMap(it, target, predictedLive)),
    ...unexplained.map(unexplainedReason),
  ];
  const reasons = live
    ? ofLive(held, { ...subject, target, live }, normalizedLive)
    : ofMissing(held, subject, target);
  return {
    reasons:
      reasons.length > 0
        ? reasons.map((it) => withLastAttempt(it, subject, target)).sort(byGravity)
        : [noDifference()],
    others: findings.filter(({ isInArgoDiff }) => live && !isInArgoDiff),
  };
}

export function explainSynced(subject: Subject): Verdict {
  const { target, live } = subject;
  return { reasons: [], others: target && live ? diagnose(evidenceOf(subject, target)).findings : [] };
}

/** Of the findings that Argo CD does not hold, the real drift that no ignore rule accounts for. */
export function missedDrift(others: Finding[], { live, item }: Subject): Finding[] {
  const drift = others.filter(
    ({ verdict, cause, isUnconfirmed }) => verdict === 'drift' && (!isUnconfirmed || cause === 'ManualEdit'),
  );
  const normalizedLive = drift.length > 0 ? parseState(item.normalizedLiveState) : undefined;
  // Argo CD sees every missing value that it knows the field of, so one that it does not hold is ignored.
  return drift.filter(({ cause, path, live: value }) =>
    value === undefined
      ? cause === 'DiscardedField'
      : isSame(valueAt(normalizedLive, path), valueAt(live, path)),
  );
}

function evidenceOf(subject: Subject, manifest: KubeObject): Evidence {
  const { application, live, synced, autoscalers, schema, record } = subject;
  const failure = failureOf(subject);
  const hasApplied = synced !== undefined && record?.result?.status !== 'SyncFailed';
  return {
    manifest,
    live,
    autoscalers,
    schema,
    isServerSideApply: hasSyncOption(application, 'ServerSideApply', manifest),
    isApplied: hasApplied || failure !== undefined ? hasApplied && isSame(synced, manifest) : undefined,
    lastApplied: hasApplied ? synced : undefined,
    rejection: failure === undefined || isTransient(failure) ? undefined : { message: failure },
  };
}

/** Why the last sync of this very manifest failed, if it did. */
function failureOf({ record, synced, target }: Subject): string | undefined {
  return record?.result?.status === 'SyncFailed' && synced && isSame(synced, target)
    ? (record.result.message ?? '')
    : undefined;
}

function wasSyncedAsItIs({ record }: Subject): boolean {
  return record?.input === 'Same' && (record.result?.status ?? 'Synced') === 'Synced';
}

function pruningReason(subject: Subject, live: KubeObject): Reason {
  const isRenamed =
    subject.record?.result && wasSyncedAsItIs(subject) && mayRenderUnstably(subject.application);
  return isRenamed
    ? objectFinding('UnstableRender', 'this revision created it, and now renders no object of that name')
    : extraneous(live, subject.settings);
}

function ofMissing(held: Reason[], subject: Subject, target: KubeObject): Reason[] {
  const hasRun = subject.synced !== undefined && subject.record?.result?.status !== 'SyncFailed';
  const expired = hasRun ? expiredJob(target) : undefined;
  return expired ? [expired] : held;
}

function ofLive(
  held: Reason[],
  subject: Subject & { target: KubeObject; live: KubeObject },
  normalizedLive: KubeObject | undefined,
): Reason[] {
  const { application, target, live } = subject;
  const rival = rivalOf(target, live, subject.settings);
  if (rival) {
    const shared = objectFinding('SharedResource', `the Application ${rival} has it too`);
    const { cause, detail } = shared;
    return held.length > 0
      ? held.map((it) => ({ ...it, cause, detail, isUnconfirmed: undefined }))
      : [shared];
  }

  const has = (option: string): boolean => hasSyncOption(application, option, target);
  const strategy = strategyOf(application, subject.hasServerSideDiff, target);
  let reasons = strategy === 'ClientSide' ? withoutByProducts(held) : held;
  if (has('Force') && has('Replace')) reasons = reasons.map(recreated);
  if (normalizedLive && has('RespectIgnoreDifferences')) {
    reasons = reasons.map((it) => withBlockedList(it, live, normalizedLive));
  }
  if (wasSyncedAsItIs(subject) && mayRenderUnstably(application)) {
    reasons = reasons.map((it) =>
      withUnstableRender(it, live, { strategy, isServerSide: has('ServerSideApply') }),
    );
  }
  return reasons;
}

/** A client-side diff replaces a list whole when anything in it differs. The list's defaults then show, and go with it. */
function withoutByProducts(held: Reason[]): Reason[] {
  const causes = held.filter(
    ({ cause, expected, path, isArgoCdsOwn = false }) =>
      !(
        cause === 'ServerDefault' &&
        (expected === undefined || isArgoCdsOwn) &&
        path.some((step) => typeof step === 'number')
      ),
  );
  return causes.length > 0 ? causes : held;
}

/** An Argo CD that is older than the cluster predicts `creationTimestamp: null`, which Kubernetes 1.34 dropped. */
function unexplainedReason(difference: Difference): Reason {
  if (difference.expected !== null || difference.live !== undefined) {
    return { ...difference, cause: 'Unknown', outOfSyncUnder: [] };
  }
  const detail = 'Argo CD predicts a null that the server does not store';
  return {
    ...difference,
    cause: 'ServerDefault',
    verdict: 'default',
    detail,
    outOfSyncUnder: [],
    isArgoCdsOwn: true,
  };
}

function withClearedMap(reason: Reason, target: KubeObject, predictedLive: KubeObject | undefined): Reason {
  const { path, trail, expected, live } = reason;
  if (expected !== undefined || live === undefined || typeof path.at(-1) !== 'string') return reason;
  const map = valueAt(
    target,
    trail.slice(0, -1).map((step) => step.expected),
  );
  const isCleared =
    (map === null || isSame(map, {})) && isSame(valueAt(predictedLive, path.slice(0, -1)) ?? {}, {});
  if (!isCleared) return reason;
  const detail = `it shows only because the manifest leaves ${String(path.at(-2))} empty; take that line out`;
  return { ...reason, isInClearedMap: true, detail: reason.detail ? `${reason.detail}; ${detail}` : detail };
}

/** Such a sync deletes the object and creates it again, which no immutable field can stop. */
function recreated(reason: Reason): Reason {
  return reason.refusal === 'ImmutableField' && reason.path.length > 0
    ? { ...reason, cause: 'PendingChange', refusal: undefined, detail: undefined }
    : reason;
}

/** "Sync" is poor advice by itself, when the last sync of the object failed. */
function withLastAttempt(reason: Reason, subject: Subject, target: KubeObject): Reason {
  const { status, message = '' } = subject.record?.result ?? {};
  const isRefused = failureOf(subject) !== undefined && !isTransient(message);
  if (status !== 'SyncFailed' || isRefused || reason.cause !== 'PendingChange') {
    return withRefusalCure(reason, message);
  }
  return { ...reason, detail: `its last sync failed: ${safeMessage(target, message, subject.live)}` };
}

export function noDifference(): Reason {
  const cures = [{ type: 'Refresh', text: 'refresh the Application, in case its status is behind' }];
  return {
    ...objectFinding('PendingChange'),
    cause: 'Unknown',
    detail: 'Argo CD gives no difference in a field that is compared here',
    cures,
  };
}
