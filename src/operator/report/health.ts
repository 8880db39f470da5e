import { INGRESS_CLASS } from '../../api/resources.ts';
import type { Informer } from '../../kube/informer.ts';
import { resourceName } from '../../object/keys.ts';
import type { Page } from '../../runtime/http-server.ts';
import { CORE_TYPES } from '../watch/subscriptions.ts';

/** Longer than any run of retries and time-outs within one round of an informer. */
const STUCK_AFTER_MS = 10 * 60_000;

export function describeWatch({ subscription: { type, namespace } }: Informer): string {
  return resourceName(type) + (namespace ? ` in ${namespace}` : '');
}

/** Ready once the caches that every parent needs are filled and being kept up to date. An absent API is no fault. */
export function readiness(informers: Informer[]): Page {
  return page(
    informers.map((informer) => {
      const { availability, failure, subscription } = informer;
      const isOptional = subscription.type === INGRESS_CLASS || !CORE_TYPES.includes(subscription.type);
      const works = !failure && (availability.is === 'synced' || availability.is === 'absent');
      return { ok: works || isOptional, line: `${describeWatch(informer)}: ${failure ?? availability.is}` };
    }),
  );
}

/** Fails only where a restart helps: a watch loop that has stopped. It does not help against an outage. */
export function liveness(informers: Informer[], now: number): Page {
  return page(
    informers.map((informer) => {
      const ok = now - informer.lastActive < STUCK_AFTER_MS;
      return { ok, line: `${describeWatch(informer)}: ${ok ? 'running' : 'stuck'}` };
    }),
  );
}

function page(checks: { ok: boolean; line: string }[]): Page {
  return {
    ok: checks.every(({ ok }) => ok),
    body: checks.map(({ ok, line }) => `[${ok ? '+' : '-'}] ${line}\n`).join(''),
  };
}
