import { type Document, splitDocuments } from '../manifests/parse.ts';
import { readSources } from '../manifests/sources.ts';

/** The documents behind each `-f`. */
export async function readDocuments(paths: string[]): Promise<Document[]> {
  return (await readSources(paths)).flatMap(splitDocuments);
}
