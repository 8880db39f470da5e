import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { ApiError, SilenceError, UnreachableError } from '../../src/kube/errors.ts';
import { Reflector } from '../../src/kube/reflector.ts';

let stop;
beforeEach(() => {
  jest.useFakeTimers();
  stop = new AbortController();
});
afterEach(() => {
  stop.abort();
  jest.useRealTimers();
});

const pass = (ms = 0) => jest.advanceTimersByTimeAsync(ms);
const thing = (version, spec = 'a', status = undefined) => ({
  metadata: { name: 'it', resourceVersion: String(version) },
  spec,
  status,
});
const refusal = (code, reason) =>
  new ApiError(code, { message: `refused ${code}`, details: { causes: [{ reason }] } });

/** A reflector over a scripted ListWatch. `calls` is what it asked, and `told` is what its listener heard. */
function start(subscription = {}, script = {}) {
  const world = { served: 'v1', version: '10', items: [thing(5)], calls: [], told: [], ...script };
  const ask = (call) => {
    world.calls.push(call);
    if (world.error) throw world.error;
  };
  const source = {
    servedVersion: async () => (world.polled?.(), world.served),
    async list(apiVersion, take) {
      ask(`list ${apiVersion}`);
      await world.listing;
      world.items.forEach(take);
      return world.version;
    },
    async watch(_apiVersion, resourceVersion) {
      ask(`watch ${resourceVersion}`);
      return (take) =>
        new Promise((end, fail) =>
          Object.assign(world, { end, fail, emit: (type, object) => take({ type, object }) }),
        );
    },
    latestVersion: async () => (ask('check'), world.version),
  };
  const reflector = new Reflector({ type: {}, ...subscription }, source);
  const listener = {
    changed: (type) => world.told.push(type),
    reset: () => world.told.push(reflector.availability.is),
    connection: (cause) => world.told.push(cause ?? 'recovered'),
  };
  void reflector.run(listener, stop.signal);
  return Object.assign(world, { reflector, stored: () => reflector.store.get(undefined, 'it') });
}

/** One that has listed at version 10, and has watched for a while. */
async function synced(subscription) {
  const world = start(subscription);
  await pass(5000);
  expect(world).toMatchObject({ calls: ['list v1', 'watch 10'], told: ['synced'] });
  return Object.assign(world, { calls: [], told: [] });
}

describe('when a watch ends', () => {
  const RELIST = ['list v1', 'watch 10'];
  test.each([
    ['after a bookmark', (it) => (it.emit('BOOKMARK', thing(12)), it.end()), ['watch 12'], []],
    ['with nothing, and the server is not behind', (it) => it.end(), ['check', 'watch 10'], []],
    [
      'with nothing, and the server is behind',
      (it) => ((it.version = '9'), it.end()),
      ['check', 'list v1', 'watch 9'],
      ['synced'],
    ],
    ['in a cut', (it) => it.fail(new Error('aborted')), ['watch 10'], []],
    ['in silence', (it) => it.fail(new SilenceError('silent')), ['watch 10'], ['silent', 'recovered']],
    ['in a bug', (it) => it.fail(new TypeError('bug')), ['watch 10'], ['bug', 'recovered']],
    ['in a 500', (it) => it.fail(refusal(500)), ['watch 10'], ['refused 500', 'recovered']],
    ['with a version that is too old', (it) => it.fail(refusal(410)), RELIST, ['synced']],
    [
      'with a version that is too new',
      (it) => it.fail(refusal(504, 'ResourceVersionTooLarge')),
      RELIST,
      ['synced'],
    ],
    [
      'and a better API version is served',
      (it) => ((it.served = 'v2'), it.end()),
      ['list v2', 'watch 10'],
      ['synced'],
    ],
    ['and the API is gone', (it) => ((it.served = undefined), it.end()), [], ['absent']],
  ])('%s', async (_name, act, calls, told) => {
    const world = await synced();
    act(world);
    await pass(1000);
    expect({ calls: world.calls, told: world.told }).toEqual({ calls, told });
  });

  test('in one cut after another, that is reported', async () => {
    const world = await synced();
    for (let cuts = 0; cuts < 3; cuts++) {
      world.fail(new Error('aborted'));
      await pass(300);
    }
    expect(world.told).toContain('aborted');
  });
});

