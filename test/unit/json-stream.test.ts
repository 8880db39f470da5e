import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { forEachInnerObject, forEachLine } from '../../src/kube/json-stream.ts';

async function piecesOf(forEach, text, size) {
  const chunks = Array.from({ length: Math.ceil(text.length / size) }, (_, index) =>
    text.slice(index * size, (index + 1) * size),
  );
  const pieces = [];
  await forEach(chunks, (piece) => pieces.push(JSON.parse(piece)));
  return pieces;
}

const awkward = fc.string({ unit: fc.constantFrom(...'{}[]"\\,:a\n\u2028é') });
const object = fc.dictionary(
  awkward,
  fc.oneof(awkward, fc.array(fc.dictionary(awkward, awkward)), fc.nat()),
  { maxKeys: 4, noNullPrototype: true },
);
const [objects, size] = [fc.array(object, { maxLength: 4 }), fc.integer({ min: 1, max: 40 })];

test("a list's items and metadata come out whole, wherever the chunks end", async () => {
  const property = fc.asyncProperty(
    objects,
    object,
    size,
    fc.nat(2),
    async (items, metadata, size, indent) => {
      const text = JSON.stringify({ kind: '{List', items, metadata }, null, indent);
      expect(await piecesOf(forEachInnerObject, text, size)).toEqual([...items, metadata]);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 200 });
});

test("a watch's events come out whole, and half of one is dropped", async () => {
  const property = fc.asyncProperty(objects, size, async (events, size) => {
    const text = `${events.map((event) => `${JSON.stringify(event)}\n`).join('')}{"ty`;
    expect(await piecesOf(forEachLine, text, size)).toEqual(events);
  });
  await fc.assert(property, { seed: 3 });
});

test('a list that is cut short is an error, not a shorter list', async () => {
  await expect(piecesOf(forEachInnerObject, '{"metadata":{},"items":[{"a":1},', 8)).rejects.toThrow(
    'cut short',
  );
});
