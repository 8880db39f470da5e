// Node's --enable-source-maps would parse every map at each start. These are read only when a stack is printed.
import { existsSync, readFileSync } from 'node:fs';
import { SourceMap, type SourceMapPayload } from 'node:module';

const BUNDLED_FRAME = /^( +at )(?:async )?(?:.*? \()?(.+\.cjs):(\d+):(\d+)\)?$/gm;
/** The errors that the engine throws at a mistake in a program. Expected failures are plain `Error`s or our own. */
const BUGS = [TypeError, RangeError, ReferenceError, SyntaxError];

export function isUnexpected(error: unknown): error is Error {
  return BUGS.some((kind) => error instanceof kind);
}

/** The frames of an error's stack, each as a place in src/ or in a library. */
export function framesOf(error: Error): string[] {
  const maps = new Map<string, SourceMap | undefined>();
  const stack = (error.stack ?? '').replace(BUNDLED_FRAME, (frame, ...parts: string[]) => {
    const [at = '', bundle = '', line, column] = parts;
    if (!maps.has(bundle)) maps.set(bundle, readMap(`${bundle}.map`));
    const origin = maps.get(bundle)?.findOrigin(Number(line), Number(column));
    if (!origin || !('fileName' in origin)) return frame;
    return `${at}${origin.fileName.replace(/^(\.\.\/)+/, '')}:${origin.lineNumber}:${origin.columnNumber}`;
  });
  return stack.match(/^ +at .*/gm) ?? [];
}

function readMap(file: string): SourceMap | undefined {
  if (!existsSync(file)) return undefined;
  return new SourceMap(JSON.parse(readFileSync(file, 'utf8')) as SourceMapPayload);
}
