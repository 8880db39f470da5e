// Writes the status that a gateway, a router or a load balancer would, for tests that send no traffic.

const condition = (type, status, reason, observedGeneration) => ({
  type,
  status,
  reason,
  message: 'said so',
  observedGeneration,
  lastTransitionTime: '2026-01-01T00:00:00Z',
});

function statusOf({ kind, metadata, spec }, status, reason) {
  if (kind === 'Ingress') return { loadBalancer: { ingress: [{ hostname: 'lb.example.com' }] } };
  if (kind === 'Route')
    return {
      ingress: [
        { host: spec.host, routerName: 'default', conditions: [{ type: 'Admitted', status, reason }] },
      ],
    };
  const conditions = [condition('Accepted', status, reason, metadata.generation)];
  return (
    spec.parentRefs && {
      parents: spec.parentRefs.map((parentRef) => ({
        parentRef,
        controllerName: 'example.com/gateway',
        conditions,
      })),
    }
  );
}

/** `child` with its controller's answer. */
export function answered(child, status = 'True', reason = 'Accepted') {
  return { ...child, status: statusOf(child, status, reason) };
}

export async function answer(api, child, ...verdict) {
  const { status } = answered(child, ...verdict);
  return status ? api.patchStatus(child, status, 'edge') : child;
}
