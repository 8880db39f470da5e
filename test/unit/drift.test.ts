import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { compare, formatTrail } from '../../src/drift/compare.ts';
import { pairItems } from '../../src/drift/lists.ts';

const object = (spec, fieldsV1 = undefined) => ({
  apiVersion: 'v1',
  kind: 'Thing',
  metadata: {
    name: 'it',
    managedFields: Object.entries(fieldsV1 ?? {}).map(([manager, fields]) => ({
      manager,
      fieldsV1: { 'f:spec': fields },
    })),
  },
  spec,
});
const summary = (differences) =>
  differences.map(({ trail, verdict, manager }) =>
    [formatTrail(trail), verdict, manager].filter(Boolean).join(' '),
  );
const strict = () => 'drift';

test.each([
  ['a changed value', { a: 1 }, { a: 2 }, { eve: { 'f:a': {} } }, ['spec.a drift eve']],
  ['a removed value', { a: 1, b: 1 }, { b: 1 }, { us: { 'f:b': {} } }, ['spec.a drift']],
  ['a number against its text', { a: 1 }, { a: '1' }, {}, ['spec.a drift']],
  ['an addition, by the policy', {}, { 'x/y': 1 }, { eve: { 'f:x/y': {} } }, ['spec["x/y"] foreign eve']],
  [
    'a field inside an atomic list',
    { l: [{ a: 1 }] },
    { l: [{ a: 1, b: 1 }] },
    { eve: { 'f:l': {} } },
    ['spec.l[0].b foreign eve'],
  ],
  ['an item put in front', { l: ['a', 'b'] }, { l: ['x', 'a', 'b'] }, {}, ['spec.l[0] foreign']],
  [
    'an atomic list in another order',
    { l: ['a', 'b'] },
    { l: ['b', 'a'] },
    { eve: { 'f:l': {} } },
    ['spec.l drift eve'],
  ],
  [
    'a keyed list in another order, with one item changed',
    { l: [{ id: 1, v: 1 }, { id: 2 }] },
    { l: [{ id: 2 }, { id: 1, v: 2 }] },
    { us: { 'f:l': { 'k:{"id":2}': { 'f:id': {} } } }, eve: { 'f:l': { 'k:{"id":1}': { 'f:v': {} } } } },
    ['spec.l[id=1].v drift eve'],
  ],
  ['a field named like a method', {}, { constructor: 'x' }, {}, ['spec.constructor foreign']],
])('%s', (_name, expected, live, managers, differences) => {
  expect(
    summary(compare({ expected: object(expected), live: object(live, managers) }, () => 'foreign')),
  ).toEqual(differences);
});

test("another spelling is a default only where it is the server's", () => {
  const verdictOn = (cpu) =>
    summary(
      compare(
        { expected: object({ cpu: 2 }), defaulted: object({ cpu: '2' }), live: object({ cpu }) },
        strict,
      ),
    );
  expect([verdictOn('2'), verdictOn('3')]).toEqual([['spec.cpu default'], ['spec.cpu drift']]);
});

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.nat(2),
    fc.constantFrom('a', 'b', true),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom('name', 'x', 'y'), tie('value'), { noNullPrototype: true }),
  ),
}));

test('a difference is found exactly when two values differ', () => {
  const sorted = (_key, part) =>
    part?.constructor === Object ? Object.fromEntries(Object.entries(part).sort()) : part;
  const property = fc.property(value, value, (one, other) => {
    expect(compare({ expected: object(one), live: object(JSON.parse(JSON.stringify(one))) }, strict)).toEqual(
      [],
    );
    const differs = JSON.stringify(one, sorted) !== JSON.stringify(other, sorted);
    expect(compare({ expected: object(one), live: object(other) }, strict).length > 0).toBe(differs);
  });
  fc.assert(property, { seed: 3538, numRuns: 2000 });
});

test('items are paired one to one, and as many as can be', () => {
  const property = fc.property(fc.array(value), fc.array(value), (from, to) => {
    const positions = pairItems(from, to, undefined).filter((position) => position !== undefined);
    expect(new Set(positions).size).toBe(Math.min(from.length, to.length));
    expect(positions).toHaveLength(new Set(positions).size);
  });
  fc.assert(property, { seed: 3538 });
});
