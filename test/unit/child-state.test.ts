import { expect, test } from '@jest/globals';
import { isWorthKeeping, reduce } from '../../src/operator/reconcile/child-state.ts';

/** How long each repair is held back, when every one is undone `gapMs` after it. */
function holds(fields, gapMs) {
  let state = {};
  let now = 0;
  return fields.map((field) => {
    const undone = (now += gapMs);
    state = reduce(state, { type: 'undone', child: 'Ingress a', changes: [{ field }], now });
    now = Math.max(now, state.contest.repairAt);
    state = reduce(state, { type: 'settled', now });
    return (now - undone) / 1000;
  });
}

test.each([
  ['one field, at once', 'aaaaaaaaaaaa', 0, [0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 15, 15]],
  ['two fields in turn', 'abababababababab', 0, [...Array(12).fill(0), 1, 1, 2, 2]],
  ['a different field each time', 'abcdefgh', 0, Array(8).fill(0)],
  ['one field, now and then', 'aaaaaaaa', 11_000, Array(8).fill(0)],
])('repairs that are undone in %s', (_name, fields, gapMs, expected) => {
  expect(holds([...fields], gapMs)).toEqual(expected);
});

const failure = { count: 1, retryAt: 500, problem: undefined };
const TROUBLED = { goal: 'a', exists: true, wasAsAsked: true, failure, keptByServer: 'x' };

test.each([
  [
    'a look ends the doubt',
    { isCacheInDoubt: true },
    { type: 'observed', exists: true },
    { exists: true, isCacheInDoubt: false },
  ],
  ['the same goal changes nothing', TROUBLED, { type: 'planned', goal: 'a' }, TROUBLED],
  ['a new goal drops all trouble', TROUBLED, { type: 'planned', goal: 'b' }, { goal: 'b', exists: true }],
  ['a failure puts the cache in doubt', {}, { type: 'failed', failure }, { failure, isCacheInDoubt: true }],
  ['a deletion is remembered', { exists: true }, { type: 'written', exists: false }, { exists: false }],
  [
    'what the server kept outlasts a write',
    { keptByServer: 'x' },
    { type: 'written', exists: true },
    { exists: true, keptByServer: 'x' },
  ],
  ['meeting the goal ends a failure', { failure }, { type: 'settled', now: 0 }, { wasAsAsked: true }],
])('%s', (_name, before, event, after) => {
  expect(reduce(Object.freeze(before), event)).toEqual(after);
});

test('an undo is counted once, however many passes see it', () => {
  const undo = { type: 'undone', child: 'Ingress a', changes: [{ field: 'a' }], now: 0 };
  const state = Array(20).fill(undo).reduce(reduce, {});
  expect(state.contest.timesUndone.get('a')).toBe(1);
});

test.each([
  [{ exists: true }, true],
  [{ exists: false }, false],
  [{ failure }, true],
  [{ failure: { ...failure, retryAt: 0 } }, false],
])('the state %j of an unwanted child is kept: %s', (state, isKept) => {
  expect(isWorthKeeping(state, 100)).toBe(isKept);
});
