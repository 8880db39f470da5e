import { conditionsAt } from '../../api/conditions.ts';
import { ARGOCD } from '../../api/resources.ts';
import type { KubeClient } from '../../kube/client.ts';
import { fetchSchema, schemaAddress } from '../../kube/openapi.ts';
import { valueAt } from '../../object/path.ts';
import type { KubeObject } from '../../object/types.ts';
import type { Logger } from '../../runtime/logger.ts';

const RECHECK_MS = 10_000;

/**
 * Whether the ArgoCD CRD keeps `status.conditions`; before argocd-operator v0.14 it prunes them.
 * Trying would tell, but at the price of a write on every restart, so the published schema is asked first.
 */
export class ConditionSupport {
  readonly #client: KubeClient;
  readonly #logger: Logger;
  #apiVersion: string | undefined;
  /** The answer, and the address of the schema that it holds for. */
  #known: { isKept: boolean; address: string | undefined } | undefined;
  #check: { expires: number; done: Promise<void> } | undefined;

  constructor(client: KubeClient, logger: Logger) {
    this.#client = client;
    this.#logger = logger;
  }

  async isKeptOn(argocd: KubeObject): Promise<boolean> {
    if (argocd.apiVersion !== this.#apiVersion) this.#known = this.#check = undefined;
    this.#apiVersion = argocd.apiVersion;
    if (conditionsAt(argocd.status).length > 0) this.noticed(true);
    if (this.#known?.isKept) return true;
    if (!this.#check || performance.now() > this.#check.expires) {
      // Where the schema cannot be had, the answer to a write tells instead.
      this.#check = {
        expires: performance.now() + RECHECK_MS,
        done: this.#askSchema(argocd.apiVersion).catch(() => undefined),
      };
    }
    await this.#check.done;
    return this.#known?.isKept ?? true;
  }

  noticed(isKept: boolean, address = this.#known?.address): void {
    if (!isKept && this.#known?.isKept !== false) {
      this.#logger.info(
        'the ArgoCD CRD has no status.conditions, so only Events and the log tell how an ArgoCD fares',
      );
    }
    this.#known = { isKept, address };
  }

  async #askSchema(apiVersion: string): Promise<void> {
    const address = await schemaAddress(this.#client, apiVersion);
    if (!address || address === this.#known?.address) return;
    const schema = await fetchSchema(this.#client, address, apiVersion, ARGOCD.kind);
    const fields = valueAt(schema, ['properties', 'status', 'properties']);
    const keepsUnknown = valueAt(schema, ['properties', 'status', 'x-kubernetes-preserve-unknown-fields']);
    this.noticed(!fields || Boolean(keepsUnknown ?? valueAt(fields, ['conditions'])), address);
  }
}
