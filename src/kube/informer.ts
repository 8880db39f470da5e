import type { KubeClient } from './client.ts';
import type { Discovery } from './discovery.ts';
import { ApiListWatch } from './list-watch.ts';
import { Reflector, type Subscription } from './reflector.ts';

export type { Availability, Listener, Subscription } from './reflector.ts';

/** A reflector that reads from the API server. */
export class Informer extends Reflector {
  constructor(subscription: Subscription, client: KubeClient, discovery: Discovery) {
    super(subscription, new ApiListWatch(subscription, client, discovery));
  }
}
