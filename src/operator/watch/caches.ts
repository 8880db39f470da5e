import type { Problem } from '../../api/problem.ts';
import type { Availability, Informer } from '../../kube/informer.ts';
import { resourcePath } from '../../kube/paths.ts';
import { resourceName } from '../../object/keys.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../../object/types.ts';

export interface CacheScope {
  /** Empty for all. */
  namespaces: string[];
  /** Kinds that are never watched. */
  barred: ResourceType[];
  /** Starts an informer. With no namespace, it is for the whole cluster. */
  start: (type: ResourceType, namespace: string | undefined) => Informer;
}

/** The operator's informers, by kind and namespace. Each is started when it is first needed. */
export class Caches {
  readonly informers: Informer[] = [];
  readonly #scope: CacheScope;
  readonly #namespaces: Set<string | undefined>;
  readonly #byType = new Map<ResourceType, Map<string | undefined, Informer>>();

  constructor(scope: CacheScope) {
    this.#scope = scope;
    this.#namespaces = new Set(scope.namespaces);
  }

  /** The informer that covers a namespace, started if need be. Nothing, if that is outside the operator's scope. */
  need(type: ResourceType, namespace: string | undefined): Informer | undefined {
    const running = this.of(type, namespace);
    const where = type.isClusterScoped || this.#namespaces.size === 0 ? undefined : namespace;
    if (running ?? this.#scope.barred.includes(type)) return running;
    if (where !== undefined && !this.#namespaces.has(where)) return undefined;
    const informer = this.#scope.start(type, where);
    this.informers.push(informer);
    this.#byType.set(
      type,
      (this.#byType.get(type) ?? new Map<string | undefined, Informer>()).set(where, informer),
    );
    return informer;
  }

  /** Like `need`, but starts nothing. */
  of(type: ResourceType, namespace: string | undefined): Informer | undefined {
    const informers = this.#byType.get(type);
    return informers?.get(undefined) ?? informers?.get(namespace);
  }

  allOf(type: ResourceType): Informer[] {
    return [...(this.#byType.get(type)?.values() ?? [])];
  }

  find(type: ResourceType, name: string, namespace: string | undefined): KubeObject | undefined {
    return this.of(type, namespace)?.store.get(type.isClusterScoped ? undefined : namespace, name);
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
        message: `the cluster does not serve ${api}; install its CRD, or expose Argo CD in another way`,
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
