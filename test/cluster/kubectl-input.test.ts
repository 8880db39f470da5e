import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readInput } from '../../src/cli/input.ts';
import { printYaml } from '../../src/manifests/dialect.ts';
import { joinDocuments, splitDocuments } from '../../src/manifests/documents.ts';
import { parseManifests } from '../../src/manifests/parse.ts';
import { parseJson } from '../../src/object/json.ts';
import { installBinary } from '../support/binaries.ts';
import { cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';

// The expected values are never written here: they are what kubectl sends and the API server stores.
const CASES = 'test/fixtures/kubectl-input';
const cluster = useCluster();

async function kubectl(args, input = undefined) {
  const { code, stdout, stderr } = await cluster.plane.kubectl(args, input);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

beforeAll(async () => {
  await kubectl(['apply', '-f', join(CASES, 'crd.json')]);
  await kubectl(['wait', '--for=condition=Established', 'crd/anys.t.dev']);
});

const contentOf = ({ kind, metadata, spec, data }) => ({ kind, name: metadata.name, spec, data });
const documentsOf = (text) => splitDocuments({ file: 'f', text });
const read = (text) => parseManifests(documentsOf(text)).map(({ object }) => contentOf(object));

async function stored(text, file = '-') {
  const flags = ['-n', cluster.ns, '--dry-run=server', '--validate=false', '-o', 'json'];
  const printed = await kubectl(['create', ...flags, '-f', file], text);
  return printed.split(/^(?=\{)/m).map((object) => contentOf(parseJson(object)));
}

const HEAD = 'apiVersion: t.dev/v1\nkind: Any\nmetadata: {name: a}\n';
const textOf = (parts, maxLength) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((picked) => picked.join(''));
const sample = (arbitrary) => fc.sample(arbitrary, { seed: 1, numRuns: 3000 });

const NUMBER_PARTS =
  '0 1 7 9 _ . e E + - x X o B f 0x 0b 0O 9007199254740993 922337203685477580 e18 e678 y n'.split(' ');
const LINES = ['\n', '\n  ', '\n   ', '\n    ', '\r\n  ', ' ', 'a', 'b', ' #', '#', '\\', "''"];
const MERGES = [
  'a: 5',
  '80: 6',
  'b:',
  '? a\n: 7',
  '"<<": 1',
  '<<: {a: 1, 80: 1}',
  '<<: [{b: 2}, {a: 3, b: 3}]',
  '<<: {a: 4, <<: {a: 8, b: 8}}',
];

test.each([
  ['scalars', textOf(NUMBER_PARTS, 4).map((text) => `a: ${text}`)],
  [
    'keys',
    textOf(
      NUMBER_PARTS.filter((part) => part.length < 5),
      4,
    ).map((text) => `${text}: a`),
  ],
  [
    'tags',
    fc
      .tuple(fc.constantFrom('!!str', '!!int', '!!float', '!!bool', '!Ref', '!'), textOf(NUMBER_PARTS, 1))
      .map(([tag, text]) => `a: ${tag} ${text}`),
  ],
  [
    'layouts',
    fc
      .tuple(
        fc.constantFrom('|\n  a@', '|+\n  a@', '>\n  a@', '>-\n  a@', '|2\n  @', '"@"', "'@'", 'a@'),
        textOf(LINES, 6),
      )
      .map(([style, text]) => `a: ${style.replace('@', text)}`),
  ],
  [
    'merges',
    textOf(
      MERGES.map((line) => `${line}\n`),
      5,
    ),
  ],
])('generated %s are read as kubectl reads them, or refused', async (_name, snippets) => {
  const objectWith = (items) =>
    `${HEAD}spec:\n  items:\n${items.map((item) => `  - ${item.replaceAll('\n', '\n    ')}\n`).join('')}`;
  const all = [...new Set(sample(snippets))];
  const accepted = all.filter((snippet) => {
    try {
      return read(objectWith([snippet]));
    } catch {
      return false;
    }
  });
  expect(accepted.length).toBeGreaterThan(all.length / 2);
  expect(read(objectWith(accepted))).toEqual(await stored(objectWith(accepted)));
});

test('what is printed reads back in kubectl as the same values', async () => {
  const text = textOf(
    [...NUMBER_PARTS, ...LINES, ...'\t"😀\x85\u2028\ufeff~=?[', ': ', '- ', '<<', '...', '---'],
    4,
  );
  const spec = {
    pairs: sample(fc.tuple(text, text)).map(([key, value]) => ({ [key]: value })),
    numbers: [2n ** 63n - 1n, -(2n ** 63n), 1e21, 1e-7, 0.1],
  };
  expect(await stored(HEAD + printYaml({ spec }))).toMatchObject([{ spec }]);
});

const json = (name) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { a: '/ \u2028 😀' } });

test.each([
  ['JSON objects in a row', `${json('a')}${json('b')}\n${json('c').replace('/', '\\/\\ud83d\\ude00')}`],
  [
    'a typed list',
    'apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}',
  ],
  ['odd separators', `--- # a\n---\n${HEAD}...\n---#b\n${HEAD}spec:\n  a: |+\n    b`],
])('%s: read as kubectl reads it, before and after it is printed again', async (_name, text) => {
  const expected = await stored(text);
  expect(read(text)).toEqual(expected);
  expect(await stored(joinDocuments(documentsOf(text)))).toEqual(expected);
});

test.each(readdirSync(CASES).filter((name) => !/^(crd|\.)/.test(name)))(
  '%s holds the objects that kubectl sees',
  async (name) => {
    const file = join(CASES, name);
    const { manifests } = await readInput({ filename: [file] });
    expect(manifests.map(({ object }) => contentOf(object))).toEqual(await stored(undefined, file));
  },
);

const diff = (args, input = undefined) =>
  cli(['diff', '-n', cluster.ns, ...args], { input, kubeconfig: cluster.plane.kubeconfig });

test('diff finds nothing in the files that kubectl applied', async () => {
  await kubectl(['apply', '-n', cluster.ns, '-f', CASES]);
  expect(await diff(['-f', CASES])).toMatchObject({ code: 0, stderr: '' });
});

test('diff tells 64-bit integers apart by their last digit, and prints it', async () => {
  const manifest = (digit) => `${HEAD}spec:\n  a: 922337203685477580${digit}\n`;
  await kubectl(['apply', '-n', cluster.ns, '-f', '-'], manifest(7));
  for (const output of ['text', 'json']) {
    const { code, stdout } = await diff(['-f', '-', '-o', output], manifest(6));
    expect(code).toBe(1);
    expect(stdout).toContain('9223372036854775806');
    expect(stdout).toContain('9223372036854775807');
  }
  expect(await diff(['-f', '-', '-o', 'manifests'], manifest(7))).toMatchObject({
    code: 0,
    stdout: manifest(7),
  });
});

test('diff -k compares what kubectl apply -k applies', async () => {
  const folder = cluster.plane.file('overlay');
  mkdirSync(folder);
  writeFileSync(
    join(folder, 'kustomization.yaml'),
    'configMapGenerator:\n- {name: built, literals: [a=b]}\n',
  );
  const env = { PATH: dirname(await installBinary('kubectl')), HOME: cluster.plane.file('home') };
  const run = () =>
    cli(['diff', '-n', cluster.ns, '-k', folder], { kubeconfig: cluster.plane.kubeconfig, env });
  expect(await run()).toMatchObject({ code: 1, stdout: expect.stringContaining('built-') });
  await kubectl(['apply', '-n', cluster.ns, '-k', folder]);
  expect(await run()).toMatchObject({ code: 0 });
});
