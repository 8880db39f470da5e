import { afterAll, afterEach, beforeAll, beforeEach, expect } from '@jest/globals';
import { SYNCED } from '../fixtures/objects.ts';
import { ref } from './api.ts';
import { ControlPlane } from './control-plane.ts';
import { installCrds } from './crds.ts';
import { RunningOperator } from './operator.ts';
import { eventually, sleep } from './wait.ts';

/** One control plane for the enclosing tests, and for each of them a namespace and whatever operators it starts. */
export function useCluster(crds = [], apiServerFlags = []) {
  const cluster = new TestCluster();
  beforeAll(async () => {
    cluster.plane = await ControlPlane.start(apiServerFlags);
    await installCrds(cluster.api, ...crds);
  }, 180_000);
  beforeEach(async () => {
    cluster.ns = await cluster.plane.createNamespace();
  });
  afterEach(() => Promise.all(cluster.operators.splice(0).map((operator) => operator.stop('SIGKILL'))));
  afterAll(() => cluster.plane?.stop());
  return cluster;
}

class TestCluster {
  operators = [];

  get api() {
    return this.plane.api;
  }

  /** Starts an operator. Unless `args` is given, it watches the test's namespace alone. */
  async start({ args = [`--namespace=${this.ns}`], waitUntilReady = true, ...options } = {}) {
    const operator = await RunningOperator.start(this.plane, { args, waitUntilReady: false, ...options });
    this.operators.push(operator);
    if (waitUntilReady) await operator.ready();
    return operator;
  }

  ref(kind, name) {
    return ref(kind, this.ns, name);
  }

  /** Waits until an object exists and matches. */
  sees(object, expected = {}, timeoutMs = undefined) {
    return eventually(async () => {
      const live = await this.api.get(object);
      expect(live).toMatchObject(expected);
      return live;
    }, timeoutMs);
  }

  /** Waits until `pick` of an object is exactly `expected`. */
  seesExactly(object, pick, expected) {
    return eventually(async () => expect(pick(await this.api.get(object))).toEqual(expected));
  }

  seesGone(object) {
    return this.seesExactly(object, (live) => live, undefined);
  }

  /** Waits for a condition about the parent's current generation. The type is `Synced` unless `expected` has one. */
  seesCondition(parent, expected, timeoutMs = undefined) {
    const wanted = expected.type ?? (parent.kind === 'ArgoCD' ? SYNCED : 'Synced');
    return eventually(async () => {
      const { metadata, status } = await this.api.get(parent);
      const condition = status?.conditions?.find(({ type }) => type === wanted);
      expect(condition).toMatchObject({ observedGeneration: metadata.generation, ...expected });
      return condition;
    }, timeoutMs);
  }

  async events(reason) {
    return (await this.api.list(ref('Event', this.ns))).filter((event) => event.reason === reason);
  }

  seesEvents(reason, expected) {
    return eventually(async () => expect(await this.events(reason)).toMatchObject(expected));
  }

  /** Asserts that an operator falls silent, and that the next one has nothing to write either. */
  async expectRest(operator, options = {}) {
    await operator.quiet();
    await operator.stop();
    const next = await this.start(options);
    await eventually(async () => expect(await next.passes()).toBeGreaterThan(0));
    await sleep(1200);
    expect(next.writes()).toEqual([]);
    return next;
  }
}
