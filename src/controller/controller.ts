import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import type { Logger } from '../runtime/logger.ts';
import { WorkQueue } from '../runtime/work-queue.ts';
import type { Caches } from './caches.ts';
import { Children } from './children.ts';
import { Converger } from './converger.ts';
import { Executor, type Outcome } from './executor.ts';
import { CONCURRENCY, type Job, Priority, type Schedule } from './keys.ts';
import type { OperatorMetrics } from './metrics.ts';
import { Reconciler } from './reconciler.ts';
import { Reporter } from './reporter.ts';
import { Triggers } from './triggers.ts';

export interface ControllerOptions {
  client: KubeClient;
  caches: Caches;
  logger: Logger;
  metrics: OperatorMetrics;
  isDryRun: boolean;
}

/** Joins the queue to the three kinds of work: a pass over a parent, its status, and an Event. */
export class Controller {
  readonly queue: WorkQueue;
  readonly #metrics: OperatorMetrics;
  readonly #children: Children;
  readonly #triggers: Triggers;
  readonly #reconciler: Reconciler;

  readonly #schedule: Schedule = (job, key, priority, delayMs) => {
    if (delayMs === undefined) this.queue.add(`${job} ${key}`, priority);
    else this.queue.addAfter(`${job} ${key}`, priority, delayMs);
  };

  constructor({ client, caches, logger, metrics, isDryRun }: ControllerOptions) {
    const schedule = this.#schedule;
    const children = (this.#children = new Children(client, caches));
    const converger = new Converger(caches, children, new Executor(children, logger, isDryRun));
    const reporter = new Reporter({ client, caches, schedule, logger, isDryRun });
    this.#metrics = metrics;
    this.#triggers = new Triggers(caches, schedule);
    this.#reconciler = new Reconciler({
      caches,
      triggers: this.#triggers,
      converger,
      reporter,
      schedule,
      isDryRun,
    });

    const jobs: Record<Job, (key: string, priority: number) => Promise<void>> = {
      sync: (key, priority) => this.#sync(key, priority),
      status: (key) => reporter.send(key),
      event: (key) => reporter.events.send(key),
    };
    this.queue = new WorkQueue({
      concurrency: CONCURRENCY,
      backoff: { firstMs: 50, maxMs: 30_000 },
      work: (entry, priority) => {
        const [job, key] = entry.split(' ') as [Job, string];
        return jobs[job](key, priority);
      },
      observer: metrics.queueObserver((entry, error) => {
        logger.log(
          hasCode(error, 409) ? 'debug' : 'error',
          `${entry} failed, and will be tried again: ${messageOf(error)}`,
        );
      }),
    });
    metrics.exposeQueue(this.queue, Math.max(...CONCURRENCY));
    metrics.exposeProblems(reporter.outOfSync);
  }

  async changed(object: KubeObject): Promise<void> {
    if (!(await this.#children.isEcho(object))) this.#triggers.changed(object);
  }

  /** A pass with nothing to do costs microseconds and no request, so a new list simply wakes every parent. */
  cacheWasReset(): void {
    this.#triggers.wakeAll();
    for (const key of this.#reconciler.known) this.#schedule('sync', key, Priority.backlog);
  }

  async #sync(key: string, priority: number): Promise<void> {
    const began = performance.now();
    const outcomes = await this.#reconciler
      .reconcile(key, priority)
      .catch((error: unknown): Outcome[] => [{ error: error as Error }]);
    this.#metrics.passed(outcomes, performance.now() - began);
    const error = outcomes.find((outcome) => outcome.error)?.error;
    if (error) throw error;
  }
}
