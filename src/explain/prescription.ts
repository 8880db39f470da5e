// The cures of one Application, and the patch that applies those of them that are a change to the Application.
import { curesOf, describeCure, type SyncSettings } from '../diagnose/cures.ts';
import type { Finding } from '../diagnose/finding.ts';
import { ignoreRules, mergeRules, type RuleSubject } from '../diagnose/ignore-rules.ts';
import { optionsOf } from '../diagnose/sync-settings.ts';
import { startsWith } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Application, Settings } from './argocd/types.ts';
import type { Advice, Reason } from './explanation.ts';

const UPGRADE: Advice = {
  type: 'UpgradeArgoCd',
  text: "upgrade Argo CD to a release that supports the cluster's version",
};

export interface Patient {
  /** Only its type and name are read. */
  object: KubeObject;
  reasons: Reason[];
  /** The findings that Argo CD does not hold against it. */
  others: Finding[];
  settings: SyncSettings;
  /** A sync applies it server-side, and does not replace it. */
  isServerSideApply: boolean;
}

/** Gives each reason its cures. The lists of reasons come back in the order of `patients`. */
export function prescribe(
  { application, settings: instance }: { application: Application; settings: Settings },
  patients: Patient[],
): { reasons: Reason[][]; patch: object } {
  const allowsServerSideDiff =
    !hasBetaServerSideDiff(instance) && isServerSideDiffSafe(application, patients);
  const treated = patients.map((patient) => ({
    ...patient,
    reasons: patient.reasons.map((reason) => withCures(reason, patient, allowsServerSideDiff)),
  }));
  const subjects = treated.map(({ object, reasons, settings }): RuleSubject => {
    const findings = reasons
      .filter(({ patchedBy }) => patchedBy === 'IgnoreDifference')
      .filter(hasKnownCause);
    return { object, findings, settings };
  });

  const existing = application.spec?.ignoreDifferences ?? [];
  const ignoreDifferences = mergeRules(existing, ignoreRules(subjects));
  const options = [...optionsOf(application.metadata, 'compare-options'), 'ServerSideDiff=true'].join(',');
  const reasons = treated.map((patient) => patient.reasons);
  const patch = {
    ...(reasons.flat().some(({ patchedBy }) => patchedBy === 'ServerSideDiff') && {
      metadata: { annotations: { 'argocd.argoproj.io/compare-options': options } },
    }),
    // A merge patch replaces a list whole, so this one holds the existing rules too.
    ...(ignoreDifferences.length > existing.length && { spec: { ignoreDifferences } }),
  };
  return { reasons, patch };
}

/** It is stable from Argo CD 3.1 on. That of 2.12 stays Synced when git gives an object its first label. */
function hasBetaServerSideDiff({ version = '' }: Settings): boolean {
  return /^v?(2|3\.0)\./.test(version);
}

/**
 * The server-side diff is a dry run of a server-side apply. It does not see what git removes from an object that is
 * applied client-side. One manifest that such an apply refuses fails the comparison of the whole Application, even if
 * a sync would replace the object.
 */
function isServerSideDiffSafe({ metadata }: Application, patients: Patient[]): boolean {
  const isRefused = ({ cause }: Reason): boolean => cause === 'SyncRefused' || cause === 'DiscardedField';
  return (
    !optionsOf(metadata, 'compare-options').includes('ServerSideDiff=false') &&
    patients.every(
      ({ isServerSideApply, reasons, others }) =>
        isServerSideApply && ![...reasons, ...others].some(isRefused),
    )
  );
}

function withCures(reason: Reason, patient: Patient, allowsServerSideDiff: boolean): Reason {
  if (reason.cures || !hasKnownCause(reason)) return reason;
  const cures = curesOf(patient.object, reason, patient.settings).filter(({ type }) => {
    if (type === 'ServerSideDiff') return allowsServerSideDiff && !reason.outOfSyncUnder.includes(type);
    return !reason.isArgoCdsOwn && (type !== 'IgnoreDifference' || mayIgnore(reason, patient));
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
function mayIgnore(reason: Reason, { reasons }: Patient): boolean {
  const reachOf = ({ trail }: Reason): string[] =>
    trail.map(({ live, key }) => (typeof live === 'number' ? JSON.stringify(key ?? null) : live));
  const reach = reachOf(reason);
  const isRealChange = ({ cause, verdict }: Reason): boolean =>
    verdict === 'drift' && cause !== 'ControllerOwned';
  const isTiedToValue = reason.verdict === 'default';
  return (
    !reason.isUnconfirmed &&
    (isTiedToValue || !reasons.some((it) => isRealChange(it) && startsWith(reachOf(it), reach)))
  );
}

function hasKnownCause(reason: Reason): reason is Reason & Finding {
  return reason.cause !== 'Unknown';
}
