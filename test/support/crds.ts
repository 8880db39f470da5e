import { loadAll } from 'js-yaml';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ref } from './api.ts';
import { eventually } from './wait.ts';

/** A folder with other projects' real CRDs in `crds/` and rendered charts in `cases/`. It is optional. */
export const REFERENCE_DATA = process.env.REFERENCE_DATA;

export const SMALL_ARGOCD_CRD = 'crds/argocds.argoproj.io.yaml';
export const EXPOSURE_CRD = 'crds/argocdexposures.argocd-ingress.dev.yaml';

/** Rows of `[label, source]`: the project's own CRDs, then each named real one if the reference data is there. */
export function withReal(own, ...real) {
  const others = REFERENCE_DATA ? real.map((name) => [name, join(REFERENCE_DATA, 'crds', name)]) : [];
  return [["the project's own CRD", own], ...others];
}

/** Every object in a YAML file, or in a folder of them. */
export function readObjects(path) {
  if (statSync(path).isDirectory()) return readdirSync(path).flatMap((name) => readObjects(join(path, name)));
  return loadAll(readFileSync(path, 'utf8')).filter(Boolean);
}

/** Creates or replaces CRDs, given as objects or as paths, and waits until they are served. */
export async function installCrds(api, ...sources) {
  for (const crd of sources.flatMap((source) =>
    typeof source === 'string' ? readObjects(source) : source,
  )) {
    // No conversion webhook runs here.
    const spec = { ...crd.spec, conversion: undefined };
    await eventually(async () => {
      const existing = await api.get(crd);
      if (existing) await api.send('PUT', await api.path(crd), { ...existing, spec });
      else await api.create({ ...crd, spec });
    }, 5000);
    const version = spec.versions.find(({ storage }) => storage).name;
    await eventually(
      () => api.list(ref(spec.names.kind, undefined, undefined, `${spec.group}/${version}`)),
      60_000,
    );
  }
}
