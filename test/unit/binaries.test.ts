import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findBinary, installBinary, PLATFORM } from '../support/binaries.ts';

const folder = mkdtempSync(join(tmpdir(), 'argocd-ingress-binaries-'));
const unpacked = join(folder, 'controller-tools/envtest');
mkdirSync(unpacked, { recursive: true });
for (const name of ['etcd', 'kube-apiserver', 'argocd']) writeFileSync(join(unpacked, name), name);
const archive = execFileSync('tar', ['-czf', '-', 'controller-tools'], { cwd: folder });

let requests;
let env;
const server = createServer((request, response) => requests.push(request.url) && response.end(archive));
const mirror = (sha512) => ({
  baseUrl: `http://127.0.0.1:${server.address().port}`,
  ...(sha512 && { sha512: { [PLATFORM]: sha512 } }),
});

beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
beforeEach(
  () => void ([requests, env] = [[], { PATH: '', XDG_CACHE_HOME: mkdtempSync(join(folder, 'cache-')) }]),
);
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

test('with no conda, the envtest archive is downloaded once, checked and cached', async () => {
  const source = mirror(createHash('sha512').update(archive).digest('hex'));
  for (const name of ['etcd', 'kube-apiserver'])
    expect(readFileSync(await installBinary(name, env, source), 'utf8')).toBe(name);
  expect(requests).toEqual([`/envtest-v1.34.1/envtest-v1.34.1-${PLATFORM}.tar.gz`]);
});

test('an archive without the pinned checksum is refused, and nothing is kept', async () => {
  await expect(installBinary('etcd', env, mirror())).rejects.toThrow('pinned checksum');
  expect(findBinary('etcd', env)).toBeUndefined();
});

test.each(['KUBEBUILDER_ASSETS', 'PATH'])('%s comes before any download', async (variable) => {
  expect(await installBinary('etcd', { ...env, [variable]: unpacked }, mirror())).toBe(
    join(unpacked, 'etcd'),
  );
  expect(requests).toEqual([]);
});

test('an argocd on PATH is passed over, since it can be any release', async () => {
  expect(await installBinary('argocd', { ...env, PATH: unpacked }, mirror())).toBeUndefined();
});
