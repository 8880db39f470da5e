// What every command shares: the build, and how a failure ends the process.
import { afterAll, expect, test } from '@jest/globals';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { BIN, cli } from '../support/cli.ts';
import { runProcess } from '../support/processes.ts';

const RENDER = ['render', '-f', 'config/samples/argocd.yaml'];
const folder = mkdtempSync(join(tmpdir(), 'argocd-ingress-program-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs the command after `code` has run in its process. */
function cliAfter(code, args) {
  const file = join(folder, 'preload.cjs');
  writeFileSync(file, code);
  return cli(args, { env: { NODE_OPTIONS: `--require=${file}` } });
}

test('an unexpected error shows a stack that points at the line in src/', async () => {
  const { code, stderr } = await cliAfter('process.stdout.write = () => null.boom;', RENDER);
  expect(code).toBe(2);
  expect(stderr).toMatch(/^error: .*boom/);
  const [, file, line] = /^ +at (src\/\S+\.ts):(\d+):\d+$/m.exec(stderr);
  expect(readFileSync(file, 'utf8').split('\n')[line - 1]).toContain('stdout.write');
});

test('an uncaught error exits with 2, since 1 means a finding', async () => {
  const result = await cliAfter("process.once('beforeExit', () => { throw new Error('late'); });", RENDER);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/^error: late\n +at /m) });
});

test("a user's mistake shows no stack", async () => {
  const result = await cli(['render', '-f', 'no-such-file']);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/^error: .*\n$/) });
});

(existsSync('/dev/full') ? test : test.skip)('a full disk exits with 2, and says so', async () => {
  const result = await runProcess('sh', ['-c', '"$@" >/dev/full', 'sh', process.execPath, BIN, ...RENDER]);
  expect(result).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: cannot write the output: ENOSPC: no space left/m),
  });
});

const sourcesOf = (bundle) => JSON.parse(readFileSync(join(dirname(BIN), `${bundle}.map`), 'utf8')).sources;

test("only `run` loads the operator's libraries", () => {
  const isHeavy = (source) =>
    /node_modules\/(winston|prom-client|@dot-i|@kubernetes\/client-node\/dist\/gen)\//.test(source);
  const entries = readdirSync(dirname(BIN)).filter((name) => name.endsWith('.cjs'));
  expect(entries.filter((name) => sourcesOf(name).some(isHeavy))).toEqual(['run.cjs']);
});

test('`diff` does not load the libraries that only a fix, a proxy or an auth-provider needs', () => {
  const isRare = (source) => /node_modules\/(yaml|socks|openid-client|jsonpath-plus)\//.test(source);
  expect(sourcesOf('diff.cjs').filter(isRare)).toEqual([]);
});
