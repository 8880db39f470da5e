import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { resourcePath } from '../../src/kube/paths.ts';
import { parseYaml, printYaml } from '../../src/manifests/dialect.ts';
import { assign } from '../../src/manifests/edit.ts';
import { splitDocuments } from '../../src/manifests/parse.ts';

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
])('%s is read as kubectl reads it', (text, value) => {
  expect(parseYaml(`key: ${text}`)).toEqual([{ key: value }]);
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