describe('while requests fail', () => {
  async function outage(subscription, error, ms) {
    const world = await synced(subscription);
    world.error = error;
    world.fail(new Error('aborted'));
    await pass(ms);
    return world;
  }

  test.each([
    ['an add-on cannot be reached', true, new UnreachableError('down'), 10_000, 'synced'],
    ['an add-on answers 503 once', true, refusal(503), 0, 'synced'],
    ['an add-on keeps answering 503', true, refusal(503), 10_000, 'unavailable'],
    ['an add-on answers 403', true, refusal(403), 0, 'unavailable'],
    ['a built-in kind keeps answering 503', false, refusal(503), 10_000, 'synced'],
  ])('and %s, the store is kept', async (_name, isAddOn, error, ms, is) => {
    const world = await outage({ isAddOn }, error, ms);
    expect(world.reflector).toMatchObject({ availability: { is }, failure: error.message });
    expect(world.stored()).toEqual(thing(5));
    world.error = undefined;
    await pass(30_000);
    expect(world.reflector).toMatchObject({ availability: { is: 'synced' }, failure: undefined });
  });

  test.each([
    [
      'an outage is followed by a list, since etcd may have been restored',
      new UnreachableError('down'),
      thing(3, 'restored'),
    ],
    ['throttling is not', refusal(429), thing(5)],
  ])('%s', async (_name, error, expected) => {
    const world = await outage({}, error, 1000);
    Object.assign(world, { error: undefined, version: '11', items: [thing(3, 'restored')] });
    await pass(5000);
    expect(world.stored()).toEqual(expected);
  });

  test.each([
    [503, 60, 75],
    [403, 10, 20],
  ])('with %d, five minutes see %d to %d attempts and one warning', async (code, least, most) => {
    const world = await outage({}, refusal(code), 300_000);
    expect(world.calls.length).toBeGreaterThanOrEqual(least);
    expect(world.calls.length).toBeLessThanOrEqual(most);
    expect(world.told).toEqual([`refused ${code}`]);
    expect(performance.now() - world.reflector.lastActive).toBeLessThanOrEqual(30_000);
  });
});

describe('an event', () => {
  const slim = ({ metadata, spec }) => ({ metadata, spec });
  test.each([
    ['that is new is stored and reported', {}, undefined, ['MODIFIED', thing(11)], ['MODIFIED'], '11'],
    [
      'that changes what is kept is reported',
      { slim },
      undefined,
      ['MODIFIED', thing(11, 'b')],
      ['MODIFIED'],
      '11',
    ],
    [
      'that changes nothing kept only moves the version',
      { slim },
      undefined,
      ['MODIFIED', thing(11, 'a', 'busy')],
      [],
      '11',
    ],
    ['for a write of our own is not reported', {}, thing(11, 'b'), ['MODIFIED', thing(11, 'b')], [], '11'],
    ['from before a write of our own is dropped', {}, thing(100, 'b'), ['MODIFIED', thing(99)], [], '100'],
    ['that deletes is reported', { slim }, undefined, ['DELETED', thing(11)], ['DELETED'], undefined],
    [
      'that deletes what we have since created again is dropped',
      {},
      thing(12),
      ['DELETED', thing(11)],
      [],
      '12',
    ],
  ])('%s', async (...[, subscription, written, event, told, version]) => {
    const world = await synced(subscription);
    if (written) world.reflector.record(written);
    world.emit(...event);
    expect(world.told).toEqual(told);
    expect(world.stored()?.metadata.resourceVersion).toBe(version);
  });

  test('that deletes is not undone by the late answer to an earlier write', async () => {
    const world = await synced();
    world.emit('DELETED', thing(12));
    world.reflector.record(thing(11));
    expect(world.stored()).toBeUndefined();
  });
});

test('namespaces poll an absent API together, less often after a minute, and find it when it comes', async () => {
  const seconds = [];
  const script = { served: undefined, polled: () => seconds.push(performance.now() / 1000) };
  const first = start({}, script);
  await pass(700);
  start({}, script);
  await pass(119_000);
  const ticks = [...new Set(seconds)];
  expect(ticks.slice(0, 5)).toEqual([0, 0.7, 3, 6, 9]);
  expect(ticks.slice(-3)).toEqual([102, 108, 114]);
  first.served = 'v1';
  await pass(6000);
  expect(first.told).toEqual(['absent', 'synced']);
});

test('four namespaces of a kind list at once; the rest wait, are not stuck, and block no other kind', async () => {
  let finish;
  const [type, listing] = [{}, new Promise((resolve) => (finish = resolve))];
  const worlds = Array.from({ length: 10 }, () => start({ type }, { listing }));
  const other = start();
  await pass(60_000);
  expect(worlds.flatMap(({ calls }) => calls)).toHaveLength(4);
  expect(worlds.at(-1).reflector.lastActive).toBe(performance.now());
  expect(other.told).toEqual(['synced']);
  finish();
  await pass();
  expect(worlds.flatMap(({ told }) => told)).toEqual(Array(10).fill('synced'));
});

test('a watch that waited its turn through an outage, and so saw no failure, still notices a restore', async () => {
  let finish;
  const [type, listing] = [{}, new Promise((resolve) => (finish = resolve))];
  const world = await synced({ type });
  for (let others = 0; others < 4; others++) start({ type }, { listing });
  world.fail(new Error('aborted'));
  await pass(10_000);
  world.version = '9';
  finish();
  await pass();
  expect(world.calls).toEqual(['check', 'list v1', 'watch 9']);
});
