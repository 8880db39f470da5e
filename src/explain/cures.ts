// Gives each reason its cures, and builds the patch for those that are a change to the Application.
import { curesOf, describeCure, type SyncSettings } from '../diagnose/cures.ts';
import { failsDryRun, type Finding } from '../diagnose/finding.ts';
import { ignoreRules, mergeRules, type RuleSubject } from '../diagnose/ignore-rules.ts';
import { optionsOf } from '../diagnose/sync-settings.ts';
import { startsWith } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Application, Settings } from './argocd/types.ts';
import { type Advice, type ObjectExplanation, type Reason } from './explanation.ts';

const UPGRADE: Advice = {
  type: 'UpgradeArgoCd',
  text: "upgrade Argo CD to a release that supports the cluster's version",
};

export interface DiagnosedObject extends ObjectExplanation {
  /** Only its type and name are read. */
  object: KubeObject;
  /** The findings that Argo CD's diff does not show. */
  others: Finding[];
  settings: SyncSettings;
  /** A sync applies it server-side, and does not replace it. */
  isServerSideApply: boolean;
}

export function planCures(
  application: Application,
  instance: Settings,
  diagnosed: DiagnosedObject[],
): { objects: ObjectExplanation[]; patch: object } {
  const allowsServerSideDiff =
    hasStableServerSideDiff(instance) && isServerSideDiffSafe(application, diagnosed);
  const objects = diagnosed.map((it) => ({
    ...it,
    reasons: it.reasons.map((reason) => withCures(reason, it, allowsServerSideDiff)),
  }));
  return { objects, patch: patchOf(application, objects) };
}

function patchOf(application: Application, objects: DiagnosedObject[]): object {
  const subjects = objects.map(({ object, reasons, settings }): RuleSubject => {
    const findings = reasons
      .filter(({ patchedBy }) => patchedBy === 'IgnoreDifference')
      .filter(hasKnownCause);
    return { object, findings, settings };
  });

  const existing = application.spec?.ignoreDifferences ?? [];
  const ignoreDifferences = mergeRules(existing, ignoreRules(subjects));
  const options = [...optionsOf(application.metadata, 'compare-options'), 'ServerSideDiff=true'].join(',');
  const reasons = objects.flatMap((it) => it.reasons);
  return {
    ...(reasons.some(({ patchedBy }) => patchedBy === 'ServerSideDiff') && {
      metadata: { annotations: { 'argocd.argoproj.io/compare-options': options } },
    }),
    // A merge patch replaces a list whole, so this one holds the existing rules too.
    ...(ignoreDifferences.length > existing.length && { spec: { ignoreDifferences } }),
  };
}

/** It is beta before Argo CD 3.1. That of 2.12 stays Synced when git gives an object its first label. */
function hasStableServerSideDiff({ version }: Settings): boolean {
  return version !== undefined && !/^v?(2|3\.0)\./.test(version);
}

/**
 * The server-side diff is a dry run of a server-side apply. It does not see what git removes from an object that is
 * applied client-side. One manifest that such an apply refuses fails the comparison of the whole Application, even if
 * a sync would replace the object.
 */
function isServerSideDiffSafe({ metadata }: Application, objects: DiagnosedObject[]): boolean {
  return (
    !optionsOf(metadata, 'compare-options').includes('ServerSideDiff=false') &&
    objects.every(
      ({ isServerSideApply, reasons, others }) =>
        isServerSideApply && ![...reasons, ...others].some(failsDryRun),
    )
  );
}

function withCures(reason: Reason, diagnosed: DiagnosedObject, allowsServerSideDiff: boolean): Reason {
  if (reason.cures || !hasKnownCause(reason)) return reason;
  const cures = curesOf(diagnosed.object, reason, diagnosed.settings).filter(({ type }) => {
    if (type === 'ServerSideDiff') return allowsServerSideDiff && !reason.outOfSyncUnder.includes(type);
    return !reason.isArgoCdsOwn && (type !== 'IgnoreDifference' || mayIgnore(reason, diagnosed));
  });
  return {
    ...reason,
    cures: [
      ...cures.map((cure) => ({ type: cure.type, text: describeCure(cure) })),
      ...(reason.isArgoCdsOwn ? [UPGRADE] : []),
    ],
    patchedBy: cures
      .map(({ type }) => type)
      .find((type) => type === 'ServerSideDiff' || type === 'IgnoreDifference'),
  };
}

/** A rule cannot pick one item of a list that has no keys, so it must not share its field with a real change. */
function mayIgnore(reason: Reason, { reasons }: DiagnosedObject): boolean {
  const reachOf = ({ trail }: Reason): string[] =>
    trail.map(({ live, key }) => (typeof live === 'number' ? JSON.stringify(key ?? null) : live));
  const reach = reachOf(reason);
  const isRealChange = ({ cause, verdict }: Reason): boolean =>
    verdict === 'drift' && cause !== 'ControllerOwned';
  const isTiedToValue = reason.verdict === 'default';
  return isTiedToValue || !reasons.some((it) => isRealChange(it) && startsWith(reachOf(it), reach));
}

function hasKnownCause(reason: Reason): reason is Reason & Finding {
  return reason.cause !== 'Unknown';
}
