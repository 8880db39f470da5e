// Reads the selected Applications from Argo CD, a few at a time, and has each one explained.
import pLimit from 'p-limit';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { type ArgoCdClient, type Filter, isLoginFailure } from './argocd/client.ts';
import type { Application, ApplicationName, Rendering, Settings } from './argocd/types.ts';
import { explainApplication, renderingsWanted } from './explain-application.ts';
import { type Explanation, failed, outline } from './explanation.ts';
import { comparisonFailureOf, safeText } from './notes.ts';

/** Each has one request under way at most. */
const APPLICATIONS_AT_ONCE = 8;

export type Selection = { names: ApplicationName[] } | { filter: Filter; includesSynced: boolean };

export async function survey(
  client: ArgoCdClient,
  selection: Selection,
  onProgress: (done: number, total: number) => void,
): Promise<Explanation[]> {
  const [settings, { names, synced }] = await Promise.all([client.settings(), select(client, selection)]);
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  let done = 0;
  try {
    const explained = await limit.map(names, async (name) => {
      const explanation = await explainOne(client, name, settings);
      onProgress(++done, names.length);
      return explanation;
    });
    return [...explained, ...synced];
  } finally {
    limit.clearQueue();
  }
}

/** The list has each verdict, so a Synced Application costs no further request. */
async function select(
  client: ArgoCdClient,
  selection: Selection,
): Promise<{ names: ApplicationName[]; synced: Explanation[] }> {
  if ('names' in selection) return { names: selection.names, synced: [] };
  const listed = await client.list(selection.filter);
  // An empty answer must not pass for "all are Synced".
  if (listed.length === 0) {
    throw new Error('no Application matches, or the token lacks "applications, get" on those that do');
  }
  const isSettled = ({ status }: Application): boolean =>
    !selection.includesSynced && status?.sync?.status === 'Synced';
  return {
    names: listed
      .filter((it) => !isSettled(it))
      .map(({ metadata: { name, namespace } }) => ({ name, namespace })),
    synced: listed.filter(isSettled).map(outline),
  };
}

/** One Application's trouble costs no other its answer. Only a login that is refused ends the survey. */
async function explainOne(
  client: ArgoCdClient,
  name: ApplicationName,
  settings: Settings,
): Promise<Explanation> {
  try {
    const application = await client.application(name);
    const failure = comparisonFailureOf(application);
    if (failure) return failed(outline(application), failure);

    const observation = { application, settings, resources: await client.managedResources(name) };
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
