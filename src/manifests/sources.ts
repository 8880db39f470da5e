import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isUtf8 } from 'node:buffer';
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { filesAt, isHidden } from './files.ts';
import { MAX_INPUT_MIB } from './limits.ts';

export interface Source {
  file: string;
  text: string;
}

/** The text behind each `-f`: a file, the YAML and JSON files anywhere below a folder, or `-`. */
export async function readSources(paths: string[]): Promise<Source[]> {
  const sources: Source[] = [];
  let bytesLeft = MAX_INPUT_MIB * 2 ** 20;
  for (const path of [...new Set(paths)].flatMap((given) => (given === '-' ? [given] : filesAt(given)))) {
    const file = path === '-' ? 'standard input' : path;
    const bytes = await readBytes(path, bytesLeft);
    if (!bytes) throw new Error(`${file}: the input is over the limit of ${MAX_INPUT_MIB} MiB`);
    bytesLeft -= bytes.length;
    // The web's standard decoder is kubectl's too: UTF-8, or UTF-16 after a byte order mark.
    const text = legacyHookDecode(bytes);
    // kubectl reads a folder's hidden files too, but most are tools' settings, such as `.gitlab-ci.yml`.
    if (isHidden(path) && !paths.includes(path) && !/\bapiVersion["']?\s*:/.test(text)) continue;
    if (text.includes('\uFFFD') && !isUtf8(bytes)) {
      throw new Error(`${file}: the text is not UTF-8; save it as UTF-8`);
    }
    sources.push({ file, text });
  }
  return sources;
}

/** `undefined` if there are more than `limit` bytes. */
async function readBytes(path: string, limit: number): Promise<Buffer | undefined> {
  const stats = path === '-' ? undefined : statSync(path);
  if (stats?.isFile()) return stats.size > limit ? undefined : readFileSync(path);

  // A pipe may never end.
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (stats ? createReadStream(path) : process.stdin) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
