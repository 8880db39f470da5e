import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../object/text.ts';

/** The file at `path`, or the YAML and JSON files anywhere below it. */
export function filesAt(path: string, visited = new Set<string>()): string[] {
  if (!statOf(path).isDirectory()) {
    refuseUnbuilt(path);
    return [path];
  }
  // A link may lead to a folder that was read already, or to one of its own parents.
  const folder = realpathSync(path);
  if (visited.has(folder)) return [];
  visited.add(folder);

  const entries = readdirSync(path)
    .sort()
    .map((name) => join(path, name));
  entries.forEach(refuseUnbuilt);
  return entries.filter(mayHoldManifests).flatMap((entry) => filesAt(entry, visited));
}

export function isHidden(path: string): boolean {
  return basename(path).startsWith('.');
}

/** Hidden folders and hidden broken links belong to tools: `.git`, or an editor's lock file. */
function mayHoldManifests(path: string): boolean {
  const hasExtension = /\.(ya?ml|json)$/i.test(path);
  const stats = statSync(path, { throwIfNoEntry: false });
  return isHidden(path)
    ? hasExtension && stats?.isFile() === true
    : hasExtension || stats?.isDirectory() === true;
}

/** The files of a Kustomize folder or a chart are not what gets applied, even where they look like manifests. */
function refuseUnbuilt(file: string): void {
  const folder = dirname(file);
  if (/^(kustomization\.ya?ml|Kustomization)$/.test(basename(file))) {
    throw new Error(`${folder} is a Kustomize folder; use -k ${folder}`);
  }
  if (basename(file) === 'Chart.yaml') {
    throw new Error(
      `${folder} is a Helm chart; pipe the output of "helm template RELEASE ${folder}" to -f -`,
    );
  }
}

function statOf(path: string): Stats {
  // A URL may hold a token, so it is not repeated.
  if (/^https?:\/\//.test(path)) throw new Error('-f takes no URL; download the file, or pipe it to -f -');
  try {
    return statSync(path);
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Error(`cannot read ${path}: ${isMissing ? 'no such file or folder' : messageOf(error)}`, {
      cause: error,
    });
  }
}
