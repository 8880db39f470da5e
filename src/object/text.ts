import { hash } from 'node:crypto';
import { toJson, unicodeEscape } from './json.ts';

export function truncate(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 3)}...`;
}

/** A value as it appears in a message: quoted, on one line, and of bounded length. */
export function quote(value: unknown): string {
  return value === undefined ? '(unset)' : truncate(toJson(value), 200);
}

/** For names and fingerprints, not for security. SHA-1 is what argocd-operator shortens names with. */
export function shortHash(text: string, length: number): string {
  return hash('sha1', text).slice(0, length);
}

export function messageOf(error: unknown): string {
  // A connection refused on both IPv4 and IPv6 has no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Text from a file or a cluster must not be able to forge a line or steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, unicodeEscape);
}
