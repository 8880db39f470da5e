// Several controllers take their settings from the Service that an Ingress leads to.
import { SERVICE } from '../api/resources.ts';
import { mainTarget, ownServiceTarget, type ServiceRole } from '../exposure/child-names.ts';
import type { Exposure, OwnService } from '../exposure/model.ts';
import { portsOf } from '../instance/backend.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { textAt } from '../object/path.ts';
import type { StringMap } from '../object/types.ts';

/** The Service port that an exposure's endpoint is routed to: one of its own, or else Argo CD's. */
export interface RoutedService {
  name: string;
  port: number;
  portName: string | undefined;
  appProtocol: string | undefined;
  type: string;
  annotations: StringMap;
  isOwn: boolean;
  /** If not, the type and the annotations are those of a stock install. */
  isSeen: boolean;
}

export function routedService(exposure: Exposure, view: ClusterView): RoutedService {
  const { service: name, port, portName } = mainTarget(exposure);
  const { grpc, backend } = exposure.ownServices;
  const own = (exposure.endpoint === 'grpc' ? grpc : undefined) ?? backend;
  if (own) {
    const { type = 'ClusterIP', appProtocol } = own;
    const annotations = { ...exposure.annotations, ...own.annotations };
    return { name, port, portName, appProtocol, type, annotations, isOwn: true, isSeen: true };
  }
  const service = view.find(SERVICE, name);
  return {
    name,
    port,
    portName,
    appProtocol: portsOf(service).find((candidate) => candidate.port === port)?.appProtocol,
    type: textAt(service, ['spec', 'type']) ?? 'ClusterIP',
    annotations: service?.metadata.annotations ?? {},
    isOwn: false,
    isSeen: service !== undefined,
  };
}

/** Whether the Service is, or may be, one that a load balancer cannot reach through the nodes. */
export function lacksNodePorts({ type, isSeen }: RoutedService, view: ClusterView): boolean {
  // A Service that is known to be absent may be back in a moment, so it is no reason to switch to a copy.
  return type === 'ClusterIP' && (isSeen || !view.knows(SERVICE));
}

/** The annotations of Argo CD's own Service that a copy must have too, since they may hold auth or a firewall. */
export function inherited(exposure: Exposure, role: ServiceRole, view: ClusterView, keys: RegExp): StringMap {
  // The copy still reaches the pods while the original is deleted, so it keeps what it has until that is back.
  const service =
    view.find(SERVICE, exposure.backend.service) ??
    view.find(SERVICE, ownServiceTarget(exposure, role).service);
  return Object.fromEntries(
    Object.entries(service?.metadata.annotations ?? {}).filter(([key]) => keys.test(key)),
  );
}

/** Routes the endpoint to a Service of the exposure's own with these settings. The user's win over them. */
export function withOwnService(exposure: Exposure, role: ServiceRole, needed: OwnService): Exposure {
  const stated = exposure.ownServices.backend;
  // Without the selector of Argo CD's Service there is nothing to copy.
  if (!exposure.backend.pods) return exposure;
  const added = Object.entries(needed.annotations ?? {}).filter(([key]) => !(key in exposure.annotations));
  const annotations = { ...Object.fromEntries(added), ...stated?.annotations };
  return { ...exposure, ownServices: { [role]: { ...needed, ...stated, annotations } } };
}
