import type { Observations } from '../observations.ts';
import type { Target } from '../target.ts';
import { type Advice, adviceFor } from './advice.ts';
import { endpointVerdicts } from './endpoints.ts';
import { loginLine } from './login.ts';
import { transportVerdicts } from './transport.ts';
import { fail, type Verdict } from './verdict.ts';

export interface Result {
  target: Target;
  verdicts: (Verdict & Partial<Advice>)[];
  login?: string;
}

export function judge(target: Target, seen: Observations, caFile?: string): Result {
  const verdicts = [
    // Old children may go on serving, but what the parent asks for is not what is live.
    ...(target.hints.notReady ? [fail('status', 'it is not Ready', 'NotReady')] : []),
    ...transportVerdicts(target, seen),
    ...endpointVerdicts(target, seen),
  ];
  return {
    target,
    verdicts: verdicts.map((verdict) => ({
      ...verdict,
      ...(verdict.reason && adviceFor(verdict.reason, target)),
    })),
    login: loginLine(target, seen, verdicts, caFile),
  };
}
