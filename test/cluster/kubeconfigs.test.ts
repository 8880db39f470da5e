// The ways that a kubeconfig can reach a cluster, through the built command, whose libraries load on first use.
import { beforeEach, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { ref } from '../support/api.ts';
import { cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { freePorts } from '../support/processes.ts';
import { startTunnel } from '../support/tunnels.ts';

const cluster = useCluster();
const FOUND = { code: 0, stdout: expect.stringContaining('No drift'), stderr: '' };
const refusal = (cause) => ({ code: 2, stdout: '', stderr: expect.stringMatching(cause) });
const settings = () => ref('ConfigMap', cluster.ns, 'settings');

beforeEach(() => cluster.api.create(settings()));

function diffWith(options) {
  const kubeconfig = cluster.plane.writeKubeconfig(options);
  return cli(['diff', '-f', '-'], { input: JSON.stringify(settings()), kubeconfig });
}

function fileOf(name, content) {
  writeFileSync(cluster.plane.file(name), content);
  return cluster.plane.file(name);
}

test.each(['http', 'socks5'])(
  "through a proxy-url of %s, the server's own name is verified",
  async (protocol) => {
    const tunnel = await startTunnel(protocol, cluster.plane.port);
    const [closed] = await freePorts(1);
    const through = (host, more) =>
      diffWith({ cluster: { server: `https://${host}:${closed}`, 'proxy-url': tunnel.url, ...more } });
    try {
      expect(await through('127.0.0.1')).toEqual(FOUND);
      expect(await through('127.0.0.2')).toEqual(refusal(/IP: 127.0.0.2 is not in the cert/));
      expect(await through('127.0.0.2', { 'tls-server-name': 'kubernetes' })).toEqual(FOUND);
    } finally {
      tunnel.stop();
    }
  },
);

test.each([
  [2, FOUND],
  [Infinity, refusal(/^error: cannot reach the API server/)],
])('a proxy that hangs up %d times is tried again, but not for ever', async (drops, outcome) => {
  const tunnel = await startTunnel('http', cluster.plane.port, drops);
  expect(await diffWith({ cluster: { 'proxy-url': tunnel.url } }).finally(tunnel.stop)).toEqual(outcome);
});

test('tls-server-name decides which certificate is trusted', async () => {
  const named = (name) => diffWith({ cluster: { 'tls-server-name': name } });
  expect(await named('kubernetes')).toEqual(FOUND);
  expect(await named('other')).toEqual(refusal(/Host: other. is not in the cert/));
});

test('a credential plugin is run, and its output is never quoted', async () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const printing = (text) =>
    diffWith({ user: { exec: { apiVersion, command: 'cat', args: [fileOf('credential', text)] } } });
  const credential = { apiVersion, kind: 'ExecCredential', status: { token: cluster.plane.token } };
  expect(await printing(JSON.stringify(credential))).toEqual(FOUND);
  expect(await printing('hunter2')).toEqual(refusal(/^error: cannot authenticate.*gave no valid JSON\n$/));
});

test.each(['gcp', 'azure'])('the %s provider, with a command for its token', async (name) => {
  const answer = { credential: { token: cluster.plane.token, expiry: '2100-01-01T00:00:00Z' } };
  const config = {
    'cmd-path': 'cat',
    'cmd-args': fileOf('answer', JSON.stringify(answer)),
    'token-key': '{.credential.token}',
    'expiry-key': '{.credential.expiry}',
  };
  expect(await diffWith({ user: { 'auth-provider': { name, config } } })).toEqual(FOUND);
});

test('the oidc provider sends a valid token, and leaves an expired one for kubectl to renew', async () => {
  const [closed] = await freePorts(1);
  const holding = (token) => {
    const config = {
      'id-token': token,
      'client-id': 'cli',
      'refresh-token': 'once',
      'idp-issuer-url': `https://127.0.0.1:${closed}`,
    };
    return diffWith({ user: { 'auth-provider': { name: 'oidc', config } } });
  };
  // A ServiceAccount's token is a JWT too.
  const valid = await cluster.plane.tokenFor(cluster.ns, 'reader');
  await cluster.plane.makeAdmin('reader', `--serviceaccount=${cluster.ns}:reader`);
  expect(await holding(valid)).toEqual(FOUND);
  const expired = [{}, { exp: 1 }, {}].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'));
  expect(await holding(expired.join('.'))).toEqual(
    refusal(/id-token has expired; any kubectl command renews it/),
  );
});
