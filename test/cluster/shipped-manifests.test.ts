import { describe, expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REASONS } from '../../src/api/problem.ts';
import { GATEWAY_CRDS, ROUTE_CRD } from '../fixtures/crds.ts';
import { ref } from '../support/api.ts';
import { cli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { readObjects, REFERENCE_DATA, SMALL_ARGOCD_CRD, withReal } from '../support/crds.ts';
import { eventually } from '../support/wait.ts';

const NAME = 'argocd-ingress-operator';
const CSV_FILE = `config/olm/bundle/manifests/${NAME}.clusterserviceversion.yaml`;
const PAGES = ['README.md', ...readdirSync('docs').map((page) => join('docs', page))];
const read = (file) => readFileSync(file, 'utf8');

const cluster = useCluster([
  withReal(SMALL_ARGOCD_CRD, 'argocd-v0.18.0.yaml').at(-1)[1],
  withReal(GATEWAY_CRDS, 'gateway-api-v1.6.1').at(-1)[1],
  ROUTE_CRD,
  ...(REFERENCE_DATA ? [join(REFERENCE_DATA, 'crds/olm-clusterserviceversion.yaml')] : []),
]);

async function applyStrictly(object) {
  const placed = { ...object, metadata: { ...object.metadata, namespace: cluster.ns } };
  const path = `${await cluster.api.path(placed)}?fieldManager=test&fieldValidation=Strict`;
  return cluster.api.send('PATCH', path, placed, 'application/apply-patch+yaml');
}

test('the plain manifests apply, and every manifest in the samples and the docs is accepted and converges', async () => {
  expect(await cluster.plane.kubectl(['apply', '-k', 'config/default'])).toMatchObject({
    code: 0,
    stderr: '',
  });
  await eventually(() => cluster.api.list(ref('ArgoCDExposure')));
  await cluster.start({
    args: [`--namespace=${cluster.ns}`],
    user: { token: await cluster.plane.tokenFor('argocd-ingress-system', NAME) },
  });

  const blocks = PAGES.flatMap((page) =>
    [...read(page).matchAll(/^ *```yaml\n([^]*?)^ *```/gm)].flatMap(([, text]) => loadAll(text)),
  );
  const documented = blocks.filter((block) => block.apiVersion);
  expect(documented.length).toBeGreaterThan(4);
  const [instance, ...exposures] = readObjects('config/samples');
  for (const manifest of [instance, ...exposures, ...documented]) {
    const applied = await applyStrictly(manifest);
    if (manifest.kind.startsWith('ArgoCD')) await cluster.seesCondition(applied, { status: 'True' });
    if (manifest.kind === 'ArgoCD') await applyStrictly(instance);
  }
});

test('the manual has every flag, every reason and every page', async () => {
  const manual = PAGES.map(read).join('');
  const help = await Promise.all(
    ['run', 'render', 'diff'].map(async (command) => (await cli([command, '--help'])).stdout),
  );
  const flags = help.join('').match(/--(?!help)[-a-z]+/g);
  expect([...flags, ...REASONS].filter((word) => !manual.includes(word))).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

describe('the OLM bundle', () => {
  const [csv] = readObjects(CSV_FILE);
  const { version } = JSON.parse(read('package.json'));

  (REFERENCE_DATA ? test : test.skip)("has a CSV that OLM's own CRD accepts strictly", async () => {
    expect((await applyStrictly(csv)).spec).toMatchObject(csv.spec);
    await expect(applyStrictly({ ...csv, spec: { ...csv.spec, instalModes: [] } })).rejects.toThrow(
      'instalModes',
    );
  });

  test('owns just ArgoCDExposure, needs nothing that OLM v1 refuses, and takes its namespaces from OLM', () => {
    expect(csv.spec.customresourcedefinitions).toEqual({
      owned: [expect.objectContaining({ kind: 'ArgoCDExposure' })],
    });
    expect(Object.keys(csv.spec)).toEqual(
      expect.not.arrayContaining(['apiservicedefinitions', 'nativeAPIs', 'webhookdefinitions']),
    );
    expect(csv.spec.installModes).toContainEqual({ type: 'AllNamespaces', supported: true });
    expect(csv.spec.install.spec.deployments[0].spec.template.spec.containers[0].env).toEqual([
      {
        name: 'WATCH_NAMESPACE',
        valueFrom: { fieldRef: { fieldPath: "metadata.annotations['olm.targetNamespaces']" } },
      },
    ]);
    expect(readdirSync('config/olm/bundle/metadata')).toEqual(['annotations.yaml']);
  });

  test("has the package's version, as the chart does", () => {
    const [chart] = readObjects(`config/helm/${NAME}/Chart.yaml`);
    expect([csv.spec.version, chart.version, chart.appVersion]).toEqual([version, version, version]);
  });
});
