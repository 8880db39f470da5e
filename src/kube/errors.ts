import { listAt, textAt } from '../object/path.ts';
import { truncate } from '../object/text.ts';

/** The API server's refusal. */
export class ApiError extends Error {
  readonly code: number;
  readonly reason: string | undefined;
  readonly causes: { reason?: string; field?: string; message?: string }[];

  /** `status` is the server's Status object, or whatever text a proxy answered with. */
  constructor(code: number, status: unknown) {
    const text = typeof status === 'string' ? `: ${truncate(status.trim(), 200)}` : '';
    super(textAt(status, ['message']) ?? `the API server answered ${code}${text}`);
    this.code = code;
    this.reason = textAt(status, ['reason']);
    this.causes = listAt(status, ['details', 'causes']) as ApiError['causes'];
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function isNamespaceTerminating(error: unknown): boolean {
  return hasCode(error, 403) && error.causes.some((cause) => cause.reason === 'NamespaceTerminating');
}

/** No connection could be made, or no credentials be had. */
export class UnreachableError extends Error {}

/** An open connection carried nothing for too long, so it is taken for dead. */
export class SilenceError extends Error {}
