import { readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

/** Where Debian, Red Hat, SUSE and Alpine keep their bundles. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** The CAs that the operating system trusts, as kubectl does. By default Node trusts only a list of its own. */
export function systemRoots(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  const folders = (SSL_CERT_DIR?.split(delimiter) ?? []).filter((path) => stat(path)?.isDirectory());
  const files = [
    SSL_CERT_FILE || BUNDLES.find(stat),
    ...folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name))),
  ];
  // Only Node 22.15 and later can read the keychain of macOS and the store of Windows.
  const { getCACertificates } = tls as { getCACertificates?: (store: 'system') => string[] };
  const roots = [
    ...files.flatMap(read),
    ...(process.platform === 'linux' ? [] : (getCACertificates?.('system') ?? [])),
  ];
  return [...(roots.length > 0 ? roots : tls.rootCertificates), ...read(NODE_EXTRA_CA_CERTS)];
}

function stat(path: string): ReturnType<typeof statSync> {
  return statSync(path, { throwIfNoEntry: false });
}

function read(file: string | undefined): string[] {
  return file && stat(file)?.isFile() ? [readFileSync(file, 'utf8')] : [];
}
