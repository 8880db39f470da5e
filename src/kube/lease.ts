import type { KubeObject, ResourceType } from '../object/types.ts';
import type { LeaseRecord, Lock } from '../runtime/leader-election.ts';
import type { KubeClient } from './client.ts';
import { resourcePath } from './paths.ts';

export const LEASE: ResourceType = {
  group: 'coordination.k8s.io',
  versions: ['v1'],
  kind: 'Lease',
  plural: 'leases',
};

export class LeaseLock implements Lock {
  readonly #client: KubeClient;
  readonly #address: { apiVersion: string; plural: string; namespace: string; name: string };
  #lease: KubeObject | undefined;

  constructor(client: KubeClient, namespace: string, name: string) {
    this.#client = client;
    this.#address = { apiVersion: `${LEASE.group}/v1`, plural: LEASE.plural, namespace, name };
  }

  async read(signal: AbortSignal): Promise<LeaseRecord | undefined> {
    this.#lease = await this.#client.find({ path: resourcePath(this.#address), signal });
    return this.#lease?.spec as LeaseRecord | undefined;
  }

  async write(spec: LeaseRecord, signal: AbortSignal): Promise<void> {
    const { apiVersion, name } = this.#address;
    this.#lease = await this.#client.send({
      method: this.#lease ? 'PUT' : 'POST',
      path: resourcePath({ ...this.#address, name: this.#lease && name }),
      body: { apiVersion, kind: LEASE.kind, metadata: this.#lease?.metadata ?? { name }, spec },
      signal,
    });
  }
}
