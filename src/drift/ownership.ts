import { isRecord } from '../object/path.ts';
import type { FieldSet, KubeObject, ManagedFieldsEntry } from '../object/types.ts';

interface Claim {
  entry: ManagedFieldsEntry;
  fields: FieldSet;
}

/** Who set one value of a live object. It walks `managedFields` in step with the object itself. */
export class Ownership {
  readonly #claims: Claim[];

  private constructor(claims: Claim[]) {
    this.#claims = claims;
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
    return this.#claims.map((claim) => claim.entry);
  }

  field(name: string): Ownership {
    return this.#descend((fields) => fields[`f:${name}`]);
  }

  item(value: unknown): Ownership {
    return this.#descend((fields) => {
      const step = Object.keys(fields).find((candidate) => identifies(candidate, value));
      return step === undefined ? undefined : fields[step];
    });
  }

  #descend(pick: (fields: FieldSet) => FieldSet | undefined): Ownership {
    // A leaf with something below it is an atomic value, unless another manager's entry lists its parts.
    const isAtomic = this.#claims.every((claim) => isLeaf(claim.fields));
    if (isAtomic) return this;
    return new Ownership(
      this.#claims.flatMap(({ entry, fields }) => {
        const below = pick(fields);
        return below ? [{ entry, fields: below }] : [];
      }),
    );
  }
}

function isLeaf(fields: FieldSet): boolean {
  return Object.keys(fields).length === 0;
}

/** `k:{"name":"web"}` names an item of a keyed list, and `v:"x"` an item of a set. */
function identifies(step: string, item: unknown): boolean {
  if (step.startsWith('v:')) return JSON.parse(step.slice(2)) === item;
  if (!step.startsWith('k:') || !isRecord(item)) return false;
  return Object.entries(JSON.parse(step.slice(2)) as object).every(([key, value]) => item[key] === value);
}
