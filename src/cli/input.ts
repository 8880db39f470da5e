import { type Document, splitDocuments } from '../manifests/parse.ts';
import { readSources } from '../manifests/sources.ts';
import { skipOptimisingCompilers } from '../runtime/footprint.ts';

/** Below this many characters, a command ends before optimised code has paid for its compilation. */
const SHORT_INPUT = 256 * 1024;

/** The documents behind each `-f`, with V8 tuned for their amount. */
export async function readDocuments(paths: string[]): Promise<Document[]> {
  const sources = await readSources(paths);
  if (sources.reduce((sum, { text }) => sum + text.length, 0) < SHORT_INPUT) skipOptimisingCompilers();
  return sources.flatMap(splitDocuments);
}
