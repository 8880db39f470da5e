import type { Difference } from '../drift/compare.ts';
import { ApiError } from '../kube/errors.ts';
import { isRecord, startsWith, valueAt } from '../object/path.ts';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';

export const HIDDEN = '(hidden)';

function isSecret({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === 'v1' && kind === 'Secret';
}

/** The server moves `stringData` into `data`, and never shows it again. */
export function withStringDataFolded(object: KubeObject): KubeObject {
  const plain = valueAt(object, ['stringData']);
  if (!isSecret(object) || !isRecord(plain)) return object;
  if (Object.values(plain).some((value) => typeof (value ?? '') !== 'string')) return object;
  const encoded = Object.entries(plain).map(([key, value]) => [
    key,
    typeof value === 'string' ? Buffer.from(value).toString('base64') : null,
  ]);
  const data: unknown = { ...(valueAt(object, ['data']) as object), ...Object.fromEntries(encoded) };
  return { ...object, stringData: undefined, data } as KubeObject;
}

export function redacted(object: KubeObject, difference: Difference): Difference {
  if (!isConfidential(object, difference)) return difference;
  const hide = (value: unknown): unknown => (value === undefined ? undefined : HIDDEN);
  return { ...difference, expected: hide(difference.expected), live: hide(difference.live) };
}

/** A Secret's annotations count too, since tools keep copies of the whole object there. */
function isConfidential(object: KubeObject, { path, expected, live }: Difference): boolean {
  if (isSecret(object)) {
    return path[0] !== 'type' && path[0] !== 'immutable' && !startsWith(path, ['metadata', 'labels']);
  }
  // A Route holds its private key inline, and so may an ArgoCD's route block.
  const holdsKey = [expected, live].some((value) => JSON.stringify(value ?? '').includes('PRIVATE KEY-----'));
  return holdsKey || (path.at(-2) === 'tls' && path.at(-1) === 'key');
}

/** The server's words about a Secret may quote it. Only the fields that they name are passed on. */
export function safeMessage(object: KubeObject, error: unknown): string {
  if (!isSecret(object) || !(error instanceof ApiError)) return messageOf(error);
  const causes = error.causes
    .map(({ field, reason }) => `; ${field ?? 'a field'}: ${reason ?? 'refused'}`)
    .join('');
  const hint = error.code === 400 ? '; check that data is base64 and that every value is a string' : '';
  return `the server answered ${error.code} ${error.reason ?? ''}${causes}${hint} (its message is withheld, as it may quote the Secret)`;
}
