import operatorLibrary from '@dot-i/k8s-operator';
import { once, setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { ARGOCD, CONFIG_MAP, DEPLOYMENT, PARENT_TYPES, SERVICE } from '../api/resources.ts';
import { CHILD_KINDS } from '../kinds/all.ts';
import type { KubeClient } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import { Informer, type Listener } from '../kube/informer.ts';
import { messageOf } from '../object/text.ts';
import type { ResourceType } from '../object/types.ts';
import type { Logger } from '../runtime/logger.ts';
import { nap } from '../runtime/nap.ts';
import { Controller } from './controller.ts';
import { dryRun } from './dry-run.ts';
import { Priority } from './jobs.ts';
import { ConditionSupport } from './report/condition-support.ts';
import { describeWatch } from './report/health.ts';
import type { OperatorMetrics } from './report/metrics.ts';
import { Caches } from './watch/caches.ts';
import { CORE_TYPES, subscriptionFor } from './watch/subscriptions.ts';
import { unlabelledChildren } from './watch/unlabelled.ts';

// The library is CommonJS, so a default import is all of its exports.
const { default: Operator } = operatorLibrary as unknown as typeof import('@dot-i/k8s-operator');

const API_DISCOVERY_MAX_AGE_MS = 1000;
const START_UP_POLL_MS = 300;
const SWEEP_RETRY_MS = 30_000;
/** Each kind in each namespace has a sweep, and they all become due together. */
const SWEEPS_AT_ONCE = 4;

export interface OperatorOptions {
  client: KubeClient;
  logger: Logger;
  metrics: OperatorMetrics;
  /** Empty for all. */
  namespaces: string[];
  labelSelector: string | undefined;
  /** Whether a server's settings may be read from its Deployment and its ConfigMap. */
  hasDiscovery: boolean;
  isDryRun: boolean;
}

/** The operator's life cycle. It watches from `start` on, and writes only during `workUntil`. */
export class IngressOperator extends Operator {
  readonly caches: Caches;
  readonly #options: OperatorOptions;
  readonly #apis: Discovery;
  readonly #controller: Controller;
  readonly #watching = new AbortController();
  readonly #inTurn = pLimit(SWEEPS_AT_ONCE);
  #isWorking = false;

  constructor(options: OperatorOptions) {
    const restoreEnvironment = hideDefaultKubeconfig();
    super(options.logger);
    restoreEnvironment();
    const { client, logger, metrics, namespaces, hasDiscovery, isDryRun } = (this.#options = options);
    this.#apis = new Discovery(client, API_DISCOVERY_MAX_AGE_MS);
    const barred = hasDiscovery ? [] : [DEPLOYMENT, CONFIG_MAP];
    this.caches = new Caches({
      namespaces,
      barred,
      start: (type, namespace) => this.#watch(type, namespace),
    });
    this.#controller = new Controller({
      client: isDryRun ? dryRun(client) : client,
      caches: this.caches,
      conditionSupport: new ConditionSupport(client, logger),
      logger,
      metrics,
    });
    setMaxListeners(0, this.#watching.signal);
  }

  /** Resolves once `signal` has said to stop and the work in flight has finished. */
  async workUntil(signal: AbortSignal): Promise<void> {
    if (!signal.aborted) {
      this.#isWorking = true;
      this.#controller.queue.start();
      void this.#announceFirstRound();
      await once(signal, 'abort');
    }
    await this.#controller.queue.stop();
    this.stop();
  }

  override stop(): void {
    this.#watching.abort();
    super.stop();
  }

  protected init(): Promise<void> {
    const { namespaces } = this.#options;
    for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
      for (const type of CORE_TYPES) this.caches.need(type, namespace);
    }
    return Promise.resolve();
  }

  #watch(type: ResourceType, namespace: string | undefined): Informer {
    const { client, labelSelector, logger } = this.#options;
    const informer = new Informer({ ...subscriptionFor(type, labelSelector), namespace }, client, this.#apis);
    const isWatchedByLabel = type !== SERVICE && CHILD_KINDS.some((kind) => kind.type === type);
    const listener: Listener = {
      changed: (event, object) => {
        // A lost label looks like a deletion. A leader finds out in its next pass, and a standby has to remember.
        if (event === 'DELETED' && isWatchedByLabel && !this.#isWorking) {
          this.#controller.noteUnwatched(type, object);
        }
        void this.#controller.changed(type, object);
      },
      reset: () => {
        this.#logAvailability(informer);
        this.#controller.cacheWasReset(informer.subscription);
        if (isWatchedByLabel) void this.#sweep(informer);
      },
      connection: (cause, error) => {
        if (cause) {
          logger.warn(`cannot watch ${describeWatch(informer)}, and will keep trying: ${cause}`, { error });
        } else logger.info(`the watch of ${describeWatch(informer)} works again`);
      },
    };
    void informer.run(listener, this.#watching.signal);
    return informer;
  }

  /** Finds the children that a fresh list has left out. */
  async #sweep(informer: Informer): Promise<void> {
    const { client, logger } = this.#options;
    const { signal } = this.#watching;
    // On a large cluster this list is slow, so the writes of a start-up go first.
    if (!(await this.#untilStartedUp())) return;
    do {
      try {
        const children = await this.#inTurn(() => unlabelledChildren(informer, client, this.#apis, signal));
        for (const child of children) this.#controller.noteUnwatched(informer.subscription.type, child);
        return;
      } catch (error) {
        logger.debug(
          `cannot look for unlabelled ${describeWatch(informer)}, and will try again: ${messageOf(error)}`,
        );
      }
    } while (await nap(SWEEP_RETRY_MS, signal));
  }

  /** Without this line, a dry run that finds nothing to change would look as if it had not finished. */
  async #announceFirstRound(): Promise<void> {
    if (!(await this.#untilStartedUp())) return;
    const counts = PARENT_TYPES.map(
      (type) => `${type.kind}s: ${this.caches.allOf(type).flatMap(({ store }) => store.values()).length}`,
    );
    this.logger.info(`every parent has had its first pass (${counts.join(', ')}); watching for changes`);
  }

  /** Resolves once every list and the passes that follow from it are done. With false, the operator is stopping. */
  async #untilStartedUp(): Promise<boolean> {
    while (await nap(START_UP_POLL_MS, this.#watching.signal)) {
      const isListing = this.caches.informers.some(({ availability }) => availability.is === 'pending');
      if (!isListing && !(this.#isWorking && this.#controller.queue.hasWork(Priority.backlog))) return true;
    }
    return false;
  }

  #logAvailability(informer: Informer): void {
    const { availability, subscription } = informer;
    if (availability.is === 'synced') {
      this.logger.info(`watching ${describeWatch(informer)} as ${availability.apiVersion}`);
    }
    if (availability.is !== 'absent') return;
    if (subscription.type === ARGOCD) {
      this.logger.warn('the ArgoCD CRD (argocds.argoproj.io) is not installed; waiting for it');
    } else this.logger.debug(`${describeWatch(informer)} is not installed; waiting for it`);
  }
}

/**
 * The base class loads the default kubeconfig, and throws at one that kubectl accepts or that --kubeconfig replaces.
 * With none to find, it settles for a placeholder, to which no request is ever sent.
 */
function hideDefaultKubeconfig(): () => void {
  const { env } = process;
  process.env = { ...env, KUBECONFIG: undefined, HOME: undefined };
  return () => (process.env = env);
}
