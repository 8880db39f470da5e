import { type Problem, problemAt } from '../api/problem.ts';
import type { Exposure } from '../exposure/model.ts';
import { generic } from './generic.ts';
import type { Provider } from './provider.ts';
import { PROVIDERS } from './registry.ts';

/** An annotation that restricts access, and that nothing in front of this exposure reads. */
export function ignoredAccessControl(
  { annotations, carrier, fields }: Exposure,
  provider: Provider,
): Problem | undefined {
  const isRead = (owner: Provider): boolean =>
    carrier.kind !== 'gateway' && (owner === provider || provider === generic);
  const key = Object.keys(annotations).find((candidate) =>
    PROVIDERS.some((owner) => owner.accessControl?.test(candidate) && !isRead(owner)),
  );
  if (key === undefined) return undefined;
  return problemAt(
    [...fields.annotations, key],
    'AccessControlIgnored',
    'nothing here enforces it, so Argo CD would be open to everyone; replace it with a filter, or remove it',
  );
}
