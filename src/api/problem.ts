import { formatPath, type Path } from '../object/path.ts';

/** Every reason that the operator gives for something being wrong. docs/operations.md has the cure for each. */
export const REASONS = [
  'InvalidSpec',
  'ArgoCDNotFound',
  'ReservedName',
  'RedirectLoop',
  'ProtocolMismatch',
  'NameTaken',
  'Paused',
  'Terminating',
  'ImmutableField',
  'Contested',
  'Overridden',
  'Rejected',
  'WriteFailed',
  'ApiNotInstalled',
  'ApiUnavailable',
  'ServiceNotFound',
  'ServicePortNotFound',
  'IngressClassNotFound',
  'TLSHostMissing',
  'SharedSecret',
  'RootPathMismatch',
  'HostConflict',
  'RouteNotServed',
  'Held',
  'AwaitingReplacement',
  'ServerSettingsUnknown',
  'GatewayNotFound',
  'ListenerNotFound',
  'NotSupported',
  'CertificateUnusable',
  'AccessControlIgnored',
  'WebhookTooWide',
] as const;

export interface Problem {
  reason: (typeof REASONS)[number];
  /** Names the cause and what to change. It holds no time or count, so it stays the same while the cause does. */
  message: string;
  /** The parent's field that is at fault, if one is. */
  field?: Path;
  /** Worth telling, but not known to stop any request. Every other problem makes `Ready` false. */
  isAdvisory?: boolean;
  /** With `Held`: what the parent would have to say, to ask for the hand-set values that are live. */
  held?: FieldValue[];
}

export interface FieldValue {
  field: Path;
  value: unknown;
}

export function problemAt(field: Path, reason: Problem['reason'], cause: string): Problem {
  return { reason, field, message: `${formatPath(field)}: ${cause}` };
}

export function adviceAt(field: Path, reason: Problem['reason'], cause: string): Problem {
  return { ...problemAt(field, reason, cause), isAdvisory: true };
}

/** Thrown where a parent asks for something that must not be built. Its working children stay. */
export class Refusal extends Error {
  readonly problem: Problem;

  constructor(field: Path, reason: Problem['reason'], cause: string) {
    super(cause);
    this.problem = problemAt(field, reason, cause);
  }
}
