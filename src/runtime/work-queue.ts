import { type Backoff, delayAfter } from './backoff.ts';

export interface QueueObserver {
  added(): void;
  started(waitedMs: number): void;
  finished(tookMs: number): void;
  failed: (key: string, error: unknown) => void;
}

export interface QueueOptions {
  /** One entry for each priority, the most urgent first: its keys start only while fewer than this many run. */
  concurrency: number[];
  backoff: Backoff;
  work: (key: string, priority: number) => Promise<void>;
  observer: QueueObserver;
}

/** Keys that are waiting to be worked on. A key waits at most once, and never runs twice at the same time. */
export class WorkQueue {
  readonly #options: QueueOptions;
  /** For each priority, when each key began to wait, in order of arrival. */
  readonly #lanes: Map<string, number>[];
  readonly #running = new Map<string, { priority: number; since: number; done: Promise<void> }>();
  /** Keys that were added while they ran, with their priority. */
  readonly #again = new Map<string, number>();
  readonly #timers = new Map<string, { due: number; timer: NodeJS.Timeout }>();
  readonly #failures = new Map<string, number>();
  #state: 'new' | 'started' | 'stopped' = 'new';
  #isDispatchDue = false;

  constructor(options: QueueOptions) {
    this.#options = options;
    this.#lanes = options.concurrency.map(() => new Map<string, number>());
  }

  get depths(): number[] {
    return this.#lanes.map((lane) => lane.size);
  }

  /** How long each running key has run, in milliseconds. */
  get runningFor(): number[] {
    return [...this.#running.values()].map(({ since }) => performance.now() - since);
  }

  /** Whether a key of this priority is waiting or running. */
  hasWork(priority: number): boolean {
    return (
      Boolean(this.#lanes[priority]?.size) ||
      [...this.#running.values()].some((it) => it.priority === priority)
    );
  }

  add(key: string, priority: number): void {
    if (this.#running.has(key)) {
      this.#again.set(key, Math.min(priority, this.#again.get(key) ?? priority));
      return;
    }
    const current = this.#lanes.findIndex((lane) => lane.has(key));
    if (current >= 0 && current <= priority) return;
    const since = this.#lanes[current]?.get(key);
    this.#lanes[current]?.delete(key);
    this.#lanes[priority]?.set(key, since ?? performance.now());
    if (since === undefined) this.#options.observer.added();
    this.#dispatchSoon();
  }

  /** Of two delays for one key, the one that ends first wins. */
  addAfter(key: string, priority: number, delayMs: number): void {
    const due = performance.now() + delayMs;
    const earlier = this.#timers.get(key);
    if (this.#state === 'stopped' || (earlier && earlier.due <= due)) return;
    clearTimeout(earlier?.timer);
    const timer = setTimeout(() => {
      this.#timers.delete(key);
      this.add(key, priority);
    }, delayMs);
    this.#timers.set(key, { due, timer });
  }

  /** Keys that were added before this are kept, so a standby is ready when its turn comes. */
  start(): void {
    if (this.#state === 'new') this.#state = 'started';
    this.#dispatchSoon();
  }

  /** Starts nothing more, and resolves when what is running has finished. */
  async stop(): Promise<void> {
    this.#state = 'stopped';
    for (const { timer } of this.#timers.values()) clearTimeout(timer);
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  /** Waits a tick, so that the keys of one burst start in order of priority. */
  #dispatchSoon(): void {
    if (this.#isDispatchDue) return;
    this.#isDispatchDue = true;
    // Not a microtask: work that needs no I/O would otherwise chain on, and keep new events from being read.
    setImmediate(() => {
      this.#isDispatchDue = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (const [priority, lane] of this.#lanes.entries()) {
      for (const [key, since] of lane) {
        if (this.#state !== 'started' || this.#running.size >= (this.#options.concurrency[priority] ?? 0)) {
          return;
        }
        lane.delete(key);
        this.#options.observer.started(performance.now() - since);
        // The work begins after this line, so that it is known to be running if it adds its own key.
        this.#running.set(key, {
          priority,
          since: performance.now(),
          done: Promise.resolve().then(() => this.#run(key, priority)),
        });
      }
    }
  }

  async #run(key: string, priority: number): Promise<void> {
    const { work, observer, backoff } = this.#options;
    const began = performance.now();
    try {
      await work(key, priority);
      this.#failures.delete(key);
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      observer.failed(key, error);
      this.addAfter(key, priority, delayAfter(failures, backoff));
    }
    observer.finished(performance.now() - began);
    this.#running.delete(key);
    const again = this.#again.get(key);
    this.#again.delete(key);
    if (again !== undefined) this.add(key, again);
    this.#dispatchSoon();
  }
}
