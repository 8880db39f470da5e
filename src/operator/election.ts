import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { FIELD_MANAGER } from '../api/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { Informer } from '../kube/informer.ts';
import { LEASE, LeaseLock } from '../kube/lease.ts';
import { shortHash } from '../object/text.ts';
import { LeaderElector } from '../runtime/leader-election.ts';
import type { Logger } from '../runtime/logger.ts';

/** Deployments that manage different parents must not wait for one another. */
export function leaseNameFor(namespaces: string[], labelSelector: string | undefined): string {
  if (namespaces.length === 0 && !labelSelector) return FIELD_MANAGER;
  return `${FIELD_MANAGER}-${shortHash(JSON.stringify([namespaces.toSorted(), labelSelector]), 8)}`;
}

/** This process's part in the election on one Lease. */
export class Election {
  readonly #elector: LeaderElector;
  readonly #watch: Informer;
  readonly #logger: Logger;
  readonly #lease: string;

  constructor(client: KubeClient, { namespace, name }: { namespace: string; name: string }, logger: Logger) {
    this.#elector = new LeaderElector(
      new LeaseLock(client, namespace, name),
      `${hostname()}_${randomUUID()}`,
      logger,
    );
    this.#watch = new Informer(
      { type: LEASE, namespace, fieldSelector: `metadata.name=${name}` },
      client,
      new Discovery(client, 0),
    );
    this.#logger = logger;
    this.#lease = `${namespace}/${name}`;
  }

  get isLeading(): boolean {
    return this.#elector.isLeading;
  }

  /** Waits for the Lease, and holds it until `work` has ended. Throws as soon as the Lease is lost. */
  async whileLeading(work: () => Promise<void>, stopping: AbortSignal): Promise<void> {
    await this.#win(stopping);
    if (!this.isLeading && stopping.aborted) return;
    this.#logger.info(`leading, with the Lease ${this.#lease}`);
    const finished = new AbortController();
    await Promise.all([this.#elector.hold(finished.signal), work().finally(() => finished.abort())]);
  }

  /** The watch is what makes a handover quick. */
  async #win(stopping: AbortSignal): Promise<void> {
    this.#logger.info(`waiting for the Lease ${this.#lease}`);
    const watching = new AbortController();
    const nudge = (): void => this.#elector.nudge();
    void this.#watch.run({ changed: nudge, reset: nudge, connection: nudge }, watching.signal);
    await this.#elector.acquire(stopping);
    watching.abort();
  }
}
