// What the user typed, as checked values.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { systemRoots } from '../kube/system-roots.ts';
import { messageOf, quote } from '../object/text.ts';
import type { ProbeOptions } from './probe/observe.ts';
import { withPath } from './target.ts';

const MAX_TIMEOUT_SECONDS = 600;

/** A bare host means HTTPS, as it does to `argocd login`. */
export function parseUrl(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `https://${text}`);
  // The text is not quoted, since it may hold a password.
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new Error('--url: not an HTTP or HTTPS URL, such as https://cd.example.com');
  }
  if (url.username || url.password) throw new Error('--url: check sends no credentials; leave them out');
  return withPath(url, url.pathname.replace(/(?<=.)\/$/, ''));
}

export function parseAddress(text: string): ProbeOptions['address'] {
  if (isIP(text)) return { ip: text };
  const [, bracketed, bare, port] = /^(?:\[(.+)\]|([^:]+))(?::(.*))?$/.exec(text) ?? [];
  const ip = bracketed ?? bare ?? '';
  if (!isIP(ip)) {
    throw new Error(`--address: ${quote(text)} is not IP or IP:PORT, such as 192.0.2.7 or [::1]:8443`);
  }
  return { ip, port: port === undefined ? undefined : parsePort('--address', port) };
}

export function parsePort(flag: string, text: string): number {
  const port = /^\d+$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > 65_535) throw new Error(`${flag}: ${quote(text)} is not a port from 1 to 65535`);
  return port;
}

export function parseTimeoutMs(text: string): number {
  const seconds = Number(text.replace(/s$/, ''));
  if (seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS) return seconds * 1000;
  throw new Error(
    `--timeout: ${quote(text)} is not a number of seconds above 0 and up to ${MAX_TIMEOUT_SECONDS}`,
  );
}

/** The file adds to the system's roots, since one namespace often has an internal host and a public one. */
export function loadTrust(caFile: string | undefined): SecureContext {
  return createSecureContext({
    ca: [...systemRoots(), ...(caFile === undefined ? [] : certificatesIn(caFile))],
  });
}

function certificatesIn(caFile: string): string[] {
  try {
    const blocks = readFileSync(caFile, 'utf8').match(
      /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g,
    );
    if (!blocks) throw new Error('it holds no PEM certificate');
    // OpenSSL silently skips a damaged certificate, and the host would then seem untrusted.
    return blocks.map((block) => new X509Certificate(block).toString());
  } catch (error) {
    throw new Error(`--ca-file: cannot use ${caFile}: ${messageOf(error)}`, { cause: error });
  }
}
