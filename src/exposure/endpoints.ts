import type { EndpointName } from '../api/argocd-exposure.ts';
import { type Component, type Port, PORTS } from '../instance/backend.ts';
import { serviceStem } from '../instance/upstream-names.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { Path } from '../object/path.ts';
import type { StringMap } from '../object/types.ts';

export interface Endpoint {
  component: Component;
  /** The part of an ArgoCD that holds its `host`, `ingress` and `route`. */
  section: Path;
  /** With no host in the ArgoCD, the host is the ArgoCD's name and this. */
  hostSuffix?: string;
  path: string;
  underRootPath: boolean;
  /** A webhook is one URL. Below it, the server would answer gRPC-Web, and so its whole API. */
  isWebhook?: boolean;
  /** The Ingress that argocd-operator defines for it, whose name and defaults are kept. */
  upstream?: { suffix: string; port: Port; tls: boolean; annotations: StringMap; annotationsLast: boolean };
}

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
  webhook: {
    component: 'server',
    section: ['spec', 'server'],
    path: '/api/webhook',
    underRootPath: true,
    isWebhook: true,
  },
  applicationSetWebhook: {
    component: 'applicationset-controller',
    section: ['spec', 'applicationSet', 'webhookServer'],
    path: '/api/webhook',
    underRootPath: false,
    isWebhook: true,
    upstream: {
      suffix: 'applicationset-controller',
      port: PORTS.webhook,
      tls: false,
      annotations: NGINX_HTTP,
      annotationsLast: true,
    },
  },
};

export function defaultHost(argocd: string, endpoint: Endpoint, view: ClusterView): string {
  return endpoint.hostSuffix ? serviceStem(argocd, view) + endpoint.hostSuffix : argocd;
}

/** Where the endpoint answers on a server with this `--rootpath`. */
export function servedPath(endpoint: Endpoint, rootPath = ''): string {
  if (!endpoint.underRootPath || !rootPath) return endpoint.path;
  return endpoint.path === '/' ? rootPath : rootPath + endpoint.path;
}
