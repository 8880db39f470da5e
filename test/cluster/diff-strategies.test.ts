// What `diff` says about Argo CD, judged by the real controller under each of its diff strategies.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import { casesIn, installMutations, makeEdit, MUTATION_FLAGS, widgetCrd } from '../fixtures/drift-cases.ts';
import { httpRoute } from '../fixtures/workloads.ts';
import { ref } from '../support/api.ts';
import { ArgoCd, canRunController } from '../support/argocd.ts';
import { useCluster } from '../support/cluster.ts';
import { diff, diffReport, readerKubeconfig } from '../support/diff.ts';

const syncOptions = ['ServerSideApply=true'];
const STRATEGIES = {
  ClientSide: {},
  ServerSideApply: { syncOptions },
  ServerSideDiff: {
    syncOptions,
    annotations: { 'argocd.argoproj.io/compare-options': 'ServerSideDiff=true' },
  },
};

(canRunController() ? describe : describe.skip)('beside a real Argo CD', () => {
  const cluster = useCluster([GATEWAY_CRDS, widgetCrd()], MUTATION_FLAGS);
  let argo;
  beforeAll(async () => {
    [argo] = await Promise.all([
      ArgoCd.start(cluster.plane, { controller: true }),
      installMutations(cluster),
    ]);
  }, 240_000);

  test.concurrent.each(Object.keys(STRATEGIES))(
    'under %s, just the objects that diff names are OutOfSync, and both of its fixes work',
    async (strategy) => {
      const ns = strategy.toLowerCase();
      const scene = { plane: cluster.plane, ns };
      // What the server refuses makes a server-side diff fail for the whole Application.
      const cases = casesIn(ns, strategy === 'ClientSide' ? 'client-side' : 'server-side').filter(
        ({ cause }) => strategy === 'ClientSide' || !['DiscardedField', 'SyncRefused'].includes(cause),
      );
      const manifests = cases.map(({ want }) => want);
      await cluster.api.create(ref('Namespace', undefined, ns));
      const files = { 'all.yaml': cases.map(({ was }) => was) };
      const app = await argo.createApplication(ns, { ...STRATEGIES[strategy], namespace: ns, files });
      await app.sync();
      await app.commit({ 'all.yaml': cases.map(({ was, want, reapply }) => (reapply ? want : was)) });
      await app.sync();
      for (const each of cases) await makeEdit(cluster, each);
      await app.commit({ 'all.yaml': manifests });

      const outOfSync = async () => {
        const verdict = await app.verdict();
        expect(verdict.conditions).toEqual([]);
        return cases
          .filter(({ want }) => verdict.outOfSync.includes(`${want.kind}/${want.metadata.name}`))
          .map(({ title }) => title);
      };
      const { objects } = await diffReport(scene, manifests);
      const said = (test) =>
        cases
          .filter((_, index) =>
            objects[index].differences.some((it) => it.outOfSyncUnder.includes(strategy) && test(it)),
          )
          .map(({ title }) => title);
      expect(await outOfSync()).toEqual(said(() => true));

      await app.patch({ spec: load((await diff(scene, manifests, ['-o', 'ignore-differences'])).stdout) });
      expect(await outOfSync()).toEqual(said(({ cures }) => !cures.includes('IgnoreDifference')));

      // A fix never spells out a Secret.
      const harmless = cases.filter(({ drift, edit, want }) => !drift && !edit && want.kind !== 'Secret');
      const fixed = await diff(
        scene,
        harmless.map(({ want }) => want),
        ['-o', 'manifests'],
      );
      await app.patch({ spec: { ignoreDifferences: null } });
      await app.commit({ 'all.yaml': JSON.parse(fixed.stdout) });
      await app.sync();
      const remaining = await outOfSync();
      expect(harmless.map(({ title }) => title).filter((title) => remaining.includes(title))).toEqual([]);
    },
    240_000,
  );

  test.concurrent(
    'under RespectIgnoreDifferences, a rule into a list is withheld, and the cure lets a later change land',
    async () => {
      const route = (backend) => ({ ...httpRoute(backend), metadata: { name: 'web' } });
      const app = await argo.createApplication('respectful', {
        syncOptions: [...syncOptions, 'RespectIgnoreDifferences=true'],
        files: { 'route.yaml': route('v1') },
      });
      await app.sync();
      const scene = { plane: cluster.plane, ns: app.namespace };
      const { stdout } = await diff(scene, route('v1'), ['-o', 'ignore-differences']);
      expect(load(stdout)).toEqual({ ignoreDifferences: [] });
      expect(stdout).toMatch(/ServerSideDiff=true[^]*No rule for HTTPRoute/);
      const getOnly = await readerKubeconfig({ ...scene, api: cluster.api }, ['get']);
      expect((await diff(scene, route('v1'), ['-o', 'ignore-differences'], getOnly)).stdout).toBe(stdout);

      await app.patch({ metadata: { annotations: STRATEGIES.ServerSideDiff.annotations } });
      expect(await app.verdict()).toMatchObject({ status: 'Synced' });
      await app.commit({ 'route.yaml': route('v2') });
      await app.sync();
      expect((await diffReport(scene, route('v2'))).drift).toEqual([]);
    },
    240_000,
  );
});
