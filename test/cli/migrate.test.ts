import { describe, expect, test } from '@jest/globals';
import { dump, loadAll } from 'js-yaml';
import { nginx, oldIngress, OPEN_LISTENERS, pathTo } from '../fixtures/ingresses.ts';
import { cmdParams, gateway, serverDeployment, serverService } from '../fixtures/objects.ts';
import { cli } from '../support/cli.ts';

const INSTALL = [
  serverService('argocd'),
  serverDeployment('argocd'),
  cmdParams('argocd', { 'server.insecure': 'true' }),
  gateway('infra', 'edge', OPEN_LISTENERS),
];
const asYaml = (objects) => objects.map((object) => dump(JSON.parse(JSON.stringify(object)))).join('---\n');
const migrate = (objects, ...flags) =>
  cli(['migrate', '-f', '-', '--gateway', 'infra/edge', ...flags], { input: asYaml(objects) });

describe('migrate, with no cluster', () => {
  test.concurrent('prints exposures that render takes, under their notes', async () => {
    const { code, stdout } = await migrate([
      oldIngress({ annotations: nginx({ 'ssl-redirect': 'true' }) }),
      ...INSTALL,
    ]);
    expect(code).toBe(0);
    expect(stdout).toContain('#   nginx.ingress.kubernetes.io/ssl-redirect: as gateway.httpRedirect\n');
    const rendered = await cli(['render', '-f', '-'], { input: `${stdout}---\n${asYaml(INSTALL)}` });
    expect(rendered.stderr).toBe('');
    expect(loadAll(rendered.stdout).map(({ metadata }) => metadata.name)).toEqual([
      'argocd-server-gateway',
      'argocd-server-gateway-redirect',
    ]);
  });

  test.concurrent('fails closed, and prints no value of an annotation', async () => {
    const annotations = nginx({ 'configuration-snippet': 'proxy_set_header Token hunter2;' });
    const objects = [oldIngress({ annotations }), ...INSTALL];
    const refused = await migrate(objects);
    expect(refused).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('--drop configuration-snippet'),
    });
    expect(refused.stderr).not.toContain('Left to you');
    const dropped = await migrate(objects, '--drop', 'configuration-snippet');
    expect(dropped.code).toBe(0);
    expect(JSON.stringify([refused, dropped])).not.toContain('hunter2');
  });

  test.concurrent('asks for all that it cannot see at once, and takes the answers', async () => {
    const asked = await migrate([oldIngress()]);
    expect(asked).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/--server-mode[^]*--listener/),
    });
    const { stdout } = await migrate([oldIngress()], '--server-mode=insecure', '--listener=https');
    expect(loadAll(stdout)).toMatchObject([{ spec: { service: { name: 'argocd-server', tls: false } } }]);
  });

  test.concurrent('takes one Ingress of several by name', async () => {
    const objects = [oldIngress(), oldIngress({ name: 'b', host: 'b.example.com' }), ...INSTALL];
    const { stdout } = await migrate(objects, '--ingress=b');
    expect(loadAll(stdout)).toMatchObject([{ metadata: { name: 'b-gateway', namespace: 'argocd' } }]);
  });

  const misspelled = oldIngress({ paths: [{ ...pathTo(undefined), pth: '/api/webhook' }] });
  test.concurrent.each([
    ['no Ingress', INSTALL, [], 'the input holds no Ingress'],
    [
      'an Ingress of something else',
      [oldIngress({ paths: [pathTo('/', { service: 'shop' })] })],
      [],
      "known to be Argo CD's",
    ],
    [
      'a misspelled field',
      [misspelled],
      [],
      'Ingress argocd-server: spec.rules[0].http.paths[0].pth: no such field',
    ],
    ['an unquoted annotation', [oldIngress({ annotations: { a: true } })], [], 'put it in quotes'],
    [
      'an old API',
      [{ ...oldIngress(), apiVersion: 'extensions/v1beta1' }],
      [],
      'only networking.k8s.io/v1 is read',
    ],
    [
      'a kind in lower case',
      [oldIngress(), { ...oldIngress({ name: 'b' }), kind: 'ingress' }],
      [],
      'is spelled Ingress',
    ],
    ['a name with a space', [oldIngress({ name: 'a b' })], [], 'metadata.name'],
    ['two namespaces', [oldIngress(), oldIngress({ namespace: 'b' })], [], 'choose one with -n'],
    ['an absent Ingress', [oldIngress()], ['--ingress=b'], 'there is no Ingress "b", only argocd-server'],
    ['a bad filter', [oldIngress()], ['--filter=office'], 'must be ANNOTATION=Kind.group/name'],
    ['a bad Gateway', [oldIngress()], ['--gateway=a/b/c'], 'must be NAMESPACE/NAME'],
  ])('%s is an error', async (_name, objects, flags, message) => {
    expect(await migrate(objects, ...flags)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
