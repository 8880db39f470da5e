import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { resourcePath } from '../../src/kube/paths.ts';
import { printYaml } from '../../src/manifests/dialect.ts';
import { joinDocuments, parseDocument, splitDocuments } from '../../src/manifests/documents.ts';
import { assign } from '../../src/manifests/edit.ts';
import { parseManifests } from '../../src/manifests/parse.ts';
import { parseJson, toJson } from '../../src/object/json.ts';

const documentsOf = (text) => splitDocuments({ file: 'f', text });
const parseYaml = (text) => documentsOf(text).map((document) => parseDocument(document).value);
const objectsOf = (text) => parseManifests(documentsOf(text)).map(({ object }) => object);

test.each([
  ['yes', true],
  ['Off', false],
  ['false', false],
  ['FALSE', false],
  ['falsey', 'falsey'],
  ['on', true],
  ['n', false],
  ['null', null],
  ['e3', 'e3'],
  ['!!str yes', 'yes'],
  ['!!int "12"', 12],
  ['0644', 420],
  ['0x1F', 31],
  ['1_000', 1000],
  ['1e3', 1000],
  ['~', null],
  ['2027-01-02', '2027-01-02'],
  ['12:30', '12:30'],
  ['1.2.3', '1.2.3'],
  ['!!binary aGk=', 'hi'],
  ['12345e678', '12345e678'],
  ['[0X1F, 0O17, 0B11, 0b-11, 089, -0, 0x_1, 0x]', [31, 15, 3, -3, 89, 0, 1, '0x']],
  ['[.5_5, ._5, _1, 1_.5]', [0.55, '._5', '_1', 1.5]],
  ['9223372036854775807', 9223372036854775807n],
  ['-0x8000000000000000', -9223372036854775808n],
  ['9223372036854775808', 2 ** 63],
  ['0x10000000000000000', '0x10000000000000000'],
  ['1e18', 10n ** 18n],
  ['!!timestamp 2001-01-01', '2001-01-01'],
  ['!!float 1', 1],
  ['!Ref 12', '12'],
  ['!!set {a}', { a: null }],
  ['{1.10: a, 0x10: b, on: c}', { 1.1: 'a', 16: 'b', true: 'c' }],
  ['{a: 2, <<: {a: 1}}', { a: 1 }],
  [`{'a':1, &x "b":2, !t 'c':}`, { a: 1, b: 2, c: null }],
  ['[!t ":a", &x "?b"]', [':a', '?b']],
  ['{<<: {80: 1}, 80: 2}', { 80: 2 }],
  ['{<<: [{a: 1}, {a: 2}]}', { a: 1 }],
  ['{<<: {a: 1}, <<: {a: 2}}', { a: 2 }],
  ['{"<<": {a: 1}}', { '<<': { a: 1 } }],
])('%s is read as kubectl reads it', (text, value) => {
  expect(parseYaml(`key: ${text}`)).toEqual([{ key: value }]);
});

test.each([
  ['a: 1\nb: {{ .Values.b }}', 'f:2: a map is used as a key'],
  ['a: 1\n~: 2', 'f:2: a key is null'],
  ['1e6: a', 'respell this key'],
  ['```yaml\na: 1\n```', 'Markdown fence'],
  ['// note\n{"a": 1,\n"b": 2}', '// comments'],
  ['a:\xa01\nb: 2', 'no-break space'],
  ['a: .inf', 'no infinity'],
  ['a: {b:}', 'put a space after it'],
  ["a: {b':}", 'put a space after it'],
  ['a: [?b]', 'takes this ? for YAML syntax'],
  ['a: [!tag :b]', 'takes this : for YAML syntax'],
  ['a: [c, &x ?b]', 'takes this ? for YAML syntax'],
  ['a: "b\\\n\n  c"', 'an empty line follows an escaped line break'],
  ['a:\n- b:\n  -\n- c: 1', 'f:3: a list ends in an empty item'],
  ['a: !!str\n  ~', 'on the line of its tag'],
  ['a: 1\nb: "c \u2028 d"', 'f:2: kubectl takes U+0085'],
  ['a: 1\n...\nb: 1', 'kubectl would skip the documents'],
  ['a: 1\r---\rb: 1', 'kubectl would skip the documents'],
  ['{"a": 1e400}', 'too large'],
  ['{"kind": "List", "items": []}\n{"b": "secret" 1}', /^f:2: missed comma between flow collection entries$/],
  ['kind: Menu\nitems: []', 'makes kubectl apply the items'],
  ['kind: List\nitems: {}', 'must be a list'],
  ['{apiVersion: v1, kind: A, metadata: {name: a, namespace: no}}', 'namespace must be a non-empty string'],
])('%j is refused', (text, message) => {
  expect(() => objectsOf(text)).toThrow(message);
});

test.each([
  ['JSON', `[${'{},'.repeat(2_000_000)}{}]`, '2 million values'],
  ['YAML', `a: [${'a,'.repeat(2_000_000)}]`, '2 million values'],
  // The syntax error would be met first, if the parser ran.
  ['YAML, before it is parsed,', `a: @\nb: [${'{},'.repeat(2_000_001)}]`, '2 million values'],
  ['documents', '---\n'.repeat(250_001), '250000 documents'],
])('too much of %s is refused', (_name, text, message) => {
  expect(() => objectsOf(text)).toThrow(message);
});

