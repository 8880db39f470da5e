import { GRPC_ROUTE } from '../api/resources.ts';
import { mainTarget } from '../exposure/child-names.ts';
import { isThrough } from '../exposure/model.ts';
import type { ChildKind } from './child-kind.ts';
import { backendRefs, gatewayRouteKind, routeSpec } from './gateway-route.ts';

export const grpcRouteKind: ChildKind = {
  ...gatewayRouteKind('grpc'),
  type: GRPC_ROUTE,
  render(exposure) {
    if (!isThrough(exposure, 'gateway') || exposure.endpoint !== 'grpc' || exposure.carrier.passthrough) {
      return [];
    }
    const { name, hosts, carrier } = exposure;
    const rule = {
      filters: carrier.filters?.length ? carrier.filters : undefined,
      backendRefs: backendRefs(mainTarget(exposure)),
    };
    return [{ name, spec: routeSpec(carrier.parentRefs, hosts, [rule]) }];
  },
};
