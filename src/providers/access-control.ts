// An annotation that keeps people out does so only where its own controller reads it.
import { type Problem, problemAt } from '../api/problem.ts';
import type { Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { StringMap } from '../object/types.ts';
import { ingressNginx, isPassthrough } from './ingress-nginx.ts';
import { controllerOf, CONTROLLERS } from './registry.ts';

const OFF = /^(off|none|false)?$/i;
const ALLOW_LIST = /(allow|white)-?list|inbound-cidrs/;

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
  return Object.keys(annotations).filter((key) => restricts(key, annotations));
}

export function isAccessControl(key: string): boolean {
  return CONTROLLERS.some(({ accessControl }) => accessControl?.test(key));
}

/** Whether an annotation is access control, and keeps anyone out as it is set. */
export function restricts(key: string, annotations: StringMap): boolean {
  const reader = CONTROLLERS.find(({ accessControl }) => accessControl?.test(key));
  const value = annotations[key]?.trim() ?? '';
  if (!reader || OFF.test(value) || reader.admitsEveryone?.(key, annotations)) return false;
  // HAProxy Ingress still denies the ranges that an allow-list marks with `!`.
  return !ALLOW_LIST.test(key) || value.includes('!') || !value.split(/[\s,]+/).includes('0.0.0.0/0');
}

/** The annotations of a Service that may restrict access to it. Some controllers take any setting from there. */
export function serviceAccessControlIn(annotations: StringMap): string[] {
  return Object.keys(annotations).filter(
    (key) =>
      restricts(key, annotations) ||
      CONTROLLERS.some(({ serviceAccessControl }) => serviceAccessControl?.test(key)),
  );
}

function whyIgnored(key: string, exposure: Exposure, view: ClusterView): string | undefined {
  if (exposure.carrier.kind === 'gateway') {
    return 'a gateway reads no such annotation; replace it with one of spec.gateway.filters, or remove it';
  }
  const controller = controllerOf(exposure, view);
  if (controller && !controller.accessControl?.test(key)) {
    return `${controller.name} does not read it; replace it with that controller's own setting, or remove it`;
  }
  if (ingressNginx.accessControl?.test(key) && isPassthrough(exposure.annotations)) {
    return 'with ssl-passthrough nginx sees no request; remove one of the two';
  }
  // An unknown controller may be a copy of a known one, installed under another name.
  return undefined;
}
