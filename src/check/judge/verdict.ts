import type { Reason } from './advice.ts';

export type CheckName =
  | 'status'
  | 'dns'
  | 'connection'
  | 'certificate'
  | 'plain-http'
  | 'ui'
  | 'api'
  | 'grpc-web'
  | 'grpc'
  | 'webhook'
  | 'extra-path'
  | 'webhook-only';

/** `seen` is a fact. A `reason` is an inference from it, and has a cause and a cure. */
export type Verdict = { check: CheckName; seen: string } & (
  { result: 'pass' | 'skip'; reason?: undefined } | { result: 'warn' | 'fail'; reason: Reason }
);

export function pass(check: CheckName, seen: string): Verdict {
  return { check, result: 'pass', seen };
}

export function skip(check: CheckName, seen: string): Verdict {
  return { check, result: 'skip', seen };
}

export function warn(check: CheckName, seen: string, reason: Reason): Verdict {
  return { check, result: 'warn', seen, reason };
}

export function fail(check: CheckName, seen: string, reason: Reason): Verdict {
  return { check, result: 'fail', seen, reason };
}
