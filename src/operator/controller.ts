import { EXPOSURE } from '../api/resources.ts';
import { CHILD_KINDS } from '../kinds/all.ts';
import { hasCode } from '../kube/errors.ts';
import type { Collection } from '../kube/list-watch.ts';
import { messageOf } from '../object/text.ts';
import { controllerOf, isOfType, type KubeObject, type ResourceType } from '../object/types.ts';
import type { Logger } from '../runtime/logger.ts';
import { WorkQueue } from '../runtime/work-queue.ts';
import { type ApiClient, SkippedWrite } from './dry-run.ts';
import { CONCURRENCY, type Job, parseParentKey, Priority, type Schedule } from './jobs.ts';
import { Children } from './reconcile/children.ts';
import { HostClaims } from './reconcile/host-claims.ts';
import { Ledger } from './reconcile/ledger.ts';
import type { PassResult, StepResult } from './reconcile/pass.ts';
import { reconcile } from './reconcile/reconcile.ts';
import type { ConditionSupport } from './report/condition-support.ts';
import type { OperatorMetrics } from './report/metrics.ts';
import { Reporter } from './report/reporter.ts';
import { RecordingView } from './watch/cache-view.ts';
import type { Caches } from './watch/caches.ts';
import { CORE_TYPES } from './watch/subscriptions.ts';
import { parentKeyOf, Triggers } from './watch/triggers.ts';

/** A name that an unwatched object has taken is polled this often, and at most so many times a second in all. */
const POLL_MS = 2000;
const POLLS_PER_SECOND = 10;

export interface ControllerOptions {
  client: ApiClient;
  caches: Caches;
  conditionSupport: ConditionSupport;
  logger: Logger;
  metrics: OperatorMetrics;
}

/** Joins the queue to the three kinds of work: a pass over a parent, its status, and an Event. */
export class Controller {
  readonly queue: WorkQueue;
  readonly #options: ControllerOptions;
  readonly #children: Children;
  readonly #triggers: Triggers;
  readonly #reporter: Reporter;
  readonly #claims = new HostClaims((key) => this.#schedule('sync', key, Priority.backlog));
  readonly #ledgers = new Map<string, Ledger>();
  readonly #polling = new Set<string>();
  #areClaimsStale = true;

