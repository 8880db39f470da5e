import operatorLibrary, { type ResourceEvent } from '@dot-i/k8s-operator';
import { once, setMaxListeners } from 'node:events';
import { ARGOCD } from '../api/resources.ts';
import { Discovery } from '../kube/discovery.ts';
import { Informer } from '../kube/informer.ts';
import type { KubeObject } from '../object/types.ts';
import { Caches } from './caches.ts';
import { Controller, type ControllerOptions } from './controller.ts';
import { describeWatch } from './health.ts';
import { subscriptionsFor } from './subscriptions.ts';

// The library is CommonJS, so a default import is all of its exports.
const {
  default: Operator,
  ResourceEventType,
  ResourceMetaImpl,
} = operatorLibrary as unknown as typeof import('@dot-i/k8s-operator');

const EVENT_TYPES = {
  ADDED: ResourceEventType.Added,
  MODIFIED: ResourceEventType.Modified,
  DELETED: ResourceEventType.Deleted,
};
const DISCOVERY_MAX_AGE_MS = 1000;

export interface OperatorOptions extends Omit<ControllerOptions, 'caches'> {
  /** Empty for all. */
  namespaces: string[];
  labelSelector: string | undefined;
}

/** The operator's life cycle. It watches from `start` on, and writes only during `workUntil`. */
export class IngressOperator extends Operator {
  readonly caches: Caches;
  readonly #controller: Controller;
  readonly #watching = new AbortController();

  constructor(options: OperatorOptions) {
    const restoreEnvironment = hideDefaultKubeconfig();
    super(options.logger);
    restoreEnvironment();
    const { client, namespaces, labelSelector } = options;
    const discovery = new Discovery(client, DISCOVERY_MAX_AGE_MS);
    this.caches = new Caches(
      subscriptionsFor(namespaces, labelSelector).map((each) => new Informer(each, client, discovery)),
    );
    this.#controller = new Controller({ ...options, caches: this.caches });
    setMaxListeners(0, this.#watching.signal);
  }

  /** Resolves once `signal` has said to stop and the work in flight has finished. */
  async workUntil(signal: AbortSignal): Promise<void> {
    if (!signal.aborted) {
      this.#controller.queue.start();
      await once(signal, 'abort');
    }
    await this.#controller.queue.stop();
    this.stop();
  }

  override stop(): void {
    this.#watching.abort();
  }

  protected async init(): Promise<void> {
    const onEvent = ({ object }: ResourceEvent): Promise<void> =>
      this.#controller.changed(object as KubeObject);
    for (const { type, namespace } of this.caches.informers.map(({ subscription }) => subscription)) {
      await this.watchResource(type.group, type.versions[0], type.plural, onEvent, namespace);
    }
  }

  /** The inherited watch ends the process at its first error, and resumes from nowhere. This one also picks the version. */
  // eslint-disable-next-line max-params -- the signature is the base class's
  protected override watchResource(
    group: string,
    _version: string,
    plural: string,
    onEvent: (event: ResourceEvent) => Promise<void>,
    namespace?: string,
  ): Promise<void> {
    const informer = this.caches.informers.find(
      ({ subscription: it }) =>
        it.type.group === group && it.type.plural === plural && it.namespace === namespace,
    );
    void informer?.run(
      {
        changed: (type, changed) => {
          const object = changed as ResourceEvent['object'];
          const meta = ResourceMetaImpl.createWithPlural(plural, object);
          void onEvent({ type: EVENT_TYPES[type], object, meta });
        },
        reset: () => {
          this.#logAvailability(informer);
          this.#controller.cacheWasReset();
        },
        connection: (cause) => {
          if (cause) {
            this.logger.warn(`cannot watch ${describeWatch(informer)}, and will keep trying: ${cause}`);
          } else this.logger.info(`the watch of ${describeWatch(informer)} works again`);
        },
      },
      this.#watching.signal,
    );
    return Promise.resolve();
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
