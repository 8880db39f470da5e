import { describe, expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { execSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REASONS } from '../../src/api/problem.ts';
import { GATEWAY_CRDS, ROUTE_CRD } from '../fixtures/crds.ts';
import { cmdParams, serverDeployment, serverService } from '../fixtures/objects.ts';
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

async function applyStrictly(object, namespace = cluster.ns) {
  const placed = { ...object, metadata: { ...object.metadata, namespace } };
  const path = `${await cluster.api.path(placed)}?fieldManager=test&fieldValidation=Strict`;
  return cluster.api.send('PATCH', path, placed, 'application/apply-patch+yaml');
}

/** Applies a manifest, and waits until it is in sync if it is a parent. A failure shows the condition. */
async function converge(manifest, namespace) {
  const applied = await applyStrictly(manifest, namespace);
  if (!manifest.kind.startsWith('ArgoCD')) return applied;
  await cluster.seesCondition(applied, { status: 'True', message: expect.stringMatching(/^Every child/) });
  return applied;
}

/** The Argo CD that an example exposes. It has TLS on if the example speaks TLS to it. */
function backendOf({ spec }, instance) {
  const insecure = !/backendTLS|passthrough|reencrypt|"tls":true/.test(JSON.stringify(spec));
  if (spec.argocd) {
    const server = {
      ...instance.spec.server,
      insecure,
      ingress: undefined,
      grpc: { host: 'grpc.cd.example.com' },
    };
    return [
      { ...instance, metadata: { name: spec.argocd }, spec: { server } },
      serverService(undefined, `${spec.argocd}-server`),
    ];
  }
  return [
    { ...serverService(), metadata: { name: spec.service.name } },
    serverDeployment(),
    cmdParams(undefined, { 'server.insecure': String(insecure) }),
  ];
}

test('the plain manifests apply, and every manifest in the samples and the docs is accepted and converges', async () => {
  expect(await cluster.plane.kubectl(['apply', '-k', 'config/default'])).toMatchObject({
    code: 0,
    stderr: '',
  });
  await eventually(() => cluster.api.list(ref('ArgoCDExposure')));
  await cluster.start({
    args: [],
    user: { token: await cluster.plane.tokenFor('argocd-ingress-system', NAME) },
  });

  const blocks = PAGES.flatMap((page) =>
    [...read(page).matchAll(/^ *```yaml\n([^]*?)^ *```/gm)].flatMap(([, text]) => loadAll(text)),
  );
  const documented = blocks.filter((block) => block?.apiVersion);
  expect(documented.length).toBeGreaterThan(4);
  const [instance, ...exposures] = readObjects('config/samples');
  const samples = [];
  for (const sample of [instance, ...exposures]) samples.push(await converge(sample));
  for (const sample of samples) await cluster.api.delete(sample);

  // Examples share names and hosts, so each is tried alone.
  for (const manifest of documented) {
    const namespace = await cluster.plane.createNamespace();
    if (manifest.kind === 'ArgoCDExposure')
      for (const object of backendOf(manifest, instance)) await applyStrictly(object, namespace);
    await cluster.api.delete(await converge(manifest, namespace));
  }
});

test.each(['config/default/crd.yaml', 'config/default/operator.yaml'])(
  'Argo CD would show %s as Synced',
  async (file) => {
    expect(await cluster.plane.kubectl(['apply', '-f', file])).toMatchObject({ code: 0 });
    const args = ['diff', '-f', file, '--fail-on=drift,out-of-sync'];
    expect(await cli(args, { kubeconfig: cluster.plane.kubeconfig })).toMatchObject({ code: 0 });
  },
);

test('the manual has every flag, every reason and every page', async () => {
  const manual = PAGES.map(read).join('');
  const help = await Promise.all(
    ['run', 'render', 'diff', 'check', 'migrate', 'explain'].map(
      async (command) => (await cli([command, '--help'])).stdout,
    ),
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

  test('grants what the plain manifests do, with the cluster-scoped kinds in clusterPermissions', () => {
    const { permissions, clusterPermissions } = csv.spec.install.spec;
    const rules = readObjects('config/default/operator.yaml')
      .filter(({ kind, metadata }) => kind.endsWith('Role') && !/-(edit|view)$/.test(metadata.name))
      .flatMap((role) => role.rules);
    expect(new Set([...permissions[0].rules, ...clusterPermissions[0].rules])).toEqual(new Set(rules));
    expect(clusterPermissions[0].rules.flatMap(({ resources }) => resources)).toEqual([
      'ingressclasses',
      'gatewayclasses',
    ]);
  });

  test('replaces the release before it, in the catalog too', () => {
    const previous = readdirSync('test/fixtures/releases')
      .filter((release) => release !== version)
      .sort(new Intl.Collator('en', { numeric: true }).compare)
      .at(-1);
    const replaces = `${NAME}.v${previous}`;
    expect(csv.spec.replaces).toBe(replaces);
    expect(readObjects(`config/olm/catalog/${NAME}/catalog.yaml`)).toMatchObject([
      { schema: 'olm.package', defaultChannel: 'stable' },
      { name: 'stable', entries: [{ name: csv.metadata.name, replaces, skipRange: `<${version}` }] },
      { schema: 'olm.bundle', name: csv.metadata.name },
    ]);
  });

  test("gets two valid images from the manual's command", () => {
    const [command] = /^.*BUNDLE_IMAGE=.*(?=npm run generate$)/m.exec(read('docs/install.md'));
    const env = { PATH: process.env.PATH, IMAGE: 'team/operator' };
    expect(execSync(`${command} printenv IMAGE BUNDLE_IMAGE`, { env, encoding: 'utf8' })).toBe(
      `team/operator:${version}\nteam/operator-bundle:${version}\n`,
    );
  });

  test("has the package's version, as the chart does", () => {
    const [chart] = readObjects(`config/helm/${NAME}/Chart.yaml`);
    expect([csv.spec.version, chart.version, chart.appVersion]).toEqual([version, version, version]);
  });
});
