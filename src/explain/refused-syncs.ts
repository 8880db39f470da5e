// Syncs that fail, or succeed and apply nothing, for a reason that lies in Argo CD's way of applying.
import { objectFinding } from '../diagnose/finding.ts';
import { isCompiledIntoArgo } from '../diagnose/strategies.ts';
import { isSame } from '../drift/values.ts';
import { formatPath, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Advice, Reason } from './explanation.ts';

const PERMIT_IN_PROJECT: Advice = { type: 'Permit', text: "allow it in the Application's AppProject" };

/** Argo CD keeps only the text of a failure, so its wording is all there is to go by. */
const CURES: [RegExp, Advice][] = [
  [
    /metadata\.annotations: Too long/,
    {
      type: 'ServerSideApply',
      text: 'add the sync option ServerSideApply=true, which keeps no copy of the object in an annotation',
    },
  ],
  [
    /resourceVersion: .*must be specified for an update/,
    {
      type: 'RemoveLastApplied',
      text: 'remove the annotation kubectl.kubernetes.io/last-applied-configuration from the live object, and sync',
    },
  ],
  [
    /no matches for kind|could not find (the requested resource|version|\S+\/\S+ for requested resource)/,
    { type: 'InstallCrd', text: 'install the CRD, or use a version of the kind that the cluster serves' },
  ],
  [
    /namespaces "[^"]*" not found/,
    { type: 'CreateNamespace', text: 'create the namespace, or add the sync option CreateNamespace=true' },
  ],
  [
    /field not declared in schema|unknown field/,
    { type: 'CorrectField', text: 'correct the field that the server does not know' },
  ],
  [/is not permitted in project/, PERMIT_IN_PROJECT],
  [
    /is forbidden: User /,
    { type: 'Permit', text: 'give Argo CD the missing right in the destination cluster' },
  ],
];

const TRANSIENT =
  /failed calling webhook|connection refused|i\/o timeout|deadline exceeded|etcdserver:|TLS handshake timeout/;

/** The next sync may well succeed. */
export function isTransient(message: string): boolean {
  return TRANSIENT.test(message);
}

export function withRefusalCure(reason: Reason, message: string | undefined): Reason {
  if (reason.refusal !== 'Rejected' || message === undefined) return reason;
  const cure = CURES.find(([wording]) => wording.test(message))?.[1];
  return cure ? { ...reason, cures: [cure] } : reason;
}

export function notPermitted(): Reason {
  const finding = objectFinding('SyncRefused', "the Application's project does not permit its kind");
  return { ...finding, refusal: 'Rejected', cures: [PERMIT_IN_PROJECT] };
}

/**
 * Under `RespectIgnoreDifferences=true`, a sync copies a live list over the manifest's if a rule ignores any part of
 * it, unless Argo CD knows the list's keys. Such a list differs between `live` and `normalizedLive`.
 */
export function withBlockedList(reason: Reason, live: KubeObject, normalizedLive: KubeObject): Reason {
  const isKeyed = isCompiledIntoArgo(live);
  const depth = reason.trail.findIndex((step) => typeof step.live === 'number' && !(isKeyed && step.key));
  const list = reason.path.slice(0, depth);
  const needsSync = reason.cause !== 'ServerDefault' && reason.cause !== 'ControllerOwned';
  if (!needsSync || depth < 0 || isSame(valueAt(live, list), valueAt(normalizedLive, list))) return reason;
  return {
    ...reason,
    cause: 'SyncRefused',
    isUnconfirmed: undefined,
    detail: `an ignore rule reaches into ${formatPath(list)}, so with RespectIgnoreDifferences=true each sync keeps the live list`,
    cures: [
      {
        type: 'RemoveIgnoreRule',
        text: 'remove that rule, or the sync option RespectIgnoreDifferences=true',
      },
    ],
  };
}
