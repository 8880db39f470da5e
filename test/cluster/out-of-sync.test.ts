// The two reports of false drift that the project began with, judged by Argo CD's own controller.
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { load, loadAll } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GATEWAY_CRDS } from '../fixtures/crds.ts';
import { httpRoute, service, withDivisor } from '../fixtures/workloads.ts';
import { ArgoCd, canRunController } from '../support/argocd.ts';
import { useCluster } from '../support/cluster.ts';
import { REFERENCE_DATA, withReal } from '../support/crds.ts';
import { diff, diffReport } from '../support/diff.ts';
import { asYaml } from '../support/git.ts';

const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
const SYNCED = { status: 'Synced', outOfSync: [], conditions: [] };
const divisor = (list, container, variable) =>
  `spec.template.spec.${list}[name=${container}].env[name=${variable}].valueFrom.resourceFieldRef.divisor`;
const crossplaneDivisors = (name) => [
  ...['GOMAXPROCS', 'GOMEMLIMIT'].map((variable) => divisor('containers', name, variable)),
  ...['GOMAXPROCS', 'GOMEMLIMIT'].map((variable) => divisor('initContainers', 'crossplane-init', variable)),
];
const backendRef = (...fields) => fields.map((field) => `spec.rules[0].backendRefs[0].${field}`);
const parentRef = (...fields) => fields.map((field) => `spec.parentRefs[0].${field}`);
const chart = (file) => readFileSync(join(REFERENCE_DATA, 'cases', file), 'utf8');

// `fields` has, for each object that Argo CD trips on, the fields that cause it.
// `edit` is a real change right beside one of them.
const REPORTS = [
  {
    report: 'crossplane/crossplane#4509',
    namespace: 'crossplane-system',
    edit: ['Deployment', (spec) => (divisorOf(spec).divisor = '1Mi')],
    ...(REFERENCE_DATA
      ? {
          manifests: chart('crossplane-v1.13.2.yaml'),
          fields: {
            'Deployment/crossplane': crossplaneDivisors('crossplane'),
            'Deployment/crossplane-rbac-manager': crossplaneDivisors('crossplane'),
          },
        }
      : {
          manifests: asYaml([withDivisor(), service([{ port: 80 }])]),
          fields: { 'Deployment/web': [divisor('containers', 'app', 'GOMEMLIMIT')] },
        }),
  },
  {
    report: 'argoproj/argo-helm#3538',
    namespace: 'argo-cd',
    edit: ['HTTPRoute', (spec) => (spec.rules[0].backendRefs[0].kind = 'ServiceImport')],
    ...(REFERENCE_DATA
      ? {
          manifests: chart('argo-cd-8.6.3.yaml'),
          fields: { 'HTTPRoute/argo-cd-argocd-server': backendRef('group', 'kind') },
        }
      : {
          manifests: asYaml([httpRoute(), service([{ port: 80 }])]),
          fields: {
            'HTTPRoute/web': [
              ...parentRef('group', 'kind'),
              ...backendRef('group', 'kind', 'weight'),
              'spec.rules[0].matches',
            ],
          },
        }),
  },
];

function divisorOf({ template }) {
  return template.spec.containers[0].env.find(({ name }) => name === 'GOMEMLIMIT').valueFrom.resourceFieldRef;
}

(canRunController() ? describe : describe.skip)('with ServerSideApply=true', () => {
  const cluster = useCluster([withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0').at(-1)[1]]);
  let argo;
  beforeAll(async () => {
    argo = await ArgoCd.start(cluster.plane, { controller: true });
  }, 180_000);

  describe.each(REPORTS)('$report', ({ namespace, manifests, fields, edit: [editedKind, edit] }) => {
    const outOfSync = { status: 'OutOfSync', outOfSync: Object.keys(fields).sort(), conditions: [] };
    let app;
    const target = () => ({ plane: cluster.plane, ns: namespace });

    beforeAll(async () => {
      await cluster.plane.createNamespace(namespace);
      const options = { namespace, files: {}, syncOptions: ['ServerSideApply=true'] };
      app = await argo.createApplication(namespace, options);
    });

    // Each fix starts from the report as it was filed: just synced, and OutOfSync all the same.
    beforeEach(async () => {
      await app.patch({
        metadata: { annotations: { [COMPARE_OPTIONS]: null } },
        spec: { ignoreDifferences: null },
      });
      await app.commit({ 'chart.yaml': manifests });
      await app.sync();
      expect(await app.verdict()).toEqual(outOfSync);
    }, 180_000);

    async function fix(output) {
      const { code, stdout, stderr } = await diff(target(), manifests, ['-o', output]);
      expect({ code, stderr }).toMatchObject({ code: 0 });
      return stdout;
    }

    /** The fields that `diff` blames for OutOfSync, by object. */
    function blamed({ objects }) {
      const entries = objects.map(({ kind, name, differences }) => [
        `${kind}/${name}`,
        new Set(differences.filter((difference) => difference.outOfSync).map(({ path }) => path)),
      ]);
      return Object.fromEntries(entries.filter(([, paths]) => paths.size > 0));
    }

    async function expectRealChangeToLand() {
      const objects = loadAll(manifests).filter(Boolean);
      const object = objects.find(({ kind }) => kind === editedKind);
      edit(object.spec);
      await app.commit({ 'chart.yaml': objects });
      expect(await app.verdict()).toMatchObject({ outOfSync: [`${object.kind}/${object.metadata.name}`] });
      await app.sync();
      expect(await diffReport(target(), objects)).toMatchObject({ code: 0, drift: [] });
      expect(await app.verdict()).toEqual(SYNCED);
    }

    test('diff names the fields and finds no drift, and its manifests are Synced as they stand', async () => {
      const report = await diffReport(target(), manifests);
      expect(report).toMatchObject({ code: 0, drift: [] });
      expect(blamed(report)).toEqual(
        Object.fromEntries(Object.entries(fields).map(([object, paths]) => [object, new Set(paths)])),
      );

      const fixed = await fix('manifests');
      await app.commit({ 'chart.yaml': fixed });
      expect(await app.verdict()).toEqual(SYNCED);
      expect(blamed(await diffReport(target(), fixed))).toEqual({});
    });

    test("diff's ignore rules make it Synced, and hide no real change", async () => {
      await app.patch({ spec: load(await fix('ignore-differences')) });
      expect(await app.verdict()).toEqual(SYNCED);
      await expectRealChangeToLand();
    });

    test('ServerSideDiff=true makes it Synced, and hides no real change', async () => {
      await app.patch({ metadata: { annotations: { [COMPARE_OPTIONS]: 'ServerSideDiff=true' } } });
      expect(await app.verdict()).toEqual(SYNCED);
      await expectRealChangeToLand();
    });
  });
});
