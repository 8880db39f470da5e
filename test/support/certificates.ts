import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ref } from './api.ts';
import { outputOf } from './processes.ts';

/** A self-signed certificate for DNS `names` and 127.0.0.1. It is its own CA. */
export async function selfSigned(plane, names) {
  const folder = mkdtempSync(plane.file('certificate-'));
  const [certFile, keyFile] = [join(folder, 'tls.crt'), join(folder, 'tls.key')];
  const subjects = [...names.map((name) => `DNS:${name}`), 'IP:127.0.0.1'];
  await outputOf('openssl', [
    ...['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '90', '-subj', '/CN=test'],
    ...['-addext', `subjectAltName=${subjects.join()}`, '-out', certFile, '-keyout', keyFile],
  ]);
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}

export function tlsSecret(namespace, name, { cert, key }) {
  const stringData = { 'tls.crt': cert, 'tls.key': key };
  return { ...ref('Secret', namespace, name), type: 'kubernetes.io/tls', stringData };
}
