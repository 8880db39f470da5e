// Keeps confidential values out of everything that is printed.
import type { Difference } from '../drift/compare.ts';
import { isRecord, type Path, startsWith, textAt, valueAt } from '../object/path.ts';
import { truncate } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';

export const HIDDEN = '(hidden)';

/** PEM, PGP and PuTTY private keys, age identities, and the first two in base64 at each of its three alignments. */
const PRIVATE_KEY =
  /PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File|AGE-SECRET-KEY-1|UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW/;
/** The name of a field or a variable that holds a credential, rather than the name or the path of one. */
const CREDENTIAL_NAME =
  /(passw(or)?ds?|passphrase|(^|[-_.])(pass|pwd)|secret|token|credentials?|(api|access|private|secret|signing|encryption)[-_.]?key|_key)$/i;
/** As in a flag or a line of a config file. A switch, a path or a reference to a variable is no credential. */
const CREDENTIAL_SETTING =
  /(passw(or)?d|passphrase|token|(api|secret|access)[-_.]?key|client[-_.]?secret)["']?[ \t]{0,8}[=:][ \t]{0,8}["']?(?!true|false|null)[^\s"'$<{/]/i;
const URL_PASSWORD = /:\/\/[^\s/:@]{0,256}:[^\s/@]{1,256}@/;
/** Annotations in which a tool keeps a copy of the whole object, which may be compressed. */
const OBJECT_COPY =
  /^(kapp\.k14s\.io\/original|objectset\.rio\.cattle\.io\/applied|banzaicloud\.com\/last-applied)$/;
const MAX_MESSAGE_LENGTH = 1000;

export function isSecret({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === 'v1' && kind === 'Secret';
}

/** Argo CD replaces each value of a Secret with a run of `+`. That is valid base64, so it can be applied by mistake. */
export function isMask(value: unknown): boolean {
  return typeof value === 'string' && /^(\+{4}){2,}$/.test(value);
}

export function isMasked(object: KubeObject): boolean {
  const valuesOf = (field: string): unknown[] => Object.values(valueAt(object, [field]) ?? {});
  return isSecret(object) && [...valuesOf('data'), ...valuesOf('stringData')].some(isMask);
}

/** The server moves `stringData` into `data`, and never shows it again. */
export function withStringDataFolded(object: KubeObject): KubeObject {
  const plain = valueAt(object, ['stringData']);
  if (!isSecret(object) || !isRecord(plain)) return object;
  if (Object.values(plain).some((value) => typeof (value ?? '') !== 'string')) return object;
  const encoded = Object.entries(plain).map(([key, value]) => [
    key,
    typeof value === 'string' && !isMask(value) ? Buffer.from(value).toString('base64') : value,
  ]);
  const data: unknown = { ...(valueAt(object, ['data']) as object), ...Object.fromEntries(encoded) };
  return { ...object, stringData: undefined, data } as KubeObject;
}

export function redacted<Found extends Difference>(
  object: KubeObject,
  found: Found,
): Found & { isRedacted?: boolean } {
  const { path, expected, live } = found;
  if (expected === undefined && live === undefined) return found;
  const name = nameOfValue(object, found);
  if (!isConfidentialPath(object, path) && ![expected, live].some((value) => isConfidential(name, value))) {
    return found;
  }
  const hide = (value: unknown): unknown => (value === undefined || value === null ? value : HIDDEN);
  return { ...found, expected: hide(expected), live: hide(live), isRedacted: true };
}

/** A `value` goes by its variable or its map, and a list's item by the flag before it or by its list. */
function nameOfValue(object: KubeObject, { path, trail, nearest }: Difference & { nearest?: Path }): string {
  const holder = path.slice(0, -1);
  const last = (nearest ?? path).at(-1);
  if (typeof last === 'number') {
    return nameOfItem(String(holder.at(-1)), valueAt(object, [...holder, last - 1]));
  }
  if (last !== 'value') return String(path.at(-1));
  return textAt(trail.at(-2)?.key, ['name']) ?? textAt(object, [...holder, 'name']) ?? String(holder.at(-1));
}

function nameOfItem(list: string, before: unknown): string {
  return typeof before === 'string' && /^-[-\w.]+$/.test(before) ? before : list;
}

/** A Secret's annotations count too, since tools keep copies of the whole object there. */
function isConfidentialPath(object: KubeObject, path: Path): boolean {
  if (!isSecret(object)) return path.at(-2) === 'tls' && path.at(-1) === 'key';
  return ![['type'], ['immutable'], ['metadata', 'labels'], ['metadata', 'resourceVersion']].some((open) =>
    startsWith(path, open),
  );
}

function isConfidential(name: string, value: unknown): boolean {
  return confidentialTexts(name, value).length > 0;
}

function confidentialTexts(name: string, value: unknown): string[] {
  if (typeof value === 'number' || typeof value === 'bigint') return confidentialTexts(name, String(value));
  if (typeof value === 'string') {
    const isCredential =
      (CREDENTIAL_NAME.test(name) || OBJECT_COPY.test(name)) && !/^(true|false|)$/.test(value);
    return isCredential || [PRIVATE_KEY, URL_PASSWORD, CREDENTIAL_SETTING].some((it) => it.test(value))
      ? [value]
      : [];
  }
  if (typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => confidentialTexts(nameOfItem(name, value[index - 1]), item));
  }
  return Object.entries(value).flatMap(([field, part]) =>
    confidentialTexts(field === 'value' ? (textAt(value, ['name']) ?? name) : field, part),
  );
}

/** A message of the server's about `object`, without the values that it quotes from a confidential part. */
export function safeMessage(object: KubeObject, message: string, live?: KubeObject): string {
  // The server dumps whole structs and patches, as Go, JSON or a diff, and a webhook may quote anything.
  const brief = withoutDumps(message.replace(/\n@@ -.*/s, ''));
  if (isSecret(object)) return truncate(withoutSecretValues(brief, [object, live]), MAX_MESSAGE_LENGTH);
  const safe = without(brief, confidentialTexts('', [object, live]));
  const key = PRIVATE_KEY.exec(safe);
  return truncate(key ? safe.slice(0, key.index).replace(/\S*$/, HIDDEN) : safe, MAX_MESSAGE_LENGTH);
}

/** Cuts from the first opening brace of a dump to the last closing one. */
function withoutDumps(message: string): string {
  const start = message.search(/\{\\*"|\b[\w.]{1,80}\{\w{1,80}:|map\[(?!string\])/);
  if (start < 0) return message;
  const end = Math.max(
    message.lastIndexOf('}'),
    message.lastIndexOf(message.startsWith('map[', start) ? ']' : '}'),
  );
  return `${message.slice(0, start)}{...}${end > start ? message.slice(end + 1) : ''}`;
}

function withoutSecretValues(message: string, secrets: (KubeObject | undefined)[]): string {
  const valuesOf = (field: string): string[] =>
    secrets.flatMap((secret) => Object.values(valueAt(secret, [field]) ?? {}).map(String));
  const decoded = valuesOf('data').map((value) => Buffer.from(value, 'base64').toString());
  // The caller may have only Argo CD's masks, so every quoted value goes as well.
  const unquoted = message.replace(/(value: )"(?:[^"\\]|\\.)*"/gi, `$1${HIDDEN}`);
  return without(unquoted, [...valuesOf('data'), ...valuesOf('stringData'), ...decoded]);
}

/** Line by line, since a message may escape or reflow a value of several lines. */
function without(message: string, texts: string[]): string {
  const lines = texts
    .flatMap((text) => text.split('\n'))
    .map((line) => line.trim())
    .filter((line) => line.length > 3);
  return lines
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1)])
    .sort((one, other) => other.length - one.length)
    .reduce((text, line) => text.replaceAll(line, HIDDEN), message);
}