test.each([
  ['{"a": "}\\""}{"b": 1}\n\n{"c": 9007199254740993}', [{ a: '}"' }, { b: 1 }, { c: 9007199254740993n }]],
  ['{"a": "\\ud83d\\ude00 \u2028"}\n---\nb: 1', [{ a: '😀 \u2028' }, { b: 1 }]],
  ['{"a": 1}\nb: 1', [{ a: 1 }, { b: 1 }]],
  ['{"a": 010,}', [{ a: 8 }]],
  ["{a: '}'}", [{ a: '}' }]],
  ['%YAML 1.1\n---\na: 1\n...\n%YAML 1.1\n---\nb: 1', [{ a: 1 }, { b: 1 }]],
])('the stream %j is read, and reads the same when it is joined again', (text, values) => {
  expect(parseYaml(text)).toEqual(values);
  expect(parseYaml(joinDocuments(documentsOf(text)))).toEqual(values);
});

test("the items of a typed list get the list's type", () => {
  expect(objectsOf('{apiVersion: v1, kind: SecretList, items: [{metadata: {name: a}}]}')).toEqual([
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' } },
  ]);
});

test('a 64-bit integer keeps its digits in JSON and YAML', () => {
  fc.assert(
    fc.property(fc.bigInt(2n ** 53n, 2n ** 63n - 1n), (big) => {
      const value = { list: [big, -big, 1.5], text: `: ${big}` };
      expect(toJson(value)).toBe(`{"list":[${big},-${big},1.5],"text":": ${big}"}`);
      expect(parseJson(toJson(value))).toEqual(value);
      expect(parseYaml(printYaml(value))).toEqual([value]);
    }),
    { seed: 1 },
  );
});

test.each(['0X1F', '0b-1', '1_0', 'y', '<<', '... a'])('%j is printed in quotes', (text) => {
  expect(printYaml(text)).toBe(`"${text}"\n`);
});

test('any text survives being printed and read', () => {
  const tricky = fc.oneof(fc.string({ unit: 'grapheme' }), fc.stringMatching(/^[-+0-9_.exoyn:# \n]{0,5}$/));
  fc.assert(
    fc.property(tricky, (text) => void expect(parseYaml(printYaml({ key: text }))).toEqual([{ key: text }])),
    { seed: 1, numRuns: 5000 },
  );
});

test('documents add up to their source, and know their line', () => {
  const text = 'a: 1\n---\nb: |\n  ---\n--- # c\n----: 1';
  const documents = splitDocuments({ file: 'f', text });
  expect([documents.map((it) => it.text).join(''), documents.map((it) => it.line)]).toEqual([
    text,
    [1, 2, 5],
  ]);
});

const set = (path, value) => ({ path: path.split('.'), value });

test.each([
  ['a: 1 # one\n# end\n', [set('b', '0')], 'a: 1 # one\nb: "0"\n# end\n'],
  ['a: 9007199254740993', [set('b', 2n ** 60n)], 'a: 9007199254740993\nb: 1152921504606846976'],
  ['a: 1', [set('b', 2)], 'a: 1\nb: 2'],
  ['a:\r\n  b: 1\r\n', [set('c', 1), set('a.c', 2)], 'a:\r\n  b: 1\r\n  c: 2\r\nc: 1\r\n'],
  ['l:\n- a: |\n    text\n- a: 2\n', [set('l.0.b', '')], 'l:\n- a: |\n    text\n  b: ""\n- a: 2\n'],
  ['{"a": {"b": 1}}', [set('a.c', 'x')], '{"a": {"b": 1, "c": "x"}}'],
  ['a: "1" # kept\nb:\n', [set('a', '0'), set('b', 1)], 'a: "0" # kept\nb: 1\n'],
  ['a: &x\n  b: 1\nc: *x\n', [set('a.d', 1), set('c.d', 1)], 'a: &x\n  b: 1\n  d: 1\nc: *x\n'],
  ['a:\n  b:\n  c: 1\nd: 1\n', [set('a.b', undefined)], 'a:\n  c: 1\nd: 1\n'],
  ['a:\n  c: 1\n  b:\n    \n# kept\nd: 1\n', [set('a.b', undefined)], 'a:\n  c: 1\n    \n# kept\nd: 1\n'],
  ['a:\n  b:\nd: 1 # kept\n', [set('a.b', undefined)], 'a:\n  {}\nd: 1 # kept\n'],
  ['a:\n  b: # why\nd: 1\n', [set('a.b', undefined)], 'a:\n  {} # why\nd: 1\n'],
  ['a: # why\nd: 1\n', [set('a', 1)], 'a: 1 # why\nd: 1\n'],
  ['l:\n- a:\n  b: 1 # kept\n', [set('l.0.a', undefined)], 'l:\n- b: 1 # kept\n'],
  ['a: 1 # kept\nb: {}\nc: 1\n', [set('b', undefined)], 'a: 1 # kept\nc: 1\n'],
  [
    'l:\n- a: 0\n  b: {c: 1, d: 0}\n',
    [set('l.0.a', undefined), set('l.0.b.d', undefined)],
    'l:\n- b: {c: 1}\n',
  ],
])('%j is edited in place', (text, assignments, edited) => {
  expect(assign({ file: 'f', line: 1, text }, assignments)).toEqual({ text: edited, isReprinted: false });
});

test('an edit that an alias would carry to another place is made on a copy', () => {
  const edited = assign({ file: 'f', line: 1, text: '---\na: &x {b: 1}\nc: *x\n' }, [set('c.d', 1)]);
  expect(edited).toEqual({ text: '---\na:\n  b: 1\nc:\n  b: 1\n  d: 1\n', isReprinted: true });
});

test('a name stays one segment of a URL', () => {
  const pathOf = (name) => resourcePath({ apiVersion: 'v1', plural: 'configmaps', namespace: 'ns', name });
  expect(pathOf('system:a?b#c')).toBe('/api/v1/namespaces/ns/configmaps/system%3Aa%3Fb%23c');
  for (const name of ['..', 'a/b', '%2e', ''])
    expect(() => pathOf(name)).toThrow('not a valid Kubernetes name');
});
