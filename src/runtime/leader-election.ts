import type { Logger } from './logger.ts';
import { nap } from './nap.ts';

/** The `spec` of a Lease. */
export interface LeaseRecord {
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  acquireTime?: string;
  renewTime?: string;
  leaseTransitions?: number;
}

export interface Lock {
  read(signal: AbortSignal): Promise<LeaseRecord | undefined>;
  /** Fails if the record has changed since it was last read or written here. */
  write(record: LeaseRecord, signal: AbortSignal): Promise<void>;
}

/** controller-runtime's defaults. */
const LEASE_MS = 15_000;
const RENEW_DEADLINE_MS = 10_000;
const RETRY_MS = 2_000;
const REQUEST_TIMEOUT_MS = RENEW_DEADLINE_MS / 2;

/** Leader election as client-go does it. Only this process's own clock is trusted, never a time in the record. */
export class LeaderElector {
  readonly #lock: Lock;
  readonly #identity: string;
  readonly #logger: Logger;
  #seen: { record: LeaseRecord | undefined; since: number } = { record: undefined, since: 0 };
  #leadsUntil = 0;
  #nap = new AbortController();

  constructor(lock: Lock, identity: string, logger: Logger) {
    this.#lock = lock;
    this.#identity = identity;
    this.#logger = logger;
  }

  /** Read from the clock, so it is right even if the process was frozen and no timer has fired yet. */
  get isLeading(): boolean {
    return performance.now() < this.#leadsUntil;
  }

  /** Tells a candidate that the record has changed, so that it need not wait for its next look. */
  nudge(): void {
    this.#nap.abort();
  }

  /** Resolves once this process leads, or once `signal` has ended the attempt. */
  async acquire(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.nudge());
    while (!signal.aborted) {
      this.#nap = new AbortController();
      if (await this.#attempt(REQUEST_TIMEOUT_MS)) return;
      const untilExpiry = this.#expiry() - performance.now();
      await nap(
        Math.min(RETRY_MS * (1 + Math.random() / 5), untilExpiry > 0 ? untilExpiry + 1 : RETRY_MS),
        this.#nap.signal,
      );
    }
  }

  /** Renews until `signal` says to stop, and then frees the lock. Throws if the lead is lost first. */
  async hold(signal: AbortSignal): Promise<void> {
    const remaining = (): number => Math.max(0, Math.ceil(this.#leadsUntil - performance.now()));
    while (await nap(Math.min(RETRY_MS, remaining()), signal)) {
      if (!this.isLeading) {
        throw new Error('lost the leader election: the Lease could not be renewed in time');
      }
      await this.#attempt(Math.min(REQUEST_TIMEOUT_MS, remaining()));
    }
    if (!this.isLeading) return;
    this.#leadsUntil = 0;
    const released = { ...this.#seen.record, holderIdentity: '', leaseDurationSeconds: 1 };
    await this.#lock
      .write(released, AbortSignal.timeout(REQUEST_TIMEOUT_MS))
      .catch((error: unknown) => this.#warn(error));
  }

  async #attempt(timeoutMs: number): Promise<boolean> {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      // A leader writes without reading first, and reads only if that fails.
      if (this.isLeading && (await this.#claim(signal).catch(() => false))) return true;
      this.#observe(await this.#lock.read(signal));
      const holder = this.#seen.record?.holderIdentity;
      if (!holder || holder === this.#identity || performance.now() >= this.#expiry()) {
        return await this.#claim(signal);
      }
      this.#leadsUntil = 0;
    } catch (error) {
      this.#warn(error);
    }
    return false;
  }

  async #claim(signal: AbortSignal): Promise<boolean> {
    const began = performance.now();
    const now = new Date().toISOString().replace('Z', '000Z');
    const before = this.#seen.record;
    const isRenewal = before?.holderIdentity === this.#identity;
    const record = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: LEASE_MS / 1000,
      acquireTime: isRenewal ? before.acquireTime : now,
      renewTime: now,
      leaseTransitions: before ? (before.leaseTransitions ?? 0) + (isRenewal ? 0 : 1) : 0,
    };
    await this.#lock.write(record, signal);
    this.#observe(record);
    this.#leadsUntil = began + RENEW_DEADLINE_MS;
    return true;
  }

  #observe(record: LeaseRecord | undefined): void {
    const before = this.#seen.record;
    const isSame =
      record?.holderIdentity === before?.holderIdentity && record?.renewTime === before?.renewTime;
    this.#seen = { record, since: isSame ? this.#seen.since : performance.now() };
  }

  #expiry(): number {
    return this.#seen.since + (this.#seen.record?.leaseDurationSeconds ?? 0) * 1000;
  }

  #warn(error: unknown): void {
    this.#logger.warn(`cannot read or write the Lease: ${(error as Error).message}`);
  }
}
