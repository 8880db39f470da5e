// Verdicts on the way to the host: its name, its port, its certificate and its plain-HTTP port.
import { truncate } from '../../object/text.ts';
import { type Certificate, type Failure, isFailure, type Observations, responseOf } from '../observations.ts';
import type { Target } from '../target.ts';
import type { Reason } from './advice.ts';
import { describe, isArgoCD } from './signatures.ts';
import { fail, pass, skip, type Verdict, warn } from './verdict.ts';

const DAY_MS = 86_400_000;
/** Issuers renew with a third of the lifetime left, so a short-lived certificate is not always about to expire. */
const EXPIRING = { ms: 14 * DAY_MS, ofLifetime: 1 / 4 };

export function transportVerdicts(target: Target, seen: Observations): Verdict[] {
  const { dns, connection } = seen;
  if (dns && isFailure(dns)) return [fail('dns', dns.message, 'NameNotResolved')];
  const named = dns ? pass('dns', dns.addresses.join(', ')) : skip('dns', 'the address was given');
  if (!connection) return [named];
  if (isFailure(connection)) {
    return [named, fail('connection', describe(connection), connectionFault(connection))];
  }

  const { ip, port, certificate } = connection;
  const connected = [named, pass('connection', `${ip}, port ${port}`)];
  if (!certificate) return [...connected, warn('certificate', 'none: the URL is plain HTTP', 'NoTLS')];
  const plain = target.endpoint === 'grpc' || target.isPathsOnly ? [] : [plainHttpVerdict(target, seen)];
  return [...connected, ...certificateVerdicts(certificate, seen.at), ...plain];
}

function connectionFault({ error }: Failure): Reason {
  if (error === 'ECONNREFUSED') return 'ConnectionRefused';
  return /^(ERR_SSL_|EPROTO|ECONNRESET)/.test(error) ? 'HandshakeFailed' : 'Unreachable';
}

function certificateVerdicts(certificate: Certificate, now: number): Verdict[] {
  const { names, issuer, validFrom, validTo, coversHost, chainError } = certificate;
  const faults: Verdict[] = [];
  const add = (seen: string, reason: Reason): unknown => faults.push(fail('certificate', seen, reason));
  if (!coversHost) add(`it is for ${truncate(names.join(', '), 120) || 'no host name'}`, 'CertificateName');
  if (now > validTo) add(`it expired on ${dayOf(validTo)}`, 'CertificateExpired');
  else if (now < validFrom) add(`it is not valid before ${dayOf(validFrom)}`, 'CertificateNotYetValid');
  else if (chainError) {
    add(`${chainFault(chainError)}, issued by ${truncate(issuer, 80)}`, 'CertificateUntrusted');
  }
  if (faults.length > 0) return faults;

  const seen = `trusted, valid until ${dayOf(validTo)}`;
  const isExpiring = validTo - now < Math.min(EXPIRING.ms, (validTo - validFrom) * EXPIRING.ofLifetime);
  return [isExpiring ? warn('certificate', seen, 'CertificateExpiring') : pass('certificate', seen)];
}

function chainFault(code: string): string {
  return code === 'DEPTH_ZERO_SELF_SIGNED_CERT' ? 'self-signed' : `not trusted (${code})`;
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

function plainHttpVerdict({ url, plainHttp }: Target, { plainHttp: reply }: Observations): Verdict {
  if (!plainHttp || !reply) return skip('plain-http', 'its port is not known; name it with --http-port');
  const { port, expected } = plainHttp;
  if (isArgoCD(reply)) {
    const judge = expected === 'served' ? warn : fail;
    return judge('plain-http', `Argo CD answers on port ${port} without TLS`, 'ServedOverPlainHTTP');
  }

  const location = responseOf(reply)?.location;
  if (location && new URL(location).origin === url.origin) {
    return pass('plain-http', `port ${port} redirects to HTTPS`);
  }
  const seen = `port ${port}: ${describe(reply)}`;
  if (expected === 'redirect') return fail('plain-http', seen, location ? 'WrongRedirect' : 'NoRedirect');
  return location ? warn('plain-http', seen, 'WrongRedirect') : pass('plain-http', `not served (${seen})`);
}
