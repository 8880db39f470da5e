// The built command gives one answer, whether or not it can start from its bytecode.
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { BIN, cli } from '../support/cli.ts';
import { runProcess } from '../support/processes.ts';

const RENDER = ['render', '-f', 'config/samples/argocd.yaml'];
let folder;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'argocd-ingress-bundle-'));
  cpSync(dirname(BIN), folder, { recursive: true });
});
afterEach(() => rmSync(folder, { recursive: true }));

const renderCopy = (...nodeFlags) =>
  runProcess(process.execPath, [...nodeFlags, join(folder, basename(BIN)), ...RENDER]);

test('the Node that built it runs the bytecode', async () => {
  // V8 compares only the length of the source, so with this one, nothing but the bytecode can answer.
  for (const file of ['main.cjs', 'render.cjs'].map((name) => join(folder, name))) {
    writeFileSync(file, '@'.repeat(readFileSync(file, 'utf8').length));
  }
  expect(await renderCopy()).toEqual({ ...(await cli(RENDER)), code: 0 });
});

test('under other V8 flags, it runs the source', async () => {
  expect(await renderCopy('--no-opt')).toEqual({ ...(await cli(RENDER)), code: 0 });
});

test('another build of Node never reads the bytecode', async () => {
  const otherBuild = join(folder, 'other-build.cjs');
  writeFileSync(otherBuild, 'process.execPath = __filename;');
  for (const name of ['main', 'render']) rmSync(join(folder, `${name}.cjs.bytecode`));
  expect(await renderCopy('--require', otherBuild)).toEqual({ ...(await cli(RENDER)), code: 0 });
});
