// Which listeners of a Gateway a parentRef attaches to.
import type { ParentRef } from '../api/argocd-exposure.ts';
import { GATEWAY } from '../api/resources.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { listAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

export interface Listener {
  name: string;
  port: number;
  protocol: string;
  hostname?: string;
  allowedRoutes?: { namespaces?: { from?: string } };
}

/** A parentRef may also name a ListenerSet or a mesh's Service, of which nothing is known here. */
export function isGatewayRef({ group = GATEWAY.group, kind = GATEWAY.kind }: ParentRef): boolean {
  return group === GATEWAY.group && kind === GATEWAY.kind;
}

export function gatewayOf(ref: ParentRef, view: ClusterView): KubeObject | undefined {
  return isGatewayRef(ref) ? view.find(GATEWAY, ref.name, ref.namespace) : undefined;
}

/** As in `Gateway infra/edge`, for a route in `ownNamespace`. */
export function parentName(
  { kind = GATEWAY.kind, namespace, name }: ParentRef,
  ownNamespace: string | undefined,
): string {
  return `${kind} ${[namespace ?? ownNamespace, name].filter(Boolean).join('/')}`;
}

/** The listeners that a parentRef selects, or nothing if its Gateway cannot be seen. */
export function listenersOf(ref: ParentRef, view: ClusterView): Listener[] | undefined {
  const gateway = gatewayOf(ref, view);
  if (!gateway) return undefined;
  const listeners = listAt(gateway, ['spec', 'listeners']) as Listener[];
  return listeners.filter(
    ({ name, port }) => (ref.sectionName ?? name) === name && (ref.port ?? port) === port,
  );
}

/** Either name may be a wildcard, which in Gateway API covers any depth of subdomain. */
export function servesHost({ hostname }: Listener, host: string): boolean {
  const covers = (wide: string, narrow: string): boolean =>
    wide.startsWith('*.') && narrow.endsWith(wide.slice(1));
  return !hostname || hostname === host || covers(hostname, host) || covers(host, hostname);
}

/** False only for a listener that is kept for its Gateway's namespace. A selector's labels are not read. */
export function mayAdmit(
  { allowedRoutes }: Listener,
  ref: ParentRef,
  namespace: string | undefined,
): boolean {
  return (ref.namespace ?? namespace) === namespace || (allowedRoutes?.namespaces?.from ?? 'Same') !== 'Same';
}

/** Whether two references to one Gateway can select the same listener. */
export function mayShareListener(one: Partial<ParentRef>, other: Partial<ParentRef>): boolean {
  const agree = (field: 'sectionName' | 'port'): boolean =>
    !one[field] || !other[field] || one[field] === other[field];
  return agree('sectionName') && agree('port');
}
