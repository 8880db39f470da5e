import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { WorkQueue } from '../../src/runtime/work-queue.ts';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function queueOf(work, concurrency = [2, 1]) {
  const observer = { added() {}, started() {}, finished() {}, failed() {} };
  const queue = new WorkQueue({ concurrency, backoff: { firstMs: 100, maxMs: 400 }, work, observer });
  queue.start();
  return queue;
}

test('duplicates are dropped, and an urgent key overtakes, even one that already waits', async () => {
  const ran = [];
  const queue = queueOf(async (key) => void ran.push(key));
  for (const key of ['a', 'b', 'a', 'c']) queue.add(key, 1);
  queue.add('c', 0);
  await jest.runAllTimersAsync();
  expect(ran).toEqual(['c', 'a', 'b']);
});

test('a failing key is retried ever later up to a limit, and success resets that', async () => {
  const times = [];
  const queue = queueOf(async () => {
    if (![5, 7].includes(times.push(Date.now()))) throw new Error('failed');
  });
  for (let round = 0; round < 2; round++) {
    queue.add('key', 0);
    await jest.runAllTimersAsync();
  }
  const gaps = times.slice(1).map((time, index) => Math.round((time - times[index]) / 100));
  expect(gaps).toEqual([1, 2, 4, 4, 0, 1]);
});

test('of two delays, the earlier wins', async () => {
  const times = [];
  const queue = queueOf(async () => void times.push(Math.round(performance.now() / 100)));
  for (const delay of [500, 200, 900]) queue.addAfter('key', 0, delay);
  await jest.runAllTimersAsync();
  expect(times).toEqual([2]);
});

test('stop waits for what runs, and starts nothing more', async () => {
  const done = [];
  const queue = queueOf((key) => pause(100).then(() => void done.push(key)));
  for (const key of ['a', 'b']) queue.add(key, 1);
  await jest.advanceTimersByTimeAsync(10);
  void queue.stop().then(() => done.push('stopped'));
  await jest.runAllTimersAsync();
  expect(done).toEqual(['a', 'stopped']);
});

test('whatever is added, no key runs twice at once, the limit holds, and each key runs after its last addition', async () => {
  const additions = fc.array(
    fc.record({ key: fc.constantFrom(...'abcd'), priority: fc.nat(1), wait: fc.nat(30) }),
    { maxLength: 40 },
  );
  const property = fc.asyncProperty(additions, async (all) => {
    const [running, owed, faults] = [new Set(), new Set(), []];
    const queue = queueOf(async (key) => {
      if (running.has(key) || running.add(key).size > 2) faults.push(key);
      owed.delete(key);
      await pause(20);
      running.delete(key);
    });
    for (const { key, priority, wait } of all) {
      owed.add(key);
      queue.add(key, priority);
      await jest.advanceTimersByTimeAsync(wait);
    }
    await jest.runAllTimersAsync();
    expect([faults, [...owed]]).toEqual([[], []]);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
