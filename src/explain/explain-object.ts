// Gives one managed object its reasons: diagnose's, corrected by what only the Application can tell.
import { diagnose } from '../diagnose/diagnose.ts';
import { type Evidence, type Finding, isIgnorable, objectFinding } from '../diagnose/finding.ts';
import { LAST_APPLIED, TOOL_MANAGERS } from '../diagnose/history.ts';
import { safeMessage } from '../diagnose/secrets.ts';
import { hasSyncOption } from '../diagnose/sync-settings.ts';
import { type Difference, formatTrail } from '../drift/compare.ts';
import { isSame } from '../drift/values.ts';
import { valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { mayRenderUnstably, strategyOf } from './application.ts';
import { parseState } from './argocd/types.ts';
import { bySeverity, type Reason } from './explanation.ts';
import type { ObjectContext } from './object-context.ts';
import { isTransient, notPermitted, withBlockedList, withRefusalCure } from './refused-syncs.ts';
import { expiredJob, extraneous, otherTrackerOf } from './tracking.ts';
import { withUnstableRender } from './unstable-render.ts';

export interface ObjectFindings {
  reasons: Reason[];
  /** The findings that Argo CD's diff does not show. */
  others: Finding[];
}

/** `status` is Argo CD's sync status of the object. */
export function explainObject(context: ObjectContext, status: string | undefined): ObjectFindings {
  const { target, live, item } = context;
  if (status === 'OutOfSync') return explainOutOfSync(context);
  if (status === 'Synced') {
    return { reasons: [], others: target && live ? diagnose(evidenceOf(context, target)).findings : [] };
  }
  // In a comparison that succeeded, Unknown means that the project does not permit the kind.
  const isDenied = status === 'Unknown' && (item.modified === true || !live);
  return { reasons: isDenied ? [notPermitted()] : [], others: [] };
}

function explainOutOfSync(context: ObjectContext): ObjectFindings {
  const { target, live, item } = context;
  if (!target) return { reasons: live ? [pruningReason(context, live)] : [noDifference()], others: [] };

  const [normalizedLive, predictedLive] = [item.normalizedLiveState, item.predictedLiveState].map(parseState);
  const argo = normalizedLive && predictedLive && { normalizedLive, predictedLive };
  const { findings, unexplained } = diagnose({ ...evidenceOf(context, target), argo });
  const shown: Reason[] = [
    ...findings
      .filter(({ isInArgoDiff }) => !live || isInArgoDiff)
      .map((it) => withClearedMap(it, target, predictedLive)),
    ...unexplained.map(unexplainedReason),
  ];
  const reasons = live
    ? ofLive(shown, { ...context, target, live }, normalizedLive)
    : ofMissing(shown, context, target);
  return {
    reasons:
      reasons.length > 0
        ? reasons.map((it) => withLastAttempt(it, context, target)).sort(bySeverity)
        : [noDifference()],
    others: findings.filter(({ isInArgoDiff }) => live && !isInArgoDiff),
  };
}

/** Of the findings that Argo CD does not show, the real drift that no ignore rule accounts for. */
export function missedDrift(others: Finding[], { live, item }: ObjectContext): Finding[] {
  const drift = others.filter(
    ({ verdict, cause, isUnconfirmed }) => verdict === 'drift' && (!isUnconfirmed || cause === 'ManualEdit'),
  );
  const normalizedLive = drift.length > 0 ? parseState(item.normalizedLiveState) : undefined;
  // Argo CD shows every missing value of a field that it knows, unless a rule ignores it.
  return drift.filter(({ cause, path, live: value }) =>
    value === undefined
      ? cause === 'DiscardedField'
      : isSame(valueAt(normalizedLive, path), valueAt(live, path)),
  );
}

function evidenceOf(context: ObjectContext, manifest: KubeObject): Evidence {
  const { application, live, synced, autoscalers, schema, record } = context;
  const failure = failureOf(context);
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
function failureOf({ record, synced, target }: ObjectContext): string | undefined {
  return record?.result?.status === 'SyncFailed' && synced && isSame(synced, target)
    ? (record.result.message ?? '')
    : undefined;
}

function wasSyncedAsItIs({ record }: ObjectContext): boolean {
  return record?.input === 'Same' && (record.result?.status ?? 'Synced') === 'Synced';
}

function pruningReason(context: ObjectContext, live: KubeObject): Reason {
  const { application, settings, record, hasMissingSibling } = context;
  const isRenamed =
    hasMissingSibling && record?.result && wasSyncedAsItIs(context) && mayRenderUnstably(application);
  return isRenamed
    ? objectFinding('UnstableRender', 'this revision created it, and now renders no object of that name')
    : extraneous(live, settings);
}

function ofMissing(shown: Reason[], context: ObjectContext, target: KubeObject): Reason[] {
  const hasRun = context.synced !== undefined && context.record?.result?.status !== 'SyncFailed';
  const expired = hasRun ? expiredJob(target) : undefined;
  return expired ? [expired] : shown;
}

function ofLive(
  shown: Reason[],
  context: ObjectContext & { target: KubeObject; live: KubeObject },
  normalizedLive: KubeObject | undefined,
): Reason[] {
  const { application, target, live } = context;
  const other = otherTrackerOf(target, live, context.settings);
  if (other) {
    const detail = `the Application ${other} has it too`;
    const reasons = shown.length > 0 ? shown : [objectFinding('SharedResource')];
    return reasons.map((it) => ({ ...it, cause: 'SharedResource', detail, isUnconfirmed: undefined }));
  }

  const has = (option: string): boolean => hasSyncOption(application, option, target);
  const strategy = strategyOf(application, context.hasServerSideDiff, target);
  let reasons = strategy === 'ClientSide' ? withoutListDefaults(shown) : shown;
  if (has('Force') && has('Replace')) reasons = reasons.map(recreated);
  if (normalizedLive && has('RespectIgnoreDifferences')) {
    reasons = reasons.map((it) => withBlockedList(it, live, normalizedLive));
  }
  if (wasSyncedAsItIs(context) && mayRenderUnstably(application)) {
    reasons = reasons.map((it) =>
      withUnstableRender(it, live, { strategy, isServerSide: has('ServerSideApply') }),
    );
  }
  return hasSignOfLastSync(context, has('ServerSideApply'))
    ? reasons
    : withoutTrustInLastSync(reasons, context);
}

/**
 * A default or a rewrite is inferred from "this manifest was synced, and the value still differs". In a cluster that
 * was restored or has become the destination again, the value is merely old. The last-applied annotation rules that
 * out, and so does a write since the first sync of this revision began.
 */
function hasSignOfLastSync({ live, record }: ObjectContext, isServerSide: boolean): boolean {
  const { annotations, managedFields = [] } = live?.metadata ?? {};
  if (!isServerSide && annotations?.[LAST_APPLIED]) return true;
  // Both are RFC 3339 times in UTC, which sort as text.
  return managedFields.some(
    ({ manager = '', time = '' }) => TOOL_MANAGERS.has(manager) && time >= (record?.startedAt ?? ''),
  );
}

/** A cause that an ignore rule could hide stays confirmed only if it follows without the sync's record too. */
function withoutTrustInLastSync(
  reasons: Reason[],
  context: ObjectContext & { target: KubeObject },
): Reason[] {
  const isAtStake = ({ cause, isArgoCdsOwn }: Reason): boolean => isIgnorable(cause) && !isArgoCdsOwn;
  if (!reasons.some(isAtStake)) return reasons;
  const { findings } = diagnose(evidenceOf({ ...context, synced: undefined }, context.target));
  const keyOf = ({ cause, trail }: Reason): string => `${cause} ${formatTrail(trail)}`;
  const confirmed = new Set(findings.filter(({ isUnconfirmed }) => !isUnconfirmed).map(keyOf));
  return reasons.map((it) =>
    isAtStake(it) && !confirmed.has(keyOf(it)) ? { ...it, isUnconfirmed: true } : it,
  );
}

/**
 * A client-side diff replaces a whole list if anything in it differs. Its defaults then show, but are not the cause.
 * An unconfirmed one is kept, since it may be part of an edit.
 */
function withoutListDefaults(shown: Reason[]): Reason[] {
  const causes = shown.filter(
    ({ cause, expected, path, isUnconfirmed = false, isArgoCdsOwn = false }) =>
      isUnconfirmed ||
      !(
        cause === 'ServerDefault' &&
        (expected === undefined || isArgoCdsOwn) &&
        path.some((step) => typeof step === 'number')
      ),
  );
  return causes.length > 0 ? causes : shown;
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

/** An empty map in the manifest makes Argo CD predict that the live map's entries are removed. */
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

/** A sync with Force and Replace deletes the object and creates it again, which no immutable field can stop. */
function recreated(reason: Reason): Reason {
  return reason.refusal === 'ImmutableField' && reason.path.length > 0
    ? { ...reason, cause: 'PendingChange', refusal: undefined, detail: undefined }
    : reason;
}

/** "Sync" is poor advice by itself, when the last sync of the object failed. */
function withLastAttempt(reason: Reason, context: ObjectContext, target: KubeObject): Reason {
  const { status, message = '' } = context.record?.result ?? {};
  const isRefused = failureOf(context) !== undefined && !isTransient(message);
  if (status !== 'SyncFailed' || isRefused || reason.cause !== 'PendingChange') {
    return withRefusalCure(reason, message);
  }
  return { ...reason, detail: `its last sync failed: ${safeMessage(target, message, context.live)}` };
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
