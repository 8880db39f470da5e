// Fields that the server does not know, and the real field that each was most likely meant to be.
import { distance as editDistance } from 'fastest-levenshtein';
import type { Schema } from '../drift/schema.ts';
import { isRecord, type Path } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

export interface UnknownField {
  /** In the manifest. */
  path: Path;
  value: unknown;
  nearest: Path | undefined;
}

/** A map that the schema allows at `path`, whether or not the manifest has it. */
interface Level {
  path: Path;
  schema: Schema;
}

const METADATA_FIELDS = [
  ...['name', 'generateName', 'namespace', 'labels', 'annotations', 'finalizers', 'ownerReferences'],
  ...['uid', 'resourceVersion', 'generation', 'selfLink', 'managedFields'],
  ...['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'],
];
/** How many levels too far out a field may have been indented. */
const SEARCH_DEPTH = 4;

/** A null is no setting, so an unknown field that holds one does not count. */
export function unknownFields(manifest: KubeObject, schema: Schema | undefined): UnknownField[] {
  const found: UnknownField[] = [];
  const visit = (value: unknown, here: Schema | undefined, path: Path, above: Level[]): void => {
    if (!here) return;
    if (Array.isArray(value)) {
      value.forEach((item, index) => visit(item, here.items, [...path, index], above));
    }
    if (!isRecord(value)) return;
    const levels = [{ path, schema: here }, ...above];
    for (const [name, part] of Object.entries(value)) {
      if (part === null || part === undefined) continue;
      if (here.discards(name)) {
        found.push({ path: [...path, name], value: part, nearest: nearest(name, levels) });
      } else if (typeof part === 'object') visit(part, here.field(name), [...path, name], levels);
    }
  };
  visit({ ...manifest, metadata: undefined, status: undefined }, schema, [], []);

  for (const [name, value] of Object.entries(manifest.metadata) as [string, unknown][]) {
    if (value === null || METADATA_FIELDS.includes(name)) continue;
    const similar = mostSimilar(name, METADATA_FIELDS);
    const elsewhere = schema && nearest(name, [{ path: [], schema }]);
    found.push({ path: ['metadata', name], value, nearest: similar ? ['metadata', similar] : elsewhere });
  }
  return found;
}

/** A similar name at the same level, or else the same name at the closest other level. `levels` runs outwards. */
function nearest(name: string, levels: Level[]): Path | undefined {
  const [here] = levels;
  const similar = here && mostSimilar(name, here.schema.fields);
  if (here && similar) return [...here.path, similar];

  let inner = levels.slice(0, 1);
  let around: Level[] = [];
  for (let distance = 1; distance <= Math.max(SEARCH_DEPTH, levels.length); distance++) {
    const outer = levels.slice(distance, distance + 1);
    inner = distance <= SEARCH_DEPTH ? inner.flatMap(levelsBelow) : [];
    const match = [...outer, ...inner, ...around].find(({ schema }) => schema.fields.includes(name));
    if (match) return [...match.path, name];
    around = outer.flatMap(levelsBelow);
  }
  return undefined;
}

function levelsBelow({ path, schema }: Level): Level[] {
  return schema.fields.flatMap((name) => {
    const field = schema.field(name);
    if (!field || (path.length === 0 && name === 'status')) return [];
    return field.items
      ? { path: [...path, name, 0], schema: field.items }
      : { path: [...path, name], schema: field };
  });
}

function mostSimilar(name: string, candidates: string[]): string | undefined {
  const limit = name.length < 5 ? 1 : name.length < 12 ? 2 : 3;
  const scored = candidates
    .filter((candidate) => Math.abs(candidate.length - name.length) <= limit)
    .map((candidate) => ({ candidate, distance: editDistance(name.toLowerCase(), candidate.toLowerCase()) }));
  return scored.filter(({ distance }) => distance <= limit).sort((a, b) => a.distance - b.distance)[0]
    ?.candidate;
}
