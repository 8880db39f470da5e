import type { Exposure } from '../exposure/model.ts';
import { apiVersionOf, type KubeObject, type OwnerReference } from '../object/types.ts';
import type { Child, ChildKind } from './child.ts';
import { gatewayKinds, renderGateway } from './gateway.ts';
import { ingressKind, renderIngress } from './ingress.ts';
import { renderRoutes, routeKind } from './route.ts';

export const CHILD_KINDS = [ingressKind, routeKind, ...gatewayKinds];

export interface Desired {
  kind: ChildKind;
  /** The object as it is created. */
  object: KubeObject;
  exposure: Exposure;
}

export function desiredOf(parent: KubeObject, exposure: Exposure): Desired[] {
  const annotations = { ...exposure.initialAnnotations, ...exposure.annotations };
  const metadata = {
    namespace: parent.metadata.namespace,
    labels: exposure.labels,
    annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
    ownerReferences: ownerReferencesTo(parent),
  };
  return childrenOf(exposure).map(({ kind, name, spec }) => {
    const apiVersion = apiVersionOf(kind.type.group, kind.type.versions[0]);
    return {
      kind,
      exposure,
      object: { apiVersion, kind: kind.type.kind, metadata: { name, ...metadata }, spec },
    };
  });
}

function childrenOf(exposure: Exposure): Child[] {
  const { carrier } = exposure;
  switch (carrier.kind) {
    case 'ingress':
      return renderIngress({ ...exposure, carrier });
    case 'gateway':
      return renderGateway({ ...exposure, carrier });
    case 'route':
      return renderRoutes({ ...exposure, carrier });
  }
}

/** A parent that was read from a file may have no UID, and a reference without one is invalid. */
function ownerReferencesTo({
  apiVersion,
  kind,
  metadata: { name, uid },
}: KubeObject): OwnerReference[] | undefined {
  return uid ? [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }] : undefined;
}
