import { afterAll, expect, test } from '@jest/globals';
import { dump } from 'js-yaml';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveLogin } from '../../src/explain/argocd/login.ts';

const root = mkdtempSync(join(tmpdir(), 'explain-login-'));
afterAll(() => rmSync(root, { recursive: true }));

const CONFIG = dump({
  'current-context': 'prod',
  contexts: [
    { name: 'prod', server: 'cd.example.test', user: 'prod' },
    { name: 'lab', server: 'lab.example.test:8080', user: 'lab' },
    { name: 'core', server: 'kubernetes', user: 'core' },
    { name: 'forwarded', server: 'port-forward', user: 'prod' },
  ],
  servers: [
    { server: 'cd.example.test', insecure: true, 'grpc-web-root-path': '/cd/' },
    { server: 'lab.example.test:8080', 'plain-text': true },
    { server: 'kubernetes', core: true },
    { server: 'port-forward', insecure: true },
  ],
  users: [
    { name: 'prod', 'auth-token': 'prod-token' },
    { name: 'lab', 'auth-token': 'lab-token' },
  ],
});

function homeWith(text, folder = '.config/argocd') {
  const home = mkdtempSync(join(root, 'home-'));
  mkdirSync(join(home, folder), { recursive: true });
  writeFileSync(join(home, folder, 'config'), text);
  return home;
}

const HOME = homeWith(CONFIG);
const PROD = { url: 'https://cd.example.test/cd', token: 'prod-token', tls: { rejectUnauthorized: false } };
const LAB = { url: 'http://lab.example.test:8080', token: 'lab-token' };
const OTHER = { url: 'https://other.example.test', token: undefined, tls: { rejectUnauthorized: true } };

test.each([
  ['the current context', {}, {}, PROD],
  ['a named context', { argocdContext: 'lab' }, {}, LAB],
  ['the context of a named server', {}, { ARGOCD_SERVER: 'lab.example.test:8080' }, LAB],
  ['the same server with its port', { server: 'cd.example.test:443' }, {}, PROD],
  ['no saved token or `insecure` for another server', { server: 'other.example.test' }, {}, OTHER],
  ['none from a named context either', { server: 'other.example.test', argocdContext: 'prod' }, {}, OTHER],
  ['no token saved for TLS to --plaintext', { plaintext: true }, {}, { token: undefined }],
  ['nor to an http URL', { server: 'http://cd.example.test' }, {}, { token: undefined }],
  ['a named server in place of --core', { server: 'cd.example.test' }, { ARGOCD_OPTS: '--core' }, PROD],
  ['the environment over the file', {}, { ARGOCD_AUTH_TOKEN: 'env\n' }, { token: 'env' }],
  ['a flag over the environment', { authToken: 'flag' }, { ARGOCD_AUTH_TOKEN: 'env' }, { token: 'flag' }],
  ['an empty variable as unset', {}, { ARGOCD_SERVER: '', ARGOCD_AUTH_TOKEN: '' }, PROD],
  ['a URL', { server: 'http://other.example.test/argo/' }, {}, { url: 'http://other.example.test/argo' }],
  [
    'ARGOCD_OPTS',
    {},
    {
      ARGOCD_OPTS: `--grpc-web --server=other.example.test --loglevel warn --plaintext --header 'X-A: 1, 2,X-B: 3'`,
    },
    { url: 'http://other.example.test', headers: { 'x-a': '1, 2', 'x-b': '3' } },
  ],
  ['the legacy folder', {}, { HOME: homeWith(CONFIG, '.argocd') }, PROD],
  ['XDG_CONFIG_HOME', {}, { HOME: root, XDG_CONFIG_HOME: homeWith(CONFIG, 'argocd') }, PROD],
  ['ARGOCD_CONFIG_DIR', {}, { HOME: root, ARGOCD_CONFIG_DIR: homeWith(CONFIG, '.') }, PROD],
  ['a file with a BOM and CRLF', {}, { HOME: homeWith(`\ufeff${CONFIG.replaceAll('\n', '\r\n')}`) }, PROD],
])('a login takes %s', (_, flags, env, expected) => {
  expect(resolveLogin(flags, { HOME, ...env })).toMatchObject(expected);
});

test.each([
  [{}, { HOME: root }, 'no Argo CD server is known'],
  [{ argocdContext: 'gone' }, {}, 'no context "gone"; it has prod, lab'],
  [{ argocdContext: 'core' }, {}, 'core mode'],
  [{ argocdContext: 'forwarded' }, {}, 'uses --port-forward'],
  [{}, { ARGOCD_OPTS: '--core' }, 'not supported'],
  [{}, { ARGOCD_OPTS: '--port-forward-namespace argocd' }, 'not supported'],
  [{ config: join(root, 'absent') }, {}, 'cannot read the Argo CD config file'],
  [{}, { HOME: homeWith('users:\n- auth-token: hush\n  : [') }, /^(?![^]*hush).*is not valid YAML$/],
  [{ server: 'https://me:hush@cd.example.test' }, {}, /^(?!.*hush).*no password/],
  [{ header: ['hush'] }, {}, /^(?!.*hush).*Name: value/],
  [{ authToken: 'hush\nhush' }, {}, /^(?!.*hush).*token holds/],
  [{ clientCrt: 'tls.crt' }, {}, 'go together'],
])('a login with %j is refused', (flags, env, message) => {
  expect(() => resolveLogin(flags, { HOME, ...env })).toThrow(message);
});
