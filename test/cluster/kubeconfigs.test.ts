// The ways that a kubeconfig can reach a cluster, through the built command.
import { afterAll, beforeEach, describe, expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { ref } from '../support/api.ts';
import { installBinary } from '../support/binaries.ts';
import { makeCertificates } from '../support/certificate-chain.ts';
import { BIN, cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { freePorts, runProcess } from '../support/processes.ts';
import { startTunnel } from '../support/tunnels.ts';
import { eventually } from '../support/wait.ts';

const pki = makeCertificates({
  root: undefined,
  intermediate: 'root',
  'api.test': 'intermediate',
  admin: 'root',
});
afterAll(pki.remove);
// Under the name api.test, the server shows a certificate from the intermediate.
const cluster = useCluster(
  [],
  [
    `--tls-sni-cert-key=${pki.chain('api.test')},${pki.key('api.test')}:api.test`,
    `--client-ca-file=${pki.cert('root')}`,
  ],
);
const FOUND = { code: 0, stdout: expect.stringContaining('No drift'), stderr: '' };
const refusal = (cause) => ({ code: 2, stdout: '', stderr: expect.stringMatching(cause) });
const settings = () => ref('ConfigMap', cluster.ns, 'settings');

beforeEach(() => cluster.api.create(settings()));

function diffUsing(kubeconfig, env, ...args) {
  return cli(['diff', '-f', '-', ...args], { input: JSON.stringify(settings()), kubeconfig, env });
}

const diffWith = (options, env) => diffUsing(cluster.plane.writeKubeconfig(options), env);

/** A working kubeconfig, after `edit` has changed it. */
function edited(edit) {
  const file = cluster.plane.writeKubeconfig();
  const config = JSON.parse(readFileSync(file, 'utf8'));
  edit(config);
  writeFileSync(file, JSON.stringify(config));
  return file;
}

function fileOf(name, content) {
  writeFileSync(cluster.plane.file(name), content, { mode: 0o700 });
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

describe('trust', () => {
  const trusting = (ca, env) =>
    diffWith({ cluster: { 'tls-server-name': 'api.test', 'certificate-authority': ca } }, env);
  const UNTRUSTED = refusal(/^error: cannot reach the API server: .*certificate/);

  test.each([
    ['root', FOUND],
    ['intermediate', FOUND],
    ['admin', UNTRUSTED],
  ])('a CA bundle with only the %s certificate', async (name, outcome) => {
    expect(await trusting(pki.cert(name))).toEqual(outcome);
  });

  test.each([
    ['SSL_CERT_FILE', pki.cert('root'), FOUND],
    ['SSL_CERT_DIR', pki.folder, FOUND],
    ['NODE_EXTRA_CA_CERTS', pki.cert('root'), FOUND],
    ['UNRELATED', pki.cert('root'), UNTRUSTED],
  ])("with no CA in the kubeconfig, the system's store and %s decide", async (variable, path, outcome) => {
    expect(await trusting(undefined, { [variable]: path })).toEqual(outcome);
  });

  test("a CA in the kubeconfig shuts out the system's", async () => {
    expect(await trusting(pki.cert('admin'), { SSL_CERT_FILE: pki.cert('root') })).toEqual(UNTRUSTED);
  });

  test('insecure-skip-tls-verify needs no CA', async () => {
    expect(
      await diffWith({ cluster: { 'certificate-authority': undefined, 'insecure-skip-tls-verify': true } }),
    ).toEqual(FOUND);
  });
});

describe('files', () => {
  const withBrokenEntries = () =>
    edited(({ clusters, contexts, users }) => {
      clusters.unshift({ name: 'serverless', cluster: {} }, { name: 'empty' });
      contexts.unshift(
        { name: 'lost', context: { cluster: '' } },
        { name: 'serverless', context: { cluster: 'serverless' } },
      );
      users.unshift({ name: 'gone', user: { 'client-key': '/no/such/file' } });
    });

  test('a broken entry matters only when it is chosen', async () => {
    const file = withBrokenEntries();
    expect(await diffUsing(file)).toEqual(FOUND);
    expect(await diffUsing(file, {}, '--context=lost')).toEqual(refusal(/no context "lost" with a cluster/));
    expect(await diffUsing(file, {}, '--context=serverless')).toEqual(
      refusal(/cluster "serverless" has no valid URL in server/),
    );
  });

  test('the operator starts beside a broken entry too, and beside a missing file', async () => {
    const KUBECONFIG = ['no-such-file', withBrokenEntries()].join(delimiter);
    const operator = await cluster.start({ env: { KUBECONFIG } });
    expect((await operator.probe('/readyz')).status).toBe(200);
  });

  test('of several files the first wins, and each has its own folder for relative paths', async () => {
    mkdirSync(cluster.plane.file('nested'));
    fileOf('nested/token', `${cluster.plane.token}\r\n`);
    const first = fileOf(
      'nested/config',
      '\ufeffusers:\r\n- name: local\r\n  user: { tokenFile: token }\r\n',
    );
    const second = cluster.plane.writeKubeconfig({
      user: { token: 'wrong' },
      cluster: { 'certificate-authority': 'apiserver.crt' },
    });
    expect(await diffUsing([first, second].join(delimiter))).toEqual(FOUND);
    expect(await diffUsing([second, first].join(delimiter))).toEqual(refusal(/Unauthorized/));
  });

  test("a context with no user still trusts the cluster's CA, and is anonymous", async () => {
    const { stdout, stderr } = await diffUsing(edited(({ contexts }) => delete contexts[0].context.user));
    expect(stdout + stderr).toContain('you lack the verb "get" on configmaps');
  });
});

test('kubectl proxy needs no credentials and no TLS setting', async () => {
  const proxy = cluster.plane.run(await installBinary('kubectl'), [
    'proxy',
    '--port=0',
    '--address=127.0.0.1',
  ]);
  const [address] = await eventually(() => [.../127\.0\.0\.1:\d+/.exec(proxy.output())]);
  const kubeconfig = edited(({ clusters, contexts }) => {
    clusters[0].cluster = { server: `http://${address}` };
    delete contexts[0].context.user;
  });
  expect(await diffUsing(kubeconfig).finally(() => proxy.stop())).toEqual(FOUND);
});

describe('HTTPS_PROXY', () => {
  // 0.0.0.0 leads to the test's own API server, but is not exempt as a loopback address is.
  test.each([
    ['is used, with its password', '0.0.0.0', '', true],
    ['is not used for a range in NO_PROXY', '0.0.0.0', 'example.com, 0.0.0.0/8', false],
    ['is not used for loopback', '127.0.0.1', '', false],
  ])('%s', async (_name, host, NO_PROXY, isUsed) => {
    const tunnel = await startTunnel('http', cluster.plane.port);
    const url = `${host}:${cluster.plane.port}`;
    const env = { HTTPS_PROXY: tunnel.url.replace('//', '//me:p%40ss@'), NO_PROXY };
    const result = diffWith({ cluster: { server: `https://${url}`, 'tls-server-name': 'kubernetes' } }, env);
    expect(await result.finally(tunnel.stop)).toEqual(FOUND);
    expect(tunnel.asked[0]).toEqual(isUsed ? { url, authorization: `Basic ${btoa('me:p@ss')}` } : undefined);
  });
});

test('as-groups are sent, and give their rights', async () => {
  const as = (groups) =>
    diffWith({
      user: {
        token: cluster.plane.token,
        as: 'visitor',
        'as-uid': '7',
        'as-user-extra': { 'example.com/scope': ['a', 'b'] },
        'as-groups': groups,
      },
    });
  expect(await as(['guests', 'system:masters'])).toEqual(FOUND);
  expect(await as(['guests'])).toMatchObject({ code: 2, stdout: expect.stringContaining('lack the verb') });
});

describe('a credential plugin', () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const printing = (status) =>
    `printf '%s' '${JSON.stringify({ apiVersion, kind: 'ExecCredential', status })}'`;
  const valid = () => printing({ token: cluster.plane.token });
  const record = () => cluster.plane.file(`${cluster.ns}.record`);

  /** Its path is relative to the kubeconfig, which is not in the working directory. */
  function plugin(script, more) {
    fileOf('plugin', `#!/bin/sh\n${script}\n`);
    const env = [{ name: 'RECORD', value: record() }];
    return {
      user: { exec: { apiVersion, command: './plugin', env, interactiveMode: 'IfAvailable', ...more } },
    };
  }
  const asking = (more) => plugin(`echo 'Code?' >&2; read code && [ "$code" = 42 ] && ${valid()}`, more);

  test('is found by a relative path, runs once, and is told about the cluster', async () => {
    const options = plugin(`echo "$KUBERNETES_EXEC_INFO" >>"$RECORD"; ${valid()}`, {
      provideClusterInfo: true,
    });
    expect(await diffWith(options)).toEqual(FOUND);
    const info = {
      server: `https://127.0.0.1:${cluster.plane.port}`,
      'certificate-authority-data': cluster.plane.ca.toString('base64'),
      config: null,
    };
    expect(JSON.parse(readFileSync(record(), 'utf8'))).toEqual({
      apiVersion,
      kind: 'ExecCredential',
      spec: { interactive: false, cluster: info },
    });
  });

  test('is run again when its token is refused', async () => {
    const script = `if [ -e "$RECORD" ]; then ${valid()}; else touch "$RECORD"; ${printing({ token: 'revoked' })}; fi`;
    expect(await diffWith(plugin(script))).toEqual(FOUND);
  });

  test('may give a certificate', async () => {
    await cluster.plane.makeAdmin('certified', '--user=admin');
    const [clientCertificateData, clientKeyData] = [pki.cert('admin'), pki.key('admin')].map((file) =>
      readFileSync(file, 'utf8'),
    );
    expect(await diffWith(plugin(printing({ clientCertificateData, clientKeyData })))).toEqual(FOUND);
  });

  test.each([
    ['asks a question', {}, /^Code\?\nerror: .*plugin ended with 1\n$/],
    ['needs a terminal', { interactiveMode: 'Always' }, /^error: .*standard input is not a terminal\n$/],
    ['is missing', { command: 'no-such-plugin', installHint: 'Install\nit.' }, /ENOENT\. Install it\.\n$/],
  ])('that %s fails at once, where there is no terminal', async (_name, more, cause) => {
    expect(await diffWith(asking(more))).toEqual(refusal(cause));
  });

  // util-linux's `script` runs a command on a terminal of its own.
  const hasScript = spawnSync('script', ['--version']).status === 0;
  (hasScript ? test : test.skip)('asks its question on a terminal, and gets the answer', async () => {
    const command = `'${process.execPath}' '${BIN}' diff -f '${fileOf('settings.json', JSON.stringify(settings()))}'`;
    const env = { PATH: process.env.PATH, KUBECONFIG: cluster.plane.writeKubeconfig(asking()) };
    const result = await runProcess('script', ['-qec', command, '/dev/null'], { input: '42\n', env });
    expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/Code\?.*No drift/s) });
  });
});
