// An annotation that keeps people out does so only where its own controller reads it.
import { type Problem, problemAt } from '../api/problem.ts';
import type { Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { StringMap } from '../object/types.ts';
import { ingressNginx } from './ingress-nginx.ts';
import { controllerOf, CONTROLLERS } from './registry.ts';

const OFF = /^(off|none|false)?$/i;

export function ignoredAccessControl(exposure: Exposure, view: ClusterView): Problem | undefined {
  for (const key of accessControlIn(exposure.annotations)) {
    const why = whyIgnored(key, exposure, view);
    if (!why) continue;
    return problemAt(
      [...exposure.fields.annotations, key],
      'AccessControlIgnored',
      `nothing enforces it, so Argo CD would be open to everyone: ${why}`,
    );
  }
  return undefined;
}

/** The keys of the annotations that restrict who may reach Argo CD, whichever controller they are for. */
export function accessControlIn(annotations: StringMap): string[] {
  return Object.keys(annotations).filter(
    (key) => CONTROLLERS.some(({ accessControl }) => accessControl?.test(key)) && restricts(key, annotations),
  );
}

function restricts(key: string, annotations: StringMap): boolean {
  const value = annotations[key]?.trim() ?? '';
  if (OFF.test(value)) return false;
  if (/(allow|white)-?list|inbound-cidrs/.test(key)) return !admitsEveryone(value);
  if (key.includes('/conditions.')) return value.includes('source-ip');
  if (key.endsWith('/mutual-authentication')) return value.includes('verify');
  if (key.includes('/auth-tls-')) {
    return annotations[key.replace(/auth-tls-.*/, 'auth-tls-verify-client')] !== 'off';
  }
  return true;
}

function admitsEveryone(ranges: string): boolean {
  return ranges.split(/[\s,]+/).includes('0.0.0.0/0');
}

function whyIgnored(key: string, exposure: Exposure, view: ClusterView): string | undefined {
  if (exposure.carrier.kind === 'gateway') {
    return 'a gateway reads no such annotation; replace it with one of spec.gateway.filters, or remove it';
  }
  const controller = controllerOf(exposure, view);
  if (controller && !controller.accessControl?.test(key)) {
    return `${controller.name} does not read it; replace it with that controller's own setting, or remove it`;
  }
  if (ingressNginx.accessControl?.test(key) && ingressNginx.readIngress?.(exposure.annotations).passthrough) {
    return 'with ssl-passthrough nginx sees no request; remove one of the two';
  }
  // An unknown controller may be a copy of a known one, installed under another name.
  return undefined;
}
