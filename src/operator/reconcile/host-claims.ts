import { isDeepStrictEqual } from 'node:util';
import type { Problem } from '../../api/problem.ts';
import { type Claim, claimsOf, compete, conflictProblem } from '../../evaluate/claims.ts';
import type { Desired } from '../../evaluate/desired.ts';
import type { ClusterView } from '../../instance/cluster-view.ts';
import { kindOf } from '../../kinds/all.ts';
import { keyOfObject } from '../../object/keys.ts';
import type { KubeObject } from '../../object/types.ts';
import { isPaused } from '../../plan/steps.ts';
import { Dependencies } from '../../runtime/dependencies.ts';
import { parseParentKey } from '../jobs.ts';

export interface Conflict {
  problem: Problem;
  /** The other parent serves the address and this one does not, so this one may not write. */
  isNewcomer: boolean;
}

/** Why a parent is blocked: `rival` serves `claim`. `asked` is every claim that the parent wants. */
interface Wait {
  claim: Claim;
  rival: string;
  asked: Claim[];
}

/**
 * Which parent serves which host, so that adding one never breaks another.
 * A host is held by a child that exists, or by a pass that is about to write one.
 */
export class HostClaims {
  readonly #held = new Map<string, Claim[]>();
  /** Parents by the hosts that they hold, and by the hosts on which they have a conflict. */
  readonly #holders = new Dependencies();
  readonly #rivals = new Dependencies();
  /** Passes that have reserved hosts and are still writing: what they held before, and whether a rival ran into a reservation. */
  readonly #writing = new Map<string, { before: Claim[]; hasBlockedRival?: boolean }>();
  readonly #blocked = new Map<string, Wait>();
  readonly #wake: (key: string) => void;

  constructor(wake: (key: string) => void) {
    this.#wake = wake;
  }

  /** The conflict, if any, of each group of wanted children. Those that may be written are held until `settle`. */
  check(
    parent: KubeObject,
    groups: Desired[][],
    controlled: KubeObject[],
    view: ClusterView,
  ): (Conflict | undefined)[] {
    const key = keyOfObject(parent);
    const live = controlled.flatMap((child) => claimsOf(child, parent, view));
    const asked = groups.map((group) => group.flatMap(({ object }) => claimsOf(object, parent, view)));
    this.#rivals.clear(key);
    this.#blocked.delete(key);
    const conflicts = asked.map(
      (claims, index) =>
        this.#conflictOf(key, claims, live) ?? conflictWithin(claims, asked.slice(0, index).flat()),
    );
    // A paused parent will not move when its rival does.
    if (isPaused(parent)) this.#blocked.delete(key);
    const admitted = asked.filter((_, index) => !conflicts[index]?.isNewcomer).flat();
    const fresh = admitted.filter((claim) => !live.some((other) => isDeepStrictEqual(claim, other)));
    if (fresh.length > 0) {
      const writing = this.#writing.get(key) ?? { before: this.#held.get(key) ?? [] };
      this.#writing.set(key, writing);
      this.#hold(key, [...writing.before, ...fresh], false);
    }
    return conflicts;
  }

  /** From here on a parent holds what its children serve. One that is refused wherever it is attached holds nothing. */
  settle(parent: KubeObject, controlled: KubeObject[], view: ClusterView): void {
    const claims = controlled
      .filter((child) =>
        kindOf(child)
          .readiness(child)
          .some(({ status }) => status !== 'False'),
      )
      .flatMap((child) => claimsOf(child, parent, view));
    const key = keyOfObject(parent);
    const writing = this.#writing.get(key);
    // Two rivals whose writes never happen would otherwise wake each other for ever.
    const isAsBefore = writing && !writing.hasBlockedRival && isDeepStrictEqual(writing.before, claims);
    this.#hold(key, claims, !isAsBefore);
    this.#writing.delete(key);
  }

  /** Takes in a parent's children before any pass, so that the order of passes does not decide who was first. */
  seed(parent: KubeObject, controlled: KubeObject[], view: ClusterView): void {
    if (!this.#writing.has(keyOfObject(parent))) this.settle(parent, controlled, view);
  }

  forget(key: string): void {
    this.#hold(key, [], true);
    this.#rivals.clear(key);
    this.#blocked.delete(key);
    this.#writing.delete(key);
  }

  #conflictOf(key: string, claims: Claim[], live: Claim[]): Conflict | undefined {
    let found: Conflict | undefined;
    for (const claim of claims) {
      for (const [rival, other] of this.#competitors(key, claim)) {
        this.#rivals.add(key, claim.host);
        const writing = this.#writing.get(rival);
        if (writing && !writing.before.includes(other)) writing.hasBlockedRival = true;
        const isNewcomer = !live.some((own) => compete(own, other));
        // The first conflict is told, unless a later one stops the write.
        if (found && (found.isNewcomer || !isNewcomer)) continue;
        const wait = { claim, rival, asked: claims };
        if (isNewcomer && this.#isSwap(key, wait)) continue;
        if (isNewcomer) this.#blocked.set(key, wait);
        found = { isNewcomer, problem: conflictProblem(claim, other, describe(rival, key), isNewcomer) };
      }
    }
    return found;
  }

  /**
   * Whether the rival has the host only because it waits, itself or through others, for one that this parent gives up.
   * Parents that swap hosts would wait for each other for ever, so the last one to ask goes first.
   */
  #isSwap(key: string, own: Wait): boolean {
    const seen = new Set<string>();
    for (let { rival, claim } = own; !seen.has(rival);) {
      const next = rival === key ? own : this.#blocked.get(rival);
      if (!next || next.asked.some((it) => compete(it, claim))) return false;
      if (next === own) return true;
      seen.add(rival);
      ({ rival, claim } = next);
    }
    return false;
  }

  /** In the order of their keys, so that a message is the same after a restart. */
  #competitors(key: string, claim: Claim): [string, Claim][] {
    const found = [...this.#holders.readersOf(claim.host)].flatMap((rival): [string, Claim][] => {
      const other =
        rival === key ? undefined : this.#held.get(rival)?.find((candidate) => compete(claim, candidate));
      return other ? [[rival, other]] : [];
    });
    return found.sort(([one], [other]) => (one < other ? -1 : 1));
  }

  #hold(key: string, claims: Claim[], wakes: boolean): void {
    const before = this.#held.get(key) ?? [];
    if (isDeepStrictEqual(before, claims)) return;
    const hostsBefore = this.#holders.clear(key);
    for (const { host } of claims) this.#holders.add(key, host);
    if (claims.length > 0) this.#held.set(key, claims);
    else this.#held.delete(key);
    if (!wakes) return;
    const waiting = [...hostsBefore].flatMap((host) => [...this.#rivals.readersOf(host)]);
    const crowded = claims.flatMap((claim) => this.#competitors(key, claim).map(([rival]) => rival));
    for (const other of new Set([...waiting, ...crowded])) if (other !== key) this.#wake(other);
  }
}

/** Two Ingresses of one ArgoCD are both written, as argocd-operator would write them. */
function conflictWithin(claims: Claim[], siblings: Claim[]): Conflict | undefined {
  const claim = claims.find((own) => siblings.some((other) => compete(own, other)));
  return (
    claim && {
      isNewcomer: false,
      problem: conflictProblem(claim, claim, 'another endpoint of this ArgoCD', false),
    }
  );
}

/** One tenant is not told the names in another's namespace. */
function describe(rival: string, key: string): string {
  const [{ kind }, name, namespace] = parseParentKey(rival);
  return namespace === parseParentKey(key)[2] ? `${kind} ${name}` : `an ${kind} in another namespace`;
}
