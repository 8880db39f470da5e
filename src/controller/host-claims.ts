import type { Problem } from '../api/problem.ts';
import type { Exposure } from '../exposure/model.ts';
import { Dependencies } from '../runtime/dependencies.ts';

/** Beyond this many holders, one more or less changes nobody's message. */
const HOLDERS_TOLD_APART = 3;

/** Finds parents that ask one controller for the same host and path. */
export class HostClaims {
  readonly #claims = new Dependencies();
  readonly #wake: (key: string) => void;

  constructor(wake: (key: string) => void) {
    this.#wake = wake;
  }

  /** Replaces what a parent claims, and returns the conflicts that it is in. */
  update(key: string, namespace: string, exposures: Exposure[]): Problem[] {
    const before = this.#claims.clear(key);
    const now = new Map<string, string>();
    const conflicts = new Set<string>();
    for (const exposure of exposures) {
      for (const { address, claim } of claimsOf(exposure, namespace)) {
        if (now.has(claim)) conflicts.add(conflictMessage(address, 'another endpoint of this ArgoCD'));
        now.set(claim, address);
      }
    }
    for (const [claim, address] of now) {
      const rivals = this.#claims.readersOf(claim);
      if (rivals.size > 0) conflicts.add(conflictMessage(address, describe(rivals, namespace)));
      if (!before.has(claim)) this.#wakeHolders(claim);
      this.#claims.add(key, claim);
    }
    for (const claim of before) if (!now.has(claim)) this.#wakeHolders(claim);
    return [...conflicts].map((message) => ({ reason: 'HostConflict', message }));
  }

  #wakeHolders(claim: string): void {
    const holders = this.#claims.readersOf(claim);
    if (holders.size < HOLDERS_TOLD_APART) holders.forEach((holder) => this.#wake(holder));
  }
}

/** An Ingress and a route on one host are no conflict: that is how a migration looks. */
function claimsOf(
  { hosts, path, carrier }: Exposure,
  namespace: string,
): { address: string; claim: string }[] {
  const fronts =
    carrier.kind === 'gateway'
      ? new Set(
          carrier.parentRefs.map((ref) =>
            [ref.namespace ?? namespace, ref.name, ref.sectionName, ref.port].join('/'),
          ),
        )
      : [carrier.kind === 'ingress' ? (carrier.className ?? '') : ''];
  // A host without a dot is upstream's placeholder, which every instance of that name has.
  const addresses = hosts.filter((host) => host.includes('.')).map((host) => host + path);
  return [...fronts].flatMap((front) =>
    addresses.map((address) => ({ address, claim: [carrier.kind, front, address].join(' ') })),
  );
}

/** One tenant is not told the names in another's namespace. */
function describe(rivals: ReadonlySet<string>, namespace: string): string {
  if (rivals.size > 1) return 'several other ArgoCDs or ArgoCDExposures';
  const [rival = ''] = rivals;
  const [kind, rivalNamespace, name] = rival.split('/');
  return rivalNamespace === namespace
    ? `${kind ?? ''} ${name ?? ''}`
    : `an ${kind ?? ''} in another namespace`;
}

function conflictMessage(address: string, rival: string): string {
  return `${address} is also claimed by ${rival}, and only one gets the traffic; change the host or the path of one`;
}
