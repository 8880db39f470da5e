import { createReadStream, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../object/text.ts';

const MAX_INPUT_MIB = 64;

export interface Source {
  file: string;
  text: string;
}

/** The text behind each `-f`: a file, the YAML and JSON files anywhere below a folder, or `-`. */
export async function readSources(paths: string[]): Promise<Source[]> {
  const sources: Source[] = [];
  let bytesLeft = MAX_INPUT_MIB * 2 ** 20;
  for (const path of [...new Set(paths)].flatMap(filesAt)) {
    const file = path === '-' ? 'standard input' : path;
    const chunks: Buffer[] = [];
    for await (const chunk of path === '-' ? (process.stdin as AsyncIterable<Buffer>) : chunksOf(path)) {
      bytesLeft -= chunk.length;
      if (bytesLeft < 0) throw new Error(`${file}: the input is over the limit of ${MAX_INPUT_MIB} MiB`);
      chunks.push(chunk);
    }
    sources.push({ file, text: decode(file, Buffer.concat(chunks)) });
  }
  return sources;
}

/** A stream is slow to set up, so it is kept for what may never end, such as a pipe. */
function chunksOf(path: string): Iterable<Buffer> | AsyncIterable<Buffer> {
  const stats = statSync(path);
  return stats.isFile() && stats.size <= MAX_INPUT_MIB * 2 ** 20
    ? [readFileSync(path)]
    : createReadStream(path);
}

function filesAt(path: string): string[] {
  try {
    if (path === '-' || !statSync(path).isDirectory()) return [path];
  } catch (error) {
    throw new Error(`cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
  // Hidden entries are editors' and tools' own: `.git`, `.github`, lock files.
  const entries = readdirSync(path, { withFileTypes: true }).filter(
    (entry) => !entry.name.startsWith('.') && (entry.isDirectory() || /\.(ya?ml|json)$/i.test(entry.name)),
  );
  return entries
    .map((entry) => join(path, entry.name))
    .sort()
    .flatMap(filesAt);
}

function decode(file: string, bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error(`${file}: the text is not UTF-8; save it as UTF-8`, { cause: error });
  }
}
