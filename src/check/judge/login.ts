import { type Observations, responseOf } from '../observations.ts';
import { portOf, rootOf, type Target } from '../target.ts';
import type { CheckName, Verdict } from './verdict.ts';

/**
 * The `argocd login` line for the protocols that answered. There is none behind a bad certificate, since the
 * line that works there sends the password to whoever answers.
 */
export function loginLine(
  target: Target,
  seen: Observations,
  verdicts: Verdict[],
  caFile: string | undefined,
): string | undefined {
  const has = (check: CheckName, result: Verdict['result']): boolean =>
    verdicts.some((verdict) => verdict.check === check && verdict.result === result);
  const root = target.endpoint === 'server' ? rootOf(target) : '';
  const isNative = has('grpc', 'pass') && !root;
  if (has('certificate', 'fail') || !(isNative || has('grpc-web', 'pass'))) return undefined;

  const { url } = target;
  const isPlain = url.protocol === 'http:';
  // The CLI assumes port 443, even with --plaintext.
  const words = ['argocd', 'login', shellWord(isPlain ? `${url.hostname}:${portOf(url)}` : url.host)];
  if (isPlain) words.push('--plaintext');
  if (!isNative) words.push(root ? `--grpc-web-root-path ${shellWord(root)}` : '--grpc-web');
  // The CLI first tries TLS and HTTP/2 on the port, even with --plaintext, and stops at what it finds.
  if (isPlain || !responseOf(seen.grpc)) words.push('--skip-test-tls');
  // `argocd login` ignores --server-crt.
  if (caFile && !isPlain) words.unshift(`SSL_CERT_FILE=${shellWord(caFile)}`);
  return words.join(' ');
}

function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
