import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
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
  for (const path of (await Promise.all([...new Set(paths)].map(filesAt))).flat()) {
    const file = path === '-' ? 'standard input' : path;
    const chunks: Buffer[] = [];
    for await (const chunk of (path === '-'
      ? process.stdin
      : createReadStream(path)) as AsyncIterable<Buffer>) {
      bytesLeft -= chunk.length;
      if (bytesLeft < 0) throw new Error(`${file}: the input is over the limit of ${MAX_INPUT_MIB} MiB`);
      chunks.push(chunk);
    }
    sources.push({ file, text: decode(file, Buffer.concat(chunks)) });
  }
  return sources;
}

async function filesAt(path: string): Promise<string[]> {
  try {
    if (path === '-' || !(await stat(path)).isDirectory()) return [path];
  } catch (error) {
    throw new Error(`cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
  // Hidden entries are editors' and tools' own: `.git`, `.github`, lock files.
  const entries = (await readdir(path, { withFileTypes: true })).filter(
    (entry) => !entry.name.startsWith('.') && (entry.isDirectory() || /\.(ya?ml|json)$/i.test(entry.name)),
  );
  const names = entries.map((entry) => join(path, entry.name)).sort();
  return (await Promise.all(names.map(filesAt))).flat();
}

function decode(file: string, bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error(`${file}: the text is not UTF-8; save it as UTF-8`, { cause: error });
  }
}
