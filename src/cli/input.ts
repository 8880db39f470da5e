import { type Document, splitDocuments } from '../manifests/documents.ts';
import { buildKustomization } from '../manifests/kustomize.ts';
import { type Manifest, parseManifests } from '../manifests/parse.ts';
import { readSources } from '../manifests/sources.ts';
import type { InputFlags } from './shared-options.ts';

export interface Input {
  documents: Document[];
  manifests: Manifest[];
}

/** What `-f` or `-k` names. `wanted` picks the kinds that a command has a use for. */
export async function readInput(flags: InputFlags, wanted?: (kind: string) => boolean): Promise<Input> {
  const documents =
    flags.kustomize === undefined
      ? await readDocuments(flags.filename ?? [])
      : splitDocuments(buildKustomization(flags.kustomize));
  return { documents, manifests: parseManifests(documents, wanted) };
}

/** The documents behind each `-f`. */
async function readDocuments(paths: string[]): Promise<Document[]> {
  if (paths.length === 0) throw new Error('name the manifests with -f, --filename or with -k, --kustomize');
  return (await readSources(paths)).flatMap(splitDocuments);
}
