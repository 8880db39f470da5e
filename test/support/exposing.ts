import { expect } from '@jest/globals';
import { argocd, exposure, serverService } from '../fixtures/objects.ts';

export const saying = (reason, text, more = {}) => ({
  reason,
  message: expect.stringContaining(text),
  ...more,
});

/** An operator, an ArgoCD with its Service, and an exposure of it. */
export async function expose(cluster, fields, server = { insecure: true }, name = 'public') {
  await cluster.api.create(serverService(cluster.ns));
  const instance = await cluster.api.create(
    argocd(cluster.ns, { server: { host: 'cd.example.com', ...server } }),
  );
  const operator = await cluster.start();
  const parent = await cluster.api.create(exposure(cluster.ns, { argocd: 'argocd', ...fields }, name));
  return { operator, instance, parent };
}
