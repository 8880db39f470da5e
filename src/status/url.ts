import type { Exposure } from '../exposure/model.ts';
import { hasCertificate } from '../exposure/warnings.ts';
import { listAt, textAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

export type GatewayFinder = (namespace: string | undefined, name: string) => KubeObject | undefined;

interface Listener {
  name?: string;
  port?: number;
  protocol?: string;
}

/** Where users reach an exposure. `main` is its first child, which has the host if the cluster chose it. */
export function urlOf(
  exposure: Exposure,
  main: KubeObject | undefined,
  findGateway: GatewayFinder,
): string | undefined {
  const host = exposure.hosts[0] ?? textAt(main, ['spec', 'host']);
  if (!host) return undefined;
  const { protocol, port } = listenerOf(exposure, host, findGateway);
  const [scheme, usualPort] = protocol === 'HTTP' ? ['http', 80] : ['https', 443];
  return `${scheme}://${host}${port && port !== usualPort ? `:${port}` : ''}${exposure.path === '/' ? '' : exposure.path}`;
}

function listenerOf({ carrier }: Exposure, host: string, findGateway: GatewayFinder): Listener {
  if (carrier.kind === 'route') return {};
  if (carrier.kind === 'ingress') return hasCertificate(carrier.tls ?? [], host) ? {} : { protocol: 'HTTP' };

  const attached = carrier.parentRefs.flatMap((ref) =>
    (listAt(findGateway(ref.namespace, ref.name), ['spec', 'listeners']) as Listener[]).filter(
      ({ name, port }) => (ref.sectionName ?? name) === name && (ref.port ?? port) === port,
    ),
  );
  const speaking = (wanted: string): Listener | undefined =>
    attached.find(({ protocol }) => protocol === wanted);
  return (carrier.passthrough ? speaking('TLS') : (speaking('HTTPS') ?? speaking('HTTP'))) ?? {};
}
