import { TLS_ROUTE } from '../api/resources.ts';
import { mainTarget } from '../exposure/child-names.ts';
import { isThrough } from '../exposure/model.ts';
import type { ChildKind } from './child-kind.ts';
import { backendRefs, gatewayRouteKind, routeSpec } from './gateway-route.ts';

export const tlsRouteKind: ChildKind = {
  ...gatewayRouteKind('tls'),
  type: TLS_ROUTE,
  render(exposure) {
    if (!isThrough(exposure, 'gateway') || !exposure.carrier.passthrough) return [];
    const { name, hosts, carrier } = exposure;
    return [
      {
        name,
        spec: routeSpec(carrier.parentRefs, hosts, [{ backendRefs: backendRefs(mainTarget(exposure)) }]),
      },
    ];
  },
};
