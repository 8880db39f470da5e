// Passes on what Argo CD itself says about an Application.
import { HIDDEN, safeMessage } from '../diagnose/secrets.ts';
import type { Application } from './argocd/types.ts';

/** These conditions are reported as causes of their objects. */
const REPORTED_AS_CAUSES = ['SyncError', 'SharedResourceWarning'];
const FAILURES = ['ComparisonError', 'InvalidSpecError'];

/** Why Argo CD has no sync status for the Application, if it has none. */
export function comparisonFailureOf(application: Application): string | undefined {
  const status = application.status?.sync?.status;
  // Some errors, such as an unsigned commit, leave a status standing that cannot be trusted.
  const hasFailed = application.status?.conditions?.some(({ type }) => FAILURES.includes(type));
  if (!hasFailed && (status === 'Synced' || status === 'OutOfSync')) return undefined;
  const conditions = conditionsOf(application);
  return conditions.length > 0 ? conditions.join('; ') : 'Argo CD has not compared it yet';
}

export function notesOf(application: Application): string[] {
  return [...conditionsOf(application), ...lastSyncNote(application)];
}

function conditionsOf({ status }: Application): string[] {
  return (status?.conditions ?? [])
    .filter(({ type }) => !REPORTED_AS_CAUSES.includes(type))
    .map(({ type, message }) => `${type}: ${safeText(message)}`);
}

/** A sync that stopped early leaves changes pending which are not at fault themselves. */
function lastSyncNote({ status }: Application): string[] {
  const { phase = 'Succeeded', message = '', syncResult } = status?.operationState ?? {};
  if (phase === 'Succeeded' || status?.sync?.status === 'Synced') return [];
  const failures = (syncResult?.resources ?? [])
    .filter(
      (result) =>
        result.status === 'SyncFailed' || result.hookPhase === 'Failed' || result.hookPhase === 'Error',
    )
    .map(({ hookType, kind, name, message: reason = '' }) =>
      hookType ? `the ${hookType} hook ${kind} ${name} (${safeText(reason)})` : `${kind} ${name}`,
    );
  const state =
    phase === 'Running' || phase === 'Terminating' ? 'A sync is under way' : 'The last sync failed';
  return [
    failures.length > 0
      ? `${state}; it stopped at ${failures.slice(0, 5).join(', ')}`
      : `${state}: ${safeText(message)}`,
  ];
}

/** A message that may be about any object is treated as one about a Secret. */
export function safeText(message: string): string {
  const about = (kind: string, text: string): string =>
    safeMessage({ apiVersion: 'v1', kind, metadata: { name: '' } }, text);
  const text = message
    // Helm's command line is not quoted, so a parameter's value may run up to the end of it.
    .replace(/( --set(?:-\w+)? )(?:.*(?=` failed)|.*)/s, `$1${HIDDEN}`)
    // The URL of a repository or a cluster may hold a password, or a token as its user.
    .replace(/(?<=https?:\/\/)[^\s/]+(?=@)/g, HIDDEN);
  // The second pass cuts off a private key.
  return about('ConfigMap', about('Secret', text));
}
