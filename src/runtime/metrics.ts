// The metrics that any controller has, under controller-runtime's names so that its dashboards work.
import { collectDefaultMetrics, Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { QueueObserver, WorkQueue } from './work-queue.ts';

export type ReconcileResult = 'success' | 'error' | 'requeue' | 'requeue_after';

const RESULTS: ReconcileResult[] = ['success', 'error', 'requeue', 'requeue_after'];
const RECONCILE_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const QUEUE_BUCKETS = exponentialBuckets(0.0001, 10, 8);

export class RuntimeMetrics {
  readonly registry = new Registry();
  readonly #controller: { controller: string };
  readonly #queue: { name: string; controller: string };

  readonly #reconciles = this.counter('controller_runtime_reconcile_total', 'Passes, by result.', [
    'controller',
    'result',
  ]);
  readonly #errors = this.counter('controller_runtime_reconcile_errors_total', 'Passes that failed.', [
    'controller',
  ]);
  readonly #terminalErrors = this.counter(
    'controller_runtime_terminal_reconcile_errors_total',
    'Passes that met a fault which no retry can cure.',
    ['controller'],
  );
  readonly #reconcileTime = this.#histogram(
    'controller_runtime_reconcile_time_seconds',
    'Time per pass.',
    ['controller'],
    RECONCILE_BUCKETS,
  );
  readonly #requests = this.counter('rest_client_requests_total', 'Requests to the API server.', [
    'code',
    'method',
    'host',
  ]);
  readonly #adds = this.counter('workqueue_adds_total', 'Keys added to the queue.', ['name', 'controller']);
  readonly #retries = this.counter('workqueue_retries_total', 'Keys retried after a failure.', [
    'name',
    'controller',
  ]);
  readonly #waitTime = this.#histogram(
    'workqueue_queue_duration_seconds',
    'Time that a key waited.',
    ['name', 'controller'],
    QUEUE_BUCKETS,
  );
  readonly #workTime = this.#histogram(
    'workqueue_work_duration_seconds',
    'Time that a key ran.',
    ['name', 'controller'],
    QUEUE_BUCKETS,
  );

  constructor(controller: string) {
    this.#controller = { controller };
    this.#queue = { name: controller, controller };
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 200 });
    // A counter that first appears at 1 is invisible to rate().
    for (const result of RESULTS) this.#reconciles.inc({ controller, result }, 0);
    for (const counter of [this.#errors, this.#terminalErrors]) counter.inc(this.#controller, 0);
    for (const counter of [this.#adds, this.#retries]) counter.inc(this.#queue, 0);
  }

  counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  /** A gauge that is read at each scrape. */
  gauge(
    name: string,
    help: string,
    labelNames: string[],
    read: () => [Record<string, string | number>, number][],
  ): void {
    const gauge = new Gauge({
      name,
      help,
      labelNames,
      registers: [this.registry],
      collect: () => {
        for (const [labels, value] of read()) gauge.set(labels, value);
      },
    });
  }

  reconciled(result: ReconcileResult, tookMs: number, isTerminal: boolean): void {
    this.#reconciles.inc({ ...this.#controller, result });
    this.#reconcileTime.observe(this.#controller, tookMs / 1000);
    if (result === 'error') this.#errors.inc(this.#controller);
    if (isTerminal) this.#terminalErrors.inc(this.#controller);
  }

  requested(host: string, method: string, code: number | undefined): void {
    this.#requests.inc({ host, method, code: code ?? '<error>' });
  }

  queueObserver(onFailure: QueueObserver['failed']): QueueObserver {
    return {
      added: () => this.#adds.inc(this.#queue),
      started: (waitedMs) => this.#waitTime.observe(this.#queue, waitedMs / 1000),
      finished: (tookMs) => this.#workTime.observe(this.#queue, tookMs / 1000),
      failed: (key, error) => {
        this.#retries.inc(this.#queue);
        onFailure(key, error);
      },
    };
  }

  exposeQueue(queue: WorkQueue, workers: number): void {
    const single = (name: string, help: string, labels: Record<string, string>, read: () => number): void =>
      this.gauge(name, help, Object.keys(labels), () => [[labels, read()]]);
    const seconds = (): number[] => queue.runningFor.map((ms) => ms / 1000);

    this.gauge('workqueue_depth', 'Keys that wait.', ['name', 'controller', 'priority'], () =>
      // As in controller-runtime, a lower number is less urgent.
      queue.depths.map((depth, lane) => [{ ...this.#queue, priority: 0 - lane * 100 }, depth]),
    );
    single('workqueue_unfinished_work_seconds', 'Time spent on running keys.', this.#queue, () =>
      seconds().reduce((sum, each) => sum + each, 0),
    );
    single(
      'workqueue_longest_running_processor_seconds',
      'Time spent on the oldest running key.',
      this.#queue,
      () => Math.max(0, ...seconds()),
    );
    single('controller_runtime_active_workers', 'Keys that run.', this.#controller, () => seconds().length);
    single(
      'controller_runtime_max_concurrent_reconciles',
      'Keys that may run at once.',
      this.#controller,
      () => workers,
    );
  }

  exposeLeadership(name: string, isLeading: () => boolean): void {
    this.gauge('leader_election_master_status', '1 while this process leads.', ['name'], () => [
      [{ name }, Number(isLeading())],
    ]);
  }

  #histogram(name: string, help: string, labelNames: string[], buckets: number[]): Histogram {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.registry] });
  }
}
