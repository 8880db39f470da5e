import type { V1ServicePort } from '@kubernetes/client-node';
import { listAt } from '../object/path.ts';
import type { KubeObject, StringMap } from '../object/types.ts';
import type { ServerSettings } from './server-settings.ts';

/** The part of Argo CD that answers. argocd-operator calls its Service `<argocd>-<component>`. */
export type Component = 'server' | 'applicationset-controller';

export interface Port {
  name: string;
  number: number;
}

export const PORTS = {
  http: { name: 'http', number: 80 },
  https: { name: 'https', number: 443 },
  webhook: { name: 'webhook', number: 7000 },
};

/** One port of one of Argo CD's own Services, and what listens behind it. */
export interface Backend {
  service: string;
  port: number;
  /** Unknown for a named Service that cannot be seen. */
  portName: string | undefined;
  /** Whether the children are built for a backend that expects TLS. */
  tls: boolean;
  /** How to reach the same pods through a Service of our own. Unknown like `portName`. */
  pods: { selector: StringMap; targetPort: number | string } | undefined;
  /** What is known of the program that listens. */
  server: ServerSettings;
  /** Every Service of this Argo CD. An object that routes only to these may be adopted. */
  family: string[];
}

/** The ApplicationSet controller's webhook has no TLS and no root path. */
export const WEBHOOK_SERVER: ServerSettings = { insecure: true, rootPath: '', baseHref: '' };

export function portFor(component: Component, tls: boolean): Port {
  return component === 'server' ? PORTS[tls ? 'https' : 'http'] : PORTS.webhook;
}

export function portsOf(service: KubeObject | undefined): V1ServicePort[] {
  return listAt(service, ['spec', 'ports']) as V1ServicePort[];
}
