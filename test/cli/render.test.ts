import { afterAll, expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { argocd, exposure, serverIngress, serverService } from '../fixtures/objects.ts';
import { cli } from '../support/cli.ts';

const folder = mkdtempSync(join(tmpdir(), 'argocd-ingress-render-'));
afterAll(() => rmSync(folder, { recursive: true }));

const render = (input, ...args) => cli(['render', '-f', '-', ...args], { input });
const CLEAN = `apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: cd
spec:
  server:
    insecure: true
    ingress:
      enabled: true
      annotations:
        team: "no"
`;
const [OBJECT] = loadAll(CLEAN);

test('an ArgoCD becomes its Ingress, with no owner since it has no UID', async () => {
  expect(await render(CLEAN, '-n', 'team')).toEqual({
    code: 0,
    stderr: '',
    stdout: `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: cd-server
  namespace: team
  labels:
    app.kubernetes.io/name: cd-server
    app.kubernetes.io/part-of: argocd
    app.kubernetes.io/managed-by: cd
  annotations:
    team: "no"
spec:
  rules:
    - host: cd
      http:
        paths:
          - path: /
            pathType: ImplementationSpecific
            backend:
              service:
                name: cd-server
                port:
                  name: http
  tls:
    - hosts:
        - cd
      secretName: argocd-secret
`,
  });
});

test.each([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR alone', `# one\n---\n${CLEAN}`.replaceAll('\n', '\r')],
  ['a BOM', `\uFEFF${CLEAN}`],
  ['files with BOMs joined by cat', `\uFEFF# one\n\uFEFF---\n${CLEAN}`],
  ['comments and empty documents', `---\n# note\n---\n\n--- # here\n${CLEAN}...\n---\n`],
  ['a directive', `%YAML 1.1\n---\n${CLEAN}`],
  [
    'other kinds',
    `kind: Kustomization\n---\n${CLEAN}---\napiVersion: other.example/v1\nkind: ArgoCD\nmetadata: {name: x}\nspec: 1\n`,
  ],
  ['yes for true', CLEAN.replace('enabled: true', 'enabled: yes')],
  ['keys with no value', `${CLEAN}      tls:\n      path:\n    grpc:\n  applicationSet:\n`],
  ['a merge key', CLEAN.replace('enabled: true', '<<: {enabled: true}')],
  ['JSON with tabs', JSON.stringify(OBJECT, null, '\t')],
  ['a List', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [OBJECT] })],
])('%s gives the same output', async (_name, input) => {
  expect(await render(input)).toEqual(await render(CLEAN));
});

test('-f repeats, and takes folders', async () => {
  mkdirSync(join(folder, 'tree/deep'), { recursive: true });
  writeFileSync(join(folder, 'tree/deep/cd.YML'), CLEAN);
  writeFileSync(join(folder, 'tree/README.md'), 'not: [yaml');
  const input = JSON.stringify(
    exposure(undefined, { argocd: 'cd', gateway: { parentRefs: [{ name: 'edge' }] } }),
  );
  const { stdout } = await render(input, '-f', join(folder, 'tree'));
  expect(loadAll(stdout).map(({ kind }) => kind)).toEqual(['HTTPRoute', 'Ingress']);
});

test("a Service in the input gives a Route its port's name", async () => {
  const objects = [
    exposure(undefined, { service: { name: 'cd', port: 443, tls: true }, route: {} }),
    serverService(undefined, 'cd'),
  ];
  expect(loadAll((await render(JSON.stringify(objects))).stdout)).toMatchObject([
    { kind: 'Route', spec: { port: { targetPort: 'https' } } },
  ]);
});

test('a warning goes to standard error, and the children are still printed', async () => {
  const result = await render(JSON.stringify(argocd(undefined, serverIngress())));
  expect(result).toEqual({
    code: 0,
    stdout: expect.stringContaining('kind: Ingress'),
    stderr: expect.stringContaining('redirects plain HTTP'),
  });
});

test("a gRPC exposure on the UI's host is warned of", async () => {
  const spec = { argocd: 'cd', hosts: ['localhost'], gateway: { parentRefs: [{ name: 'edge' }] } };
  const input = [
    OBJECT,
    exposure(undefined, spec, 'ui'),
    exposure(undefined, { ...spec, endpoint: 'grpc' }, 'cli'),
  ];
  expect((await render(JSON.stringify(input))).stderr).toMatch(
    /cli: localhost\/ is also claimed by ArgoCDExposure ui.*grpc: true/,
  );
});

const bomb = Array.from(
  { length: 30 },
  (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`,
).join('\n');

test.each([
  [
    `kind: Other\n---\n${CLEAN}      path: cd\n`,
    ':14: ArgoCD cd: spec.server.ingress.path: "cd" must be a path',
  ],
  [
    `${CLEAN}        port: 80\n`,
    ':12: ArgoCD cd: spec.server.ingress.annotations.port: must be a string, not 80',
  ],
  [`${CLEAN}\t  path: /\n`, ':12: tab characters must not be used in indentation'],
  [CLEAN.replace('  name: cd', '  name: 7'), ':4: ArgoCD: metadata.name must be a non-empty string'],
  [CLEAN.replace('  name: cd', '  name: My CD'), ':4: ArgoCD: metadata.name "My CD" is not a valid'],
  [`${CLEAN}        id: 9223372036854775807\n`, 'must be a string, not 9223372036854775807'],
  [CLEAN.replace('ArgoCD', 'Argocd'), ':2: kind: "Argocd" is spelled ArgoCD'],
  [`${CLEAN}---\njust text\n`, ':13: not a Kubernetes object'],
  [
    JSON.stringify({ kind: 'List', items: [exposure('ns', { argocd: 'cd', ingres: {} })] }, null, 1),
    ':13: ArgoCDExposure public: spec.ingres: no such field; there are argocd, service,',
  ],
  [
    JSON.stringify(exposure('ns', { argocd: 'cd', ingress: {} })),
    'render sees only the objects that -f gives it',
  ],
  ['kind: Secret\nstringData:\n  password: *hunter2\n', ':3: unidentified alias\n'],
  [Buffer.from('a: caf\xe9', 'latin1'), 'not UTF-8'],
  [`a0: &a0 [x]\n${bomb}`, 'aliases add more than the limit of 4 MiB'],
  ['kind: &self [*self]', 'nested deeper than the limit of 100'],
  ['['.repeat(100_000), 'nesting exceeded'],
  [Buffer.alloc(65 * 2 ** 20, '#'), 'over the limit of 64 MiB'],
])('bad input %# is refused with its place and cause, and nothing is printed', async (input, message) => {
  expect(await render(input)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('an input with no parent prints nothing, and says so', async () => {
  expect(await render('kind: Other')).toEqual({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('no ArgoCD'),
  });
});

test('a missing file is named', async () => {
  expect(await cli(['render', '-f', 'missing.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('cannot read missing.yaml'),
  });
});

test('--help and --version work', async () => {
  expect((await cli(['--version'])).stdout).toBe(
    `${JSON.parse(readFileSync('package.json', 'utf8')).version}\n`,
  );
  expect(await cli(['--help'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/run[^]*render[^]*diff/),
  });
});

test("a mistyped field of an ArgoCD's ingress block gets a warning", async () => {
  const { code, stderr } = await render(`${CLEAN}      ingresClassName: edge\n`);
  expect(stderr).toContain('spec.server.ingress.ingresClassName: no such field; there are enabled,');
  expect(code).toBe(0);
});
