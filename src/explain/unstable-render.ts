// A value that differs although this very revision was synced. Either admission changed it, or the render did.
import type { Strategy } from '../diagnose/finding.ts';
import { LAST_APPLIED } from '../diagnose/history.ts';
import { isSecret } from '../diagnose/secrets.ts';
import type { KubeObject } from '../object/types.ts';
import type { Reason } from './explanation.ts';

/** For an object that was synced at the compared revision, from a source that may render differently each time. */
export function withUnstableRender(
  reason: Reason,
  live: KubeObject,
  { strategy, isServerSide }: { strategy: Strategy; isServerSide: boolean },
): Reason {
  if (reason.expected === undefined || reason.live === undefined) return reason;
  // The record of the last apply holds another value than today's render of the same revision.
  if (reason.cause === 'PendingChange') return { ...reason, cause: 'UnstableRender' };
  const hasRecord = !isServerSide && live.metadata.annotations?.[LAST_APPLIED] !== undefined;
  if (reason.cause !== 'AdmissionRewrite' || hasRecord) return reason;

  // A server-side diff has been through admission already.
  if (strategy === 'ServerSideDiff') return { ...reason, cause: 'UnstableRender', verdict: 'drift' };
  return isSecret(live) || looksGenerated(reason)
    ? { ...reason, cause: 'UnstableRender', verdict: 'drift', isUnconfirmed: true }
    : { ...reason, isUnconfirmed: true };
}

/** Two draws of a random text, a checksum, a certificate or a time have the same form. */
function looksGenerated({ path, expected, live }: Reason): boolean {
  if (path.at(-1) === 'image' || path.includes('resources')) return false;
  const [one, other] = [JSON.stringify(expected), JSON.stringify(live)];
  if ([one, other].every((text) => /\d{4}-\d\d-\d\d[T ]\d\d/.test(text))) return true;
  return one.length >= 6 && Math.abs(one.length - other.length) <= one.length / 50;
}
