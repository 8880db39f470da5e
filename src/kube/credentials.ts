import { readFileSync } from 'node:fs';
import type { KubeConfig, KubeUser } from './kubeconfig.ts';

/** How soon a rotated token or certificate file is noticed. */
const FILES_MAX_AGE_MS = 10_000;

export type Headers = Record<string, string | string[]>;

export interface Credentials {
  headers: Headers;
  certificates: { ca?: Buffer; cert?: Buffer | string; key?: Buffer | string };
  maxAgeMs: number;
}

/** Reads the files that a kubeconfig names, and runs its plugin if it has one. */
export async function loadCredentials({ cluster, user }: KubeConfig): Promise<Credentials> {
  const headers = impersonationOf(user);
  // Like kubectl, send no secret in the clear. `kubectl proxy` adds its own.
  if (new URL(cluster.server).protocol === 'http:') return { headers, certificates: {}, maxAgeMs: Infinity };

  const ca = dataOrFile(cluster.caData, cluster.caFile);
  const cert = dataOrFile(user.certData, user.certFile);
  const authorization = await authorizationOf(user);
  if (authorization) headers.authorization = authorization;
  if (authorization || cert || !user.exec) {
    const key = dataOrFile(user.keyData, user.keyFile);
    return { headers, certificates: { ca, cert, key }, maxAgeMs: FILES_MAX_AGE_MS };
  }

  const { runPlugin } = await import('./exec-plugin.ts');
  const status = await runPlugin(user.exec, cluster, ca);
  if (status.token) headers.authorization = `Bearer ${status.token}`;
  return {
    headers,
    certificates: { ca, cert: status.clientCertificateData, key: status.clientKeyData },
    maxAgeMs: status.expirationTimestamp ? Date.parse(status.expirationTimestamp) - Date.now() : Infinity,
  };
}

async function authorizationOf(user: KubeUser): Promise<string | undefined> {
  const token = user.tokenFile ? readFileSync(user.tokenFile, 'utf8') : user.token;
  if (token) return `Bearer ${token.trim()}`;
  if (user.username) return basicAuthorization(user.username, user.password ?? '');
  if (!user.authProvider) return undefined;
  return (await import('./auth-provider.ts')).authorizeWithProvider(user);
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

function impersonationOf(user: KubeUser): Headers {
  const headers: Headers = {};
  if (user.impersonateUser) headers['impersonate-user'] = user.impersonateUser;
  if (user.impersonateUid) headers['impersonate-uid'] = user.impersonateUid;
  if (user.impersonateGroups?.length) headers['impersonate-group'] = user.impersonateGroups;
  for (const [key, values] of Object.entries(user.impersonateExtra ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values;
  }
  return headers;
}

function dataOrFile(base64: string | undefined, file: string | undefined): Buffer | undefined {
  if (base64) return Buffer.from(base64, 'base64');
  return file ? readFileSync(file) : undefined;
}
