import { BIN } from './cli.ts';
import { freePorts } from './processes.ts';
import { Proxy } from './proxy.ts';
import { eventually, sleep } from './wait.ts';

/** The built operator as a process, behind a proxy of its own that shows every request it makes. */
export class RunningOperator {
  static async start(plane, { args = [], user, env, intercept, waitUntilReady = true, bin = BIN } = {}) {
    const operator = new RunningOperator();
    operator.proxy = await Proxy.start(plane);
    operator.proxy.intercept = intercept;
    [operator.metricsPort, operator.probePort] = await freePorts(2);
    const flags = [
      `--metrics-bind-address=127.0.0.1:${operator.metricsPort}`,
      `--health-probe-bind-address=127.0.0.1:${operator.probePort}`,
    ];
    const KUBECONFIG = plane.writeKubeconfig({ port: operator.proxy.port, user });
    operator.process = plane.run(process.execPath, [bin, 'run', ...flags, ...args], { KUBECONFIG, ...env });
    if (waitUntilReady) await operator.ready();
    return operator;
  }

  ready() {
    return eventually(async () => {
      const { status, body } = await this.probe('/readyz');
      if (status !== 200 || body.includes('pending'))
        throw new Error(`not ready:\n${body}\n${this.process.output()}`);
    }, 40_000);
  }

  async probe(path, port = this.probePort) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`);
    return { status: response.status, body: await response.text() };
  }

  /** Each series by its full name, labels included. */
  async metrics() {
    const lines = (await this.probe('/metrics', this.metricsPort)).body.matchAll(/^([^#\s].*) (\S+)$/gm);
    return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
  }

  /** How many times it has reconciled a parent. */
  async passes() {
    return (await this.metrics())[
      'controller_runtime_reconcile_time_seconds_count{controller="argocd-ingress"}'
    ];
  }

  logs() {
    return [...this.process.output().matchAll(/^\{.*\}$/gm)].map(([line]) => JSON.parse(line));
  }

  /** Waits until nothing has been written for a while, and resolves with the position in the record of requests. */
  async quiet(forMs = 700) {
    const deadline = Date.now() + 40_000;
    for (;;) {
      const mark = this.proxy.requests.length;
      await sleep(forMs);
      const writes = this.writes(mark);
      if (writes.length === 0) return this.proxy.requests.length;
      if (Date.now() > deadline) throw new Error(`it keeps writing:\n${writes.join('\n')}`);
    }
  }

  /** Its write requests, but for those to the Lease. */
  writes(since = 0, containing = '') {
    return this.proxy
      .writes(since)
      .filter((write) => !write.includes('/leases') && write.includes(containing));
  }

  async stop(signal) {
    const result = await this.process.stop(signal);
    this.proxy.stop();
    return result;
  }
}
