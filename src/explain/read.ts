// Reads the selected Applications from Argo CD, a few at a time, and has each one explained.
import pLimit from 'p-limit';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { type ArgoCdClient, type Filter, isLoginFailure } from './argocd/client.ts';
import type { Application, ApplicationName, Rendering } from './argocd/types.ts';
import { explainApplication } from './explain-application.ts';
import { type Explanation, failed, outline } from './explanation.ts';
import { comparisonFailureOf, safeText } from './notes.ts';
import { type Observation, renderingsWanted } from './object-context.ts';

/** Each has one request under way at most. */
const APPLICATIONS_AT_ONCE = 8;

export type Selection = { names: ApplicationName[] } | { filter: Filter; includesSynced: boolean };

interface Target {
  name: ApplicationName;
  /** The Application, if the list has given it already. */
  listed?: Application;
}

export async function explainSelection(
  client: ArgoCdClient,
  selection: Selection,
  onProgress: (done: number, total: number) => void,
): Promise<Explanation[]> {
  const [settings, { targets, synced }] = await Promise.all([client.settings(), select(client, selection)]);
  const includesSynced = 'names' in selection || selection.includesSynced;
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  let done = 0;
  try {
    const explained = await limit.map(targets, async (target) => {
      const explanation = await explainOne(client, target, { settings, includesSynced });
      onProgress(++done, targets.length);
      return explanation;
    });
    return [...explained, ...synced];
  } finally {
    limit.clearQueue();
  }
}

/** The list has each sync status, so a Synced Application costs no further request. */
async function select(
  client: ArgoCdClient,
  selection: Selection,
): Promise<{ targets: Target[]; synced: Explanation[] }> {
  if ('names' in selection) return { targets: selection.names.map((name) => ({ name })), synced: [] };
  const listed = await client.list(selection.filter);
  // An empty answer must not pass for "all are Synced".
  if (listed.length === 0) {
    throw new Error('no Application matches, or the token lacks "applications, get" on those that do');
  }
  const isSettled = (it: Application): boolean =>
    !selection.includesSynced && it.status?.sync?.status === 'Synced' && !comparisonFailureOf(it);
  return {
    targets: listed
      .filter((it) => !isSettled(it))
      .map((it) => ({ name: { name: it.metadata.name, namespace: it.metadata.namespace }, listed: it })),
    synced: listed.filter(isSettled).map(outline),
  };
}

/** An error is reported for its Application alone. Only a refused login ends the whole run. */
async function explainOne(
  client: ArgoCdClient,
  { name, listed }: Target,
  shared: Pick<Observation, 'settings' | 'includesSynced'>,
): Promise<Explanation> {
  try {
    const application = listed ?? (await client.application(name));
    const failure = comparisonFailureOf(application);
    if (failure) return failed(outline(application), failure);

    const observation = { ...shared, application, resources: await client.managedResources(name) };
    const earlier = new Map<Rendering, KubeObject[]>();
    for (const rendering of renderingsWanted(observation)) {
      // Without it, as after a force-push, the causes that depend on it are marked as unconfirmed.
      earlier.set(rendering, await client.manifests(name, rendering).catch(() => []));
    }
    return explainApplication({ ...observation, earlier });
  } catch (error) {
    if (isLoginFailure(error)) throw error;
    return failed(name, safeText(messageOf(error)));
  }
}
