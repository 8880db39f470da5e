import type { Problem } from '../api/problem.ts';
import { INGRESS_CLASS } from '../api/resources.ts';
import type { Availability, Informer } from '../kube/informer.ts';
import { resourcePath } from '../kube/paths.ts';
import { resourceName } from '../object/keys.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../object/types.ts';

/** The operator's informers, by kind and namespace. */
export class Caches {
  readonly informers: Informer[];
  readonly #byType = new Map<ResourceType, Map<string | undefined, Informer>>();

  constructor(informers: Informer[]) {
    this.informers = informers;
    for (const informer of informers) {
      const { type, namespace } = informer.subscription;
      this.#byType.set(
        type,
        (this.#byType.get(type) ?? new Map<string | undefined, Informer>()).set(namespace, informer),
      );
    }
  }

  /** Nothing, for a namespace that is not watched. */
  of(type: ResourceType, namespace: string | undefined): Informer | undefined {
    const informers = this.#byType.get(type);
    return informers?.get(undefined) ?? informers?.get(namespace);
  }

  allOf(type: ResourceType): Informer[] {
    return [...(this.#byType.get(type)?.values() ?? [])];
  }

  find(type: ResourceType, namespace: string | undefined, name: string): KubeObject | undefined {
    return this.of(type, namespace)?.store.get(type === INGRESS_CLASS ? undefined : namespace, name);
  }

  availability(type: ResourceType, namespace: string | undefined): Availability {
    return this.of(type, namespace)?.availability ?? { is: 'absent' };
  }

  /** Why nothing can be done with a kind, if that is so. */
  problemWith(type: ResourceType, namespace: string | undefined): Problem | undefined {
    const availability = this.availability(type, namespace);
    const api = resourceName(type);
    if (availability.is === 'absent') {
      return {
        reason: 'ApiNotInstalled',
        message: `the cluster does not serve ${api}; install its CRD, and it is picked up`,
      };
    }
    if (availability.is !== 'unavailable') return undefined;
    return {
      reason: 'ApiUnavailable',
      message: `${api} cannot be read, so nothing is changed: ${availability.cause}`,
    };
  }

  /** The version that is being watched, which is also the one to write. */
  apiVersion(type: ResourceType, namespace: string | undefined): string {
    const availability = this.availability(type, namespace);
    return availability.is === 'synced'
      ? availability.apiVersion
      : apiVersionOf(type.group, type.versions[0]);
  }

  path(type: ResourceType, namespace: string | undefined, name?: string, subresource?: string): string {
    return resourcePath({
      apiVersion: this.apiVersion(type, namespace),
      plural: type.plural,
      namespace,
      name,
      subresource,
    });
  }
}
