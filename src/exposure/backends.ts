import type { ExposureSpec } from '../api/argocd-exposure.ts';
import { readServerMode } from '../api/argocd.ts';
import { NAME_LABEL } from '../api/names.ts';
import { SERVICE } from '../api/resources.ts';
import { listAt, valueAt } from '../object/path.ts';
import type { KubeObject, StringMap } from '../object/types.ts';
import { type Endpoint, PORTS } from './endpoints.ts';
import type { Backend, Surroundings } from './model.ts';
import { serviceName, serviceStem, spellings } from './upstream-names.ts';

const SERVER_CONTAINER_PORT = 8080;

export interface ServicePort {
  name?: string;
  port: number;
  targetPort?: number | string;
}

export function portsOf(service: KubeObject | undefined): ServicePort[] {
  return listAt(service, ['spec', 'ports']) as ServicePort[];
}

/** The Service that argocd-operator puts in front of an endpoint, on the port that fits the server's TLS mode. */
export function backendOfArgoCD(argocd: KubeObject, endpoint: Endpoint, around: Surroundings): Backend {
  const { name } = argocd.metadata;
  const mode = endpoint.component === 'server' ? readServerMode(argocd) : undefined;
  const port = mode ? PORTS[mode.insecure ? 'http' : 'https'] : PORTS.webhook;
  const service = serviceName(name, endpoint.component, around);
  return {
    service,
    port: port.number,
    portName: port.name,
    tls: port === PORTS.https,
    pods: mode && { selector: { [NAME_LABEL]: service }, targetPort: SERVER_CONTAINER_PORT },
    rootPath: mode?.rootPath,
    family: [...spellings(name, 'server'), ...spellings(name, 'applicationset-controller')],
  };
}

export function backendOfService(named: NonNullable<ExposureSpec['service']>, around: Surroundings): Backend {
  const service = around.find(SERVICE, named.name);
  const port = portsOf(service).find((candidate) => candidate.port === named.port);
  const selector = valueAt(service, ['spec', 'selector']) as StringMap | undefined;
  return {
    service: named.name,
    port: named.port,
    portName: port?.name,
    tls: named.tls,
    pods: port && selector && { selector, targetPort: port.targetPort ?? port.port },
    rootPath: undefined,
    family: [named.name],
  };
}

export function defaultHost(argocd: KubeObject, endpoint: Endpoint, around: Surroundings): string {
  const { name } = argocd.metadata;
  return endpoint.hostSuffix ? serviceStem(name, around) + endpoint.hostSuffix : name;
}
