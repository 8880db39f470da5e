import type { EndpointName } from '../api/argocd-exposure.ts';
import type { Path } from '../object/path.ts';
import type { StringMap } from '../object/types.ts';

export type Component = 'server' | 'applicationset-controller';

export interface Port {
  name: string;
  number: number;
}

export interface Endpoint {
  /** What serves it. The Service is called `<argocd>-<component>`. */
  component: Component;
  /** The part of an ArgoCD that holds its `host`, `ingress` and `route`. */
  section: Path;
  /** With no host in the ArgoCD, the host is the ArgoCD's name and this. */
  hostSuffix?: string;
  path: string;
  underRootPath: boolean;
  /** The Ingress that argocd-operator defines for it, whose name and defaults are kept. */
  upstream?: { suffix: string; port: Port; tls: boolean; annotations: StringMap; annotationsLast: boolean };
}

export const PORTS = {
  http: { name: 'http', number: 80 },
  https: { name: 'https', number: 443 },
  webhook: { name: 'webhook', number: 7000 },
};

export const NGINX_BACKEND_PROTOCOL = 'nginx.ingress.kubernetes.io/backend-protocol';
const NGINX_HTTP = {
  'nginx.ingress.kubernetes.io/force-ssl-redirect': 'true',
  [NGINX_BACKEND_PROTOCOL]: 'HTTP',
};

export const ENDPOINTS: Record<EndpointName, Endpoint> = {
  server: {
    component: 'server',
    section: ['spec', 'server'],
    path: '/',
    underRootPath: true,
    // Recent upstream strips these annotations on its second pass, so restoring them would be a fight.
    upstream: {
      suffix: 'server',
      port: PORTS.http,
      tls: true,
      annotations: NGINX_HTTP,
      annotationsLast: false,
    },
  },
  grpc: {
    component: 'server',
    section: ['spec', 'server', 'grpc'],
    hostSuffix: '-grpc',
    path: '/',
    underRootPath: false,
    upstream: {
      suffix: 'grpc',
      port: PORTS.https,
      tls: true,
      annotations: { [NGINX_BACKEND_PROTOCOL]: 'GRPC' },
      annotationsLast: true,
    },
  },
  webhook: { component: 'server', section: ['spec', 'server'], path: '/api/webhook', underRootPath: true },
  applicationSetWebhook: {
    component: 'applicationset-controller',
    section: ['spec', 'applicationSet', 'webhookServer'],
    path: '/api/webhook',
    underRootPath: false,
    upstream: {
      suffix: 'applicationset-controller',
      port: PORTS.webhook,
      tls: false,
      annotations: NGINX_HTTP,
      annotationsLast: true,
    },
  },
};

/** Where the endpoint answers on a server with this `--rootpath`. */
export function servedPath(endpoint: Endpoint, rootPath = ''): string {
  if (!endpoint.underRootPath || !rootPath) return endpoint.path;
  return endpoint.path === '/' ? rootPath : rootPath + endpoint.path;
}
