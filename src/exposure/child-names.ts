import type { Backend } from '../instance/backend.ts';
import { shortHash } from '../object/text.ts';
import type { Exposure } from './model.ts';

export type ServiceRole = keyof Exposure['ownServices'];
export type ServiceTarget = Pick<Backend, 'service' | 'port' | 'portName'>;

/** `<name>-<suffix>`, made fit for the strictest kind, a Service, and still unique to `name`. */
export function derivedName(name: string, suffix: string): string {
  if (/^[a-z][-a-z0-9]*$/.test(name) && name.length + suffix.length < 63) return `${name}-${suffix}`;
  const stem = name.replaceAll('.', '-').replace(/^(?=\d)/, 'x');
  return `${stem.slice(0, 54 - suffix.length)}-${shortHash(name, 7)}-${suffix}`;
}

/** The name and the port of one of the exposure's own Services. */
export function ownServiceTarget({ name, backend: { tls } }: Exposure, role: ServiceRole): ServiceTarget {
  const port = tls ? 443 : 80;
  if (role === 'grpc') return { service: derivedName(name, tls ? 'h2' : 'h2c'), port, portName: 'grpc' };
  return { service: derivedName(name, 'backend'), port, portName: tls ? 'https' : 'http' };
}

/** Where the exposure's own endpoint is routed to. */
export function mainTarget(exposure: Exposure): ServiceTarget {
  const { endpoint, ownServices, backend } = exposure;
  if (endpoint === 'grpc' && ownServices.grpc) return ownServiceTarget(exposure, 'grpc');
  return ownServices.backend ? ownServiceTarget(exposure, 'backend') : backend;
}

/** Where `grpc: true` routes native gRPC to, if it needs a way of its own. */
export function grpcTarget(exposure: Exposure): ServiceTarget | undefined {
  return exposure.grpc && exposure.ownServices.grpc ? ownServiceTarget(exposure, 'grpc') : undefined;
}
