// Who applies an object's manifests, and what they last applied.
import { Ownership } from '../drift/ownership.ts';
import type { TrailStep } from '../drift/places.ts';
import { isSame } from '../drift/values.ts';
import { DEPLOYMENT_TOOLS } from '../drift/writers.ts';
import { parseJson } from '../object/json.ts';
import { isRecord, valueAt } from '../object/path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object/types.ts';
import type { Evidence } from './finding.ts';
import { withStringDataFolded } from './secrets.ts';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Argo CD writes RBAC objects as the manager `argocd`, and not under its usual name. */
export const TOOL_MANAGERS = new Set([...DEPLOYMENT_TOOLS.flatMap(({ managers }) => managers), 'argocd']);
const KUBECTL_APPLY = /^kubectl(-client-side-apply|-create|-last-applied)?$/;

/** kubectl, and Argo CD's UI and CLI, write for a person. */
export function isInteractive({ manager = '' }: ManagedFieldsEntry): boolean {
  return manager.startsWith('kubectl') || manager === 'argocd-server';
}

/** Each answer is worked out when first needed, since most objects need none. */
export class History {
  readonly #manifest: KubeObject;
  readonly #live: KubeObject;
  readonly #known: Pick<Evidence, 'isApplied' | 'lastApplied'>;
  #appliers: ManagedFieldsEntry[] | undefined;
  #lastApplied: { object: unknown } | undefined;

  constructor(
    manifest: KubeObject,
    live: KubeObject,
    known: Pick<Evidence, 'isApplied' | 'lastApplied'> = {},
  ) {
    this.#manifest = manifest;
    this.#live = live;
    this.#known = known;
  }

  get appliers(): ManagedFieldsEntry[] {
    return (this.#appliers ??= appliersOf(this.#manifest, this.#live));
  }

  get isServerSide(): boolean {
    return this.appliers.some(({ operation }) => operation === 'Apply');
  }

  /** Whether the last apply was this manager's, as far as the object shows. */
  isLastApplier(entry: ManagedFieldsEntry): boolean {
    if (this.isServerSide) return entry.operation === 'Apply';
    const { owners } = Ownership.of(this.#live).field('metadata').field('annotations').field(LAST_APPLIED);
    return owners.length === 0 || owners.includes(entry);
  }

  /** Whether the last manifest that was applied had `expected` at this place. Nothing, if there is no record. */
  wasApplied(trail: TrailStep[], expected: unknown): boolean | undefined {
    const { object } = (this.#lastApplied ??= { object: this.#readLastApplied() });
    return object === undefined ? this.#known.isApplied : isSame(trail.reduce(stepInto, object), expected);
  }

  #readLastApplied(): unknown {
    const text = this.#live.metadata.annotations?.[LAST_APPLIED];
    // A server-side apply leaves the annotation as it was.
    if (!text || this.isServerSide) {
      return this.#known.lastApplied && withStringDataFolded(this.#known.lastApplied);
    }
    try {
      return withStringDataFolded(parseJson(text) as KubeObject);
    } catch {
      return undefined;
    }
  }
}

function stepInto(value: unknown, { live, key }: TrailStep): unknown {
  if (!key || !Array.isArray(value)) return valueAt(value, [live]);
  // A manifest may leave a part of the key, such as a port's protocol, to its default.
  return value.find((item) =>
    Object.entries(key).every(([field, part]) => (valueAt(item, [field]) ?? part) === part),
  );
}

/** The known deployment tools, or else kubectl; and whoever owns the most of what the manifest sets. */
function appliersOf(manifest: KubeObject, live: KubeObject): ManagedFieldsEntry[] {
  const entries = (live.metadata.managedFields ?? []).filter(({ subresource }) => !subresource);
  const tools = entries.filter(({ manager = '' }) => TOOL_MANAGERS.has(manager));
  const known = tools.length > 0 ? tools : entries.filter(({ manager = '' }) => KUBECTL_APPLY.test(manager));
  const others = entries.filter((entry) => !known.includes(entry) && !isInteractive(entry));
  if (others.length === 0) return known;

  const counts = new Map<ManagedFieldsEntry, number>();
  const count = (wanted: unknown, actual: unknown, ownership: Ownership): void => {
    if (isRecord(wanted)) {
      for (const [field, value] of Object.entries(wanted)) {
        count(value, valueAt(actual, [field]), ownership.field(field));
      }
    } else if (isSame(wanted, actual)) {
      for (const owner of ownership.owners) counts.set(owner, (counts.get(owner) ?? 0) + 1);
    }
  };
  count(manifest, live, Ownership.of(live));
  const toBeat = Math.max(0, ...known.map((entry) => counts.get(entry) ?? 0));
  const most = Math.max(toBeat + 1, ...counts.values());
  return [...known, ...others.filter((entry) => counts.get(entry) === most)];
}
