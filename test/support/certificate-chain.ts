import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Certificates in a temporary folder. `issuers` maps each name to its issuer, which comes earlier, or to nothing for a root. */
export function makeCertificates(issuers) {
  const folder = mkdtempSync(join(tmpdir(), 'argocd-ingress-certificates-'));
  const [cert, key, chain] = ['crt', 'key', 'chain'].map(
    (ending) => (name) => join(folder, `${name}.${ending}`),
  );
  for (const [name, issuer] of Object.entries(issuers)) {
    const args = [
      ...'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' '),
      ...[
        '-subj',
        `/CN=${name}`,
        '-addext',
        `subjectAltName=DNS:${name}`,
        '-keyout',
        key(name),
        '-out',
        cert(name),
      ],
      ...(issuer ? ['-CA', cert(issuer), '-CAkey', key(issuer)] : []),
    ];
    execFileSync('openssl', args, { stdio: 'pipe' });
    // As a server sends it: with the intermediates, and without the root.
    writeFileSync(
      chain(name),
      issuer ? readFileSync(cert(name), 'utf8') + readFileSync(chain(issuer), 'utf8') : '',
    );
  }
  return { folder, cert, key, chain, remove: () => rmSync(folder, { recursive: true }) };
}
