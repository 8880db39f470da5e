import type { EndpointName } from '../api/argocd-exposure.ts';

/** One URL to try, and what was asked of it. The probes and the verdicts know no more of a parent than this. */
export interface Target {
  url: URL;
  endpoint: EndpointName;
  /** Whether native gRPC was asked for beside the UI. */
  grpc: boolean;
  /** Unset where the plain-HTTP port that goes with an HTTPS URL is not known. */
  plainHttp?: PlainHttp;
  /** Further paths of this host that must reach the server. */
  extraPaths: string[];
  /** Only `extraPaths` are routed, and not the server as a whole. */
  isPathsOnly?: boolean;
  /** How a webhook's path is meant to be matched. Unset where the host is meant to serve more of Argo CD. */
  webhookOnly?: 'exact' | 'prefix';
  hints: Hints;
}

export interface PlainHttp {
  port: number;
  /** `private` means that it may redirect or be closed, but must not serve Argo CD. */
  expected: 'redirect' | 'private' | 'served';
}

/** What the cluster says about a target. It sharpens a cause or a cure, and is empty for a bare URL. */
export interface Hints {
  parent?: { kind: string; namespace: string; name: string };
  carrier?: 'ingress' | 'gateway' | 'route';
  /** Whether the server belongs to an ArgoCD resource, and so is configured there. */
  hasArgoCD?: boolean;
  service?: string;
  serverTls?: boolean;
  backendTlsHostname?: string;
  /** The load balancer's address. */
  address?: string;
  /** Why the parent is not Ready. */
  notReady?: string;
}

/** A parent, or one of its hosts, that has no URL to try. */
export interface Unchecked {
  parent: NonNullable<Hints['parent']>;
  /** `fail` if the parent is at fault, `error` if the URL cannot be known, and `skip` if there is none by design. */
  result: 'fail' | 'error' | 'skip';
  cause: string;
}

export interface Plan {
  targets: Target[];
  unchecked: Unchecked[];
}

export const WEBHOOK_PATH = '/api/webhook';

export function isWebhook(endpoint: EndpointName): boolean {
  return endpoint === 'webhook' || endpoint === 'applicationSetWebhook';
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}

/** The host as a socket wants it: an IPv6 address without its brackets. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

/** The path under which the server is reached, with no slash at its end. */
export function rootOf({ url, endpoint }: Target): string {
  const path = url.pathname.replace(/\/$/, '');
  if (!isWebhook(endpoint)) return path;
  return path.endsWith(WEBHOOK_PATH) ? path.slice(0, -WEBHOOK_PATH.length) : '';
}

/** Sets the path rather than resolving it, since `//name` would resolve to another host. */
export function withPath(url: URL, path: string): URL {
  return Object.assign(new URL(url.origin), { pathname: path });
}

/** Port 80 goes with port 443. Nothing can be assumed beside any other. */
export function usualPlainHttp(url: URL, expected: PlainHttp['expected']): PlainHttp | undefined {
  return url.protocol === 'https:' && !url.port ? { port: 80, expected } : undefined;
}

export function targetOfUrl(url: URL, asked: { endpoint?: EndpointName; grpc?: boolean } = {}): Target {
  const endpoint = asked.endpoint ?? (url.pathname.endsWith(WEBHOOK_PATH) ? 'webhook' : 'server');
  return {
    url: isWebhook(endpoint) && url.pathname === '/' ? withPath(url, WEBHOOK_PATH) : url,
    endpoint,
    grpc: asked.grpc ?? false,
    plainHttp: usualPlainHttp(url, 'private'),
    extraPaths: [],
    webhookOnly: isWebhook(endpoint) ? 'exact' : undefined,
    hints: {},
  };
}
