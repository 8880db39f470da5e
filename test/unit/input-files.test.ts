import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { readInput } from '../../src/cli/input.ts';

let root;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'input-'))));
afterEach(() => rmSync(root, { recursive: true }));

const manifest = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`;

function write(files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

async function namesIn(folder) {
  const { manifests } = await readInput({ filename: [join(root, folder)] });
  return manifests.map(({ object }) => object.metadata.name);
}

test('linked folders are read, each of them once', async () => {
  write({ 'app/a.yaml': manifest('a'), 'shared/b.yaml': manifest('b') });
  for (const name of ['one', 'two']) symlinkSync('../shared', join(root, 'app', name));
  symlinkSync('.', join(root, 'app/loop'));
  expect(await namesIn('app')).toEqual(['a', 'b']);
});

test('a hidden manifest is read, and the files of tools are not', async () => {
  write({ '.a.yaml': manifest('a'), '.gitlab-ci.yml': 'stages: []', '.git/b.yaml': manifest('b') });
  symlinkSync('missing', join(root, '.#a.yaml'));
  expect(await namesIn('.')).toEqual(['a']);
});

test('UTF-16 is read in either byte order', async () => {
  const utf16 = (name) => Buffer.from(`\uFEFF${manifest(name)}`, 'utf16le');
  write({ 'a.yaml': utf16('é'), 'b.yaml': utf16('ü').swap16() });
  expect(await namesIn('.')).toEqual(['é', 'ü']);
});

test.each([
  ['base/kustomization.yaml', '', 'is a Kustomize folder; use -k'],
  ['Chart.yaml', '', 'helm template RELEASE'],
  ['a.yaml', Buffer.from(manifest('é'), 'latin1'), 'not UTF-8'],
])('a folder with %s is refused, with what to do', async (name, content, message) => {
  write({ [name]: content });
  await expect(namesIn('.')).rejects.toThrow(message);
});
