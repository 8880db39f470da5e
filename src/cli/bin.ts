#!/usr/bin/env node
// Starts the bundles from the bytecode that the build stored beside them, so that nothing need be compiled.
// `module.enableCompileCache` needs Node 22, and writes to a shared folder at run time.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** Filled in by the build. */
declare const BYTECODE: { bundles: string[]; runtime: string; wrapper: [before: string, after: string] };

// V8 refuses bytecode from another version or other flags, but may crash on that of another build of itself.
const fitsBytecode = BYTECODE.runtime === [process.version, statSync(process.execPath).size].join();

function load(id: string): unknown {
  if (!fitsBytecode || !BYTECODE.bundles.includes(id)) return module.require(id);
  const filename = join(__dirname, id);
  const script = new Script(BYTECODE.wrapper.join(readFileSync(filename, 'utf8')), {
    filename,
    cachedData: readFileSync(`${filename}.bytecode`),
  });
  const bundle = { exports: {} };
  (script.runInThisContext() as (...scope: unknown[]) => void)(load, bundle);
  return bundle.exports;
}

load('./main.cjs');
