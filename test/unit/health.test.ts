import { expect, test } from '@jest/globals';
import { liveness } from '../../src/operator/report/health.ts';

test('liveness fails for a watch loop that has stopped, and not for one that keeps failing', () => {
  const informer = (lastActive) => ({
    lastActive,
    failure: 'refused',
    subscription: { type: { plural: 'services', group: '' } },
  });
  expect([liveness([informer(990_000)], 1e6).ok, liveness([informer(0)], 1e6)]).toEqual([
    true,
    { ok: false, body: '[-] services: stuck\n' },
  ]);
});
