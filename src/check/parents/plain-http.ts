import type { ExposureSpec, GatewaySettings, ParentRef } from '../../api/argocd-exposure.ts';
import { listenersOf, servesHost } from '../../exposure/listeners.ts';
import type { ClusterView } from '../../instance/cluster-view.ts';
import { originOf } from '../../kinds/gateway-route.ts';
import { type PlainHttp, usualPlainHttp } from '../target.ts';

const ROUTE_POLICIES = { Redirect: 'redirect', Allow: 'served', None: 'private' } as const;

/** Where plain HTTP for an HTTPS URL arrives, and what the parent wants to happen to it. */
export function plainHttpOf(
  url: URL,
  { gateway, route }: Pick<ExposureSpec, 'gateway' | 'route'>,
  view: ClusterView,
): PlainHttp | undefined {
  if (gateway) return throughGateway(url, gateway, view);
  return usualPlainHttp(
    url,
    route ? ROUTE_POLICIES[route.insecureEdgeTerminationPolicy ?? 'Redirect'] : 'private',
  );
}

function throughGateway(url: URL, gateway: GatewaySettings, view: ClusterView): PlainHttp | undefined {
  const { parentRefs, httpRedirect, passthrough } = gateway;
  const at = (refs: ParentRef[], expected: PlainHttp['expected']): PlainHttp | undefined => {
    const port = plainPort(refs, url.hostname, view);
    return port === undefined ? undefined : { port, expected };
  };
  // A stated port says that users reach the listeners at other ports than their own.
  if (httpRedirect?.port) return usualPlainHttp(url, 'redirect');
  if (httpRedirect) return at(httpRedirect.parentRefs, 'redirect') ?? usualPlainHttp(url, 'redirect');

  const wholeGateways = parentRefs.map((ref) => ({ ...ref, sectionName: undefined, port: undefined }));
  const mayBeAttached = parentRefs.some((ref) => !ref.sectionName && !ref.port && !listenersOf(ref, view));
  return (
    at(passthrough ? [] : parentRefs, 'served') ??
    at(wholeGateways, 'private') ??
    usualPlainHttp(url, mayBeAttached ? 'served' : 'private')
  );
}

function plainPort(refs: ParentRef[], host: string, view: ClusterView): number | undefined {
  const plain = refs.flatMap((ref) =>
    (listenersOf(ref, view) ?? [])
      .filter((listener) => listener.protocol === 'HTTP' && servesHost(listener, host))
      .map(({ name }) => ({ ...ref, sectionName: name })),
  );
  return originOf(plain, host, 'http', view).port;
}
