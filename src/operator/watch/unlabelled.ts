import type { KubeClient } from '../../kube/client.ts';
import type { Discovery } from '../../kube/discovery.ts';
import type { Informer } from '../../kube/informer.ts';
import { ApiListWatch } from '../../kube/list-watch.ts';
import type { KubeObject } from '../../object/types.ts';
import { childLabel } from './subscriptions.ts';
import { parentKeyOf } from './triggers.ts';

/** The children that an informer cannot see, because they lost their label while nothing was watching. */
export async function unlabelledChildren(
  { subscription, availability }: Informer,
  client: KubeClient,
  apis: Discovery,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  if (availability.is !== 'synced') return [];
  const { type, namespace } = subscription;
  const collection = { type, namespace, labelSelector: childLabel(type).join('!='), metadataOnly: true };
  const found: KubeObject[] = [];
  const keep = (object: KubeObject): void => {
    if (parentKeyOf(object)) found.push(object);
  };
  await new ApiListWatch(collection, client, apis).list(availability.apiVersion, keep, signal);
  return found;
}
