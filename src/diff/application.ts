// Finds the Application that deploys an object, since a cure that is safe under one Application can harm another.
import type { SyncSettings } from '../diagnose/cures.ts';
import { syncSettingsOf } from '../diagnose/sync-settings.ts';
import { listAt, textAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import type { Cluster } from './cluster.ts';

/** An Application outside Argo CD's own namespace is tracked as `namespace_name`. */
const TRACKED_NAME = /^(?:([-a-z0-9]+)_)?([a-z0-9][-a-z0-9.]*)(?::|$)/;

/** Empty, if the Application cannot be read. */
export async function settingsFor(live: KubeObject, cluster: Cluster): Promise<SyncSettings> {
  const { labels = {}, annotations = {} } = live.metadata;
  const trackingId = annotations['argocd.argoproj.io/tracking-id'];
  const mark = trackingId ?? labels['argocd.argoproj.io/instance'] ?? labels['app.kubernetes.io/instance'];
  const [, namespace, name] = TRACKED_NAME.exec(mark ?? '') ?? [];
  if (!name) return {};
  const candidates = await cluster.applicationsNamed(name, namespace);
  const [first, ...others] = candidates.filter((it) => mayDeploy(it, live)).map(syncSettingsOf);
  if (!first || others.length === 0) return first ?? {};
  return { respectsIgnoreDifferences: [first, ...others].some((it) => it.respectsIgnoreDifferences) };
}

/** Helm charts set the instance label too, and two Argo CDs may each have an Application of one name. */
function mayDeploy(application: KubeObject, { kind, metadata }: KubeObject): boolean {
  const resources = listAt(application, ['status', 'resources']);
  return (
    resources.length === 0 ||
    resources.some((it) => textAt(it, ['kind']) === kind && textAt(it, ['name']) === metadata.name)
  );
}
