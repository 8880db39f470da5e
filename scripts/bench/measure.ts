import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { BIN } from '../../test/support/cli.ts';

export const median = (values) => values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)];
export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const sixteenAtATime = (items, act) => pLimit(16).map(items, act);

export async function timed(act) {
  const began = performance.now();
  await act();
  return performance.now() - began;
}

/** Linux only, as `VmHWM` is. */
export function peakMemoryMiB({ child }) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;
}

/** User and system time, which Linux counts in hundredths of a second. */
export function cpuMs({ child }) {
  const [user, system] = readFileSync(`/proc/${child.pid}/stat`, 'utf8')
    .split(') ')[1]
    .split(' ')
    .slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

/** Started as users start it. Its two ports are moved to loopback, and nothing else is set. */
export function startOperator(plane, args = []) {
  const ports = ['--metrics-bind-address=127.0.0.1:0', '--health-probe-bind-address=127.0.0.1:0'];
  return plane.run(process.execPath, [BIN, 'run', ...ports, ...args]);
}

/** Follows a collection from now on. `until(test)` resolves at the first later event that passes. */
export async function follow(api, collection) {
  const path = await api.collectionPath(collection);
  const { metadata } = await api.send('GET', `${path}?limit=1`);
  const response = await api.open('GET', `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`);
  const waiting = new Set();
  createInterface({ input: response })
    .on('error', () => {})
    .on('line', (line) => {
      const { object, type } = JSON.parse(line);
      for (const check of waiting) check(object, type);
    });
  const until = (test, timeoutMs = 600_000) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`no such change to a ${collection.kind} in ${timeoutMs} ms`)),
        timeoutMs,
      );
      waiting.add(function check(object, type) {
        if (!test(object, type)) return;
        waiting.delete(check);
        clearTimeout(timer);
        resolve(performance.now());
      });
    });
  return { until, stop: () => response.destroy() };
}

/** Resolves once `count` different objects have passed `test`. */
export function untilCount(watch, count, test = () => true) {
  const seen = new Set();
  return watch.until(
    (object, type) => type !== 'DELETED' && test(object) && seen.add(object.metadata.uid).size >= count,
  );
}

/** How many write requests the API server has had, by its own count. Its own Leases are left out. */
export async function writeCount(api, resources = /./) {
  const lines = (await api.send('GET', '/metrics')).matchAll(/^apiserver_request_total\{(.*)\} (\S+)$/gm);
  return [...lines]
    .filter(
      ([, labels]) =>
        /verb="(POST|PUT|PATCH|APPLY|DELETE)"/.test(labels) &&
        !labels.includes('"leases"') &&
        resources.test(labels),
    )
    .reduce((sum, [, , count]) => sum + Number(count), 0);
}

export function report(measure, ours, against = undefined, unit = 'ms') {
  const show = (value) => `${value.toFixed(value < 100 && !Number.isInteger(value) ? 1 : 0)} ${unit}`.trim();
  const comparison = against
    ? `${against.name} ${show(against.value)}: ${(ours / against.value).toFixed(2)}x`
    : '';
  console.log(`${measure.padEnd(62)} ${show(ours).padStart(10)}   ${comparison}`);
}
