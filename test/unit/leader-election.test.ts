import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { LeaderElector } from '../../src/runtime/leader-election.ts';

beforeEach(() => {
  jest.useFakeTimers();
  // Fake timers do not reach inside AbortSignal.timeout.
  jest.spyOn(AbortSignal, 'timeout').mockImplementation((ms) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), ms);
    return controller.signal;
  });
});
afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
});

const pass = (ms = 0) => jest.advanceTimersByTimeAsync(ms);

/** A candidate for `lease`, a record that is written by compare-and-swap. Its `link` is up, refused, hung or deaf. */
function candidate(lease, name) {
  const self = { link: 'up', stop: new AbortController(), state: 'waiting' };
  const hang = (signal) =>
    new Promise((_, reject) =>
      signal.aborted ? reject(signal.reason) : signal.addEventListener('abort', () => reject(signal.reason)),
    );
  async function call(signal, act) {
    if (self.link === 'refused') throw new Error('refused');
    if (self.link === 'hung') return hang(signal);
    const result = act();
    // The request takes effect, and its answer is lost.
    return self.link === 'deaf' ? hang(signal) : result;
  }
  let seen;
  const lock = {
    read: async (signal) => (seen = await call(signal, () => lease.record)),
    async write(record, signal) {
      seen = await call(signal, () => {
        if (lease.record !== seen) throw new Error('conflict');
        return (lease.record = record);
      });
    },
  };
  self.elector = new LeaderElector(lock, name, { warn() {} });
  void (async () => {
    await self.elector.acquire(self.stop.signal);
    self.state = 'leading';
    self.state = await self.elector.hold(self.stop.signal).then(
      () => 'stopped',
      () => 'lost',
    );
  })();
  return self;
}

async function pair() {
  const lease = {};
  const leader = candidate(lease, 'a');
  await pass();
  const standby = candidate(lease, 'b');
  await pass(60_000);
  return { lease, leader, standby };
}

test('a leader that renews keeps the Lease', async () => {
  const { lease, standby } = await pair();
  expect(lease.record).toMatchObject({ holderIdentity: 'a', leaseTransitions: 0 });
  expect(Date.now() - Date.parse(lease.record.renewTime)).toBeLessThanOrEqual(2000);
  expect(standby.state).toBe('waiting');
});

test('after a clean stop, a nudged standby leads at once', async () => {
  const { lease, leader, standby } = await pair();
  leader.stop.abort();
  await pass();
  standby.elector.nudge();
  await pass();
  expect([leader.state, standby.state]).toEqual(['stopped', 'leading']);
  expect(lease.record).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
});

test.each(['refused', 'hung'])(
  'a leader whose requests are %s gives up in 10 s, and the standby waits 15 s',
  async (link) => {
    const { leader, standby } = await pair();
    leader.link = link;
    await pass(10_001);
    expect([leader.state, standby.state]).toEqual(['lost', 'waiting']);
    await pass(4900);
    expect(standby.state).toBe('waiting');
    await pass(2600);
    expect(standby.state).toBe('leading');
  },
);

test.each(['refused', 'hung', 'deaf'])('a leader outlasts 4 s in which it is %s', async (link) => {
  const { leader } = await pair();
  leader.link = link;
  await pass(4000);
  leader.link = 'up';
  await pass(60_000);
  expect(leader.state).toBe('leading');
});

test('a leader that finds another holder gives up', async () => {
  const { lease, leader } = await pair();
  lease.record = { ...lease.record, holderIdentity: 'c' };
  await pass(2001);
  expect(leader.elector.isLeading).toBe(false);
  expect(lease.record.holderIdentity).toBe('c');
});

test.each(['1970-01-01', '2999-01-01'])(
  "a holder's clock that says %s does not change the wait",
  async (renewTime) => {
    const standby = candidate(
      { record: { holderIdentity: 'gone', leaseDurationSeconds: 15, renewTime } },
      'b',
    );
    await pass(14_990);
    expect(standby.state).toBe('waiting');
    await pass(20);
    expect(standby.state).toBe('leading');
  },
);

test('whatever happens to the links, two never lead at once, and one leads once they heal', async () => {
  const link = fc.constantFrom('up', 'refused', 'hung', 'deaf');
  const faults = fc.array(fc.record({ who: fc.nat(2), link, seconds: fc.nat(20) }), { maxLength: 8 });
  const property = fc.asyncProperty(faults, async (steps) => {
    jest.clearAllTimers();
    const lease = {};
    const all = ['a', 'b', 'c'].map((name) => candidate(lease, name));
    const leaders = () => all.filter(({ elector }) => elector.isLeading).length;
    for (const { who, link, seconds } of steps) {
      all[who].link = link;
      for (let second = 0; second < seconds; second++) {
        await pass(1000);
        expect(leaders()).toBeLessThanOrEqual(1);
      }
    }
    for (const each of all) each.link = 'up';
    all.push(candidate(lease, 'restarted'));
    await pass(40_000);
    expect(leaders()).toBe(1);
  });
  await fc.assert(property, { seed: 11, numRuns: 25 });
});