  readonly #schedule: Schedule = (job, key, priority, delayMs) => {
    if (delayMs === undefined) this.queue.add(`${job} ${key}`, priority);
    else this.queue.addAfter(`${job} ${key}`, priority, delayMs);
  };

  constructor(options: ControllerOptions) {
    const { client, caches, logger, metrics } = (this.#options = options);
    this.#children = new Children(client, caches);
    this.#triggers = new Triggers(caches, this.#schedule);
    this.#reporter = new Reporter({ ...options, schedule: this.#schedule });

    const jobs: Record<Job, (key: string, priority: number) => Promise<void>> = {
      sync: (key, priority) => this.#sync(key, priority),
      status: (key) => this.#reporter.send(key).catch(unlessSkipped),
      event: (key) => this.#reporter.events.send(key),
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
          { error },
        );
      }),
    });
    metrics.exposeQueue(this.queue, Math.max(...CONCURRENCY));
  }

  async changed(type: ResourceType, object: KubeObject): Promise<void> {
    if (!(await this.#children.isEcho(object))) this.#triggers.changed(type, object);
  }

  /** A pass with nothing to do costs microseconds and no request, so a new list simply wakes every parent. */
  cacheWasReset({ type, namespace }: Collection): void {
    // Waking everyone for each namespace's list would be quadratic. So only the last list of a kind does that.
    if (namespace !== undefined && this.#isPending([type])) {
      this.#triggers.wakeAll(namespace);
      return;
    }
    this.#areClaimsStale = true;
    this.#triggers.wakeAll();
    // Some of these may be gone.
    for (const key of this.#ledgers.keys()) this.#schedule('sync', key, Priority.backlog);
  }

  /** Tells the parent's next pass of a child that may exist outside the cache. */
  noteUnwatched(type: ResourceType, child: KubeObject): void {
    const key = parentKeyOf(child);
    const uid = controllerOf(child)?.uid;
    if (!key || (this.#ledgers.get(key)?.parentUid ?? uid) !== uid) return;
    this.#ledgerOf(key, uid).record({ type, name: child.metadata.name }, { type: 'observed', exists: true });
    this.#schedule('sync', key, Priority.backlog);
  }

  async #sync(key: string, priority: number): Promise<void> {
    const { caches, metrics } = this.#options;
    const began = performance.now();
    // Acting before these are listed would write what the next pass takes back.
    if (this.#isPending(CORE_TYPES)) return;
    const parent = caches.find(...parseParentKey(key));
    if (!parent || parent.metadata.deletionTimestamp) {
      this.#forget(key);
      return;
    }

    const result = await this.#pass(key, parent).catch((error: unknown) => {
      metrics.threw(performance.now() - began);
      throw error;
    });
    metrics.passed(key, result, performance.now() - began);
    if (result.is === 'waiting') return;
    this.#scheduleNext(key, result.steps, result.needsPolling);
    this.#reporter.tellWrites(
      parent,
      result.steps.flatMap(({ write }) => write ?? []),
      priority,
    );
    if (result.is === 'settled') {
      this.#reporter.tellFindings(parent, result.findings, result.status, priority);
    }
  }

  async #pass(key: string, parent: KubeObject): Promise<PassResult> {
    if (isOfType(parent, EXPOSURE) && this.#isPending(CHILD_KINDS.map(({ type }) => type))) {
      return { is: 'waiting' };
    }
    this.#seedClaims();
    this.#reporter.passBegins(key);
    return reconcile({
      parent,
      view: this.#triggers.viewFor(key, parent.metadata.namespace ?? ''),
      ledger: this.#ledgerOf(key, parent.metadata.uid),
      children: this.#children,
      claims: this.#claims,
      logger: this.#options.logger,
    });
  }

  #seedClaims(): void {
    if (!this.#areClaimsStale) return;
    this.#areClaimsStale = false;
    for (const parent of this.#triggers.parents().filter(({ metadata }) => !metadata.deletionTimestamp)) {
      const view = new RecordingView(this.#options.caches, parent.metadata.namespace, () => undefined);
      this.#claims.seed(parent, this.#children.controlledBy(parent), view);
    }
  }

  #scheduleNext(key: string, steps: StepResult[], needsPolling: boolean): void {
    const delays = steps.flatMap((step) => ('retryInMs' in step ? (step.retryInMs ?? []) : []));
    if (delays.length > 0) this.#schedule('sync', key, Priority.edit, Math.ceil(Math.min(...delays)));

    if (!needsPolling) return void this.#polling.delete(key);
    this.#polling.add(key);
    this.#schedule(
      'sync',
      key,
      Priority.backlog,
      Math.max(POLL_MS, (this.#polling.size / POLLS_PER_SECOND) * 1000),
    );
  }

  #ledgerOf(key: string, parentUid: string | undefined): Ledger {
    const known = this.#ledgers.get(key);
    const ledger = known && known.parentUid === parentUid ? known : new Ledger(parentUid);
    this.#ledgers.set(key, ledger);
    return ledger;
  }

  /** Every parent is woken when the last cache of a kind stops being pending. */
  #isPending(types: ResourceType[]): boolean {
    return types.some((type) =>
      this.#options.caches.allOf(type).some(({ availability }) => availability.is === 'pending'),
    );
  }

  #forget(key: string): void {
    this.#ledgers.delete(key);
    this.#polling.delete(key);
    for (const memory of [this.#claims, this.#triggers, this.#reporter, this.#options.metrics]) {
      memory.forget(key);
    }
  }
}

function unlessSkipped(error: unknown): void {
  if (!(error instanceof SkippedWrite)) throw error;
}
