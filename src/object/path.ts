/** The way to a value inside an object: field names and list positions. */
export type Path = readonly (string | number)[];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads own fields only, since a label may well be called `constructor`. */
export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string | number, unknown>)[step];
  }
  return value;
}

export function listAt(root: unknown, path: Path): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}

export function textAt(root: unknown, path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === 'string' ? value : undefined;
}

/** Makes the maps on the way. It cannot reach into a list. */
export function setAt(target: object, [step = '', ...rest]: Path, value: unknown): void {
  const fields = target as Record<string, unknown>;
  const below = valueAt(fields, [step]);
  if (rest.length === 0) fields[step] = value;
  else setAt(isRecord(below) ? below : (fields[step] = {}), rest, value);
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => path[index] === step);
}

/** As in `spec.rules[0].host` and `metadata.labels["app.kubernetes.io/name"]`. */
export function formatPath(path: Path): string {
  return path.map(formatStep).join('');
}

/** One step of `formatPath`, at position `index` of its path. */
export function formatStep(step: string | number, index: number): string {
  if (typeof step === 'number' || !/^[A-Za-z_]\w*$/.test(step)) return `[${JSON.stringify(step)}]`;
  return index === 0 ? step : `.${step}`;
}

/** The API server reads `null` as absent, and so must whatever predicts it. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(entries.map(([key, field]) => [key, withoutNulls(field)]));
}
