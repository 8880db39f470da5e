import { parseJson } from '../object/json.ts';
import { valueAt } from '../object/path.ts';
import type { FieldSet, KubeObject, ManagedFieldsEntry } from '../object/types.ts';
import { canonical } from './values.ts';

interface Claim {
  entry: ManagedFieldsEntry;
  fields: FieldSet;
}

/** Who set one value of a live object. It walks `managedFields` in step with the object itself. */
export class Ownership {
  readonly #claims: Claim[];
  /** Managers own this value whole or not at all: it is an atomic list or map, or lies inside one. */
  readonly isAtomic: boolean;

  private constructor(claims: Claim[]) {
    this.#claims = claims;
    this.isAtomic = claims.length > 0 && claims.every(({ fields }) => isLeaf(fields));
  }

  static of(live: KubeObject): Ownership {
    const entries = live.metadata.managedFields ?? [];
    return new Ownership(
      entries.flatMap((entry) =>
        entry.fieldsV1 && !isLeaf(entry.fieldsV1) ? [{ entry, fields: entry.fieldsV1 }] : [],
      ),
    );
  }

  /** Everyone who set this value, a part of it, or an atomic value around it. */
  get owners(): ManagedFieldsEntry[] {
    return this.#claims.map(({ entry }) => entry);
  }

  field(name: string): Ownership {
    return this.isAtomic ? this : this.#descend(({ fields }) => fields[`f:${name}`]);
  }

  /** The fields that identify this list's items, if it is keyed, and the way to each item's owners. */
  list(): { keys: string[] | undefined; item: (value: unknown) => Ownership } {
    if (this.isAtomic) return { keys: undefined, item: () => this };
    const keys = new Set<string>();
    const byIdentity = new Map<Claim, Map<string, FieldSet | undefined>>();
    for (const claim of this.#claims) {
      const items = new Map<string, FieldSet | undefined>();
      // `k:{"name":"web"}` names an item of a keyed list, and `v:"x"` an item of a set.
      for (const step of Object.keys(claim.fields).filter((candidate) => /^[kv]:/.test(candidate))) {
        const identity = parseJson(step.slice(2));
        if (step.startsWith('k')) Object.keys(identity as object).forEach((key) => keys.add(key));
        items.set(canonical(identity), claim.fields[step]);
      }
      byIdentity.set(claim, items);
    }
    const item = (value: unknown): Ownership => {
      const identity = canonical(keys.size > 0 ? keyOf(value, [...keys]) : value);
      return this.#descend((claim) => byIdentity.get(claim)?.get(identity));
    };
    return { keys: keys.size > 0 ? [...keys] : undefined, item };
  }

  #descend(pick: (claim: Claim) => FieldSet | undefined): Ownership {
    return new Ownership(
      this.#claims.flatMap((claim) => {
        const fields = pick(claim);
        return fields ? [{ entry: claim.entry, fields }] : [];
      }),
    );
  }
}

export function keyOf(item: unknown, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(keys.map((key) => [key, valueAt(item, [key])]));
}

function isLeaf(fields: FieldSet): boolean {
  return Object.keys(fields).length === 0;
}
