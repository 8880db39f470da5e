// `explain` beside a real Argo CD, whose controller judges each cause and each patch.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { loadAll } from 'js-yaml';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { crd, GATEWAY_CRDS } from '../fixtures/crds.ts';
import { deployment, httpRoute, withDivisor } from '../fixtures/workloads.ts';
import { ref } from '../support/api.ts';
import { ArgoCd, canRunController } from '../support/argocd.ts';
import { ARGOCD_VERSION } from '../support/binaries.ts';
import { cli } from '../support/cli.ts';
import { ControlPlane } from '../support/control-plane.ts';
import { installCrds, REFERENCE_DATA, withReal } from '../support/crds.ts';
import { asYaml } from '../support/git.ts';
import { CASE_CRDS, CASES, explainer, stageCase } from '../support/out-of-sync.ts';
import { eventually, sleep } from '../support/wait.ts';

const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
const SERVER_SIDE = ['ServerSideApply=true'];
const SYNCED = { status: 'Synced', outOfSync: [] };
// A patch never turns on the server-side diff of a release in which it is beta.
const IS_BETA = /^(2|3\.0)\./.test(ARGOCD_VERSION);
const NEED_SERVER_SIDE_DIFF = ['route-with-respect', 'claim-template'];
const SLOW = 300_000;

// The Loki chart needs this kind. As in prometheus-operator's CRD, a relabeling has a default action.
const listOf = (properties) => ({ type: 'array', items: open(properties) });
const open = (properties) => ({ type: 'object', properties, 'x-kubernetes-preserve-unknown-fields': true });
const SERVICE_MONITOR_CRD = crd({
  group: 'monitoring.coreos.com',
  kind: 'ServiceMonitor',
  plural: 'servicemonitors',
  spec: open({
    endpoints: listOf({ relabelings: listOf({ action: { type: 'string', default: 'replace' } }) }),
  }),
});

const configMap = (data, name = 'settings') => ({ ...ref('ConfigMap', undefined, name), data });
const chartOf = (objects) => ({
  'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 0.1.0\n',
  'templates/all.yaml': asYaml(objects),
});
const namesOf = ({ objects }) => objects.map(({ kind, name }) => `${kind}/${name}`).sort();
const causesByPath = ({ objects }) =>
  Object.fromEntries(
    objects.flatMap(({ differences }) => differences.map(({ path, cause }) => [path, cause])),
  );

(canRunController() ? describe : describe.skip)('explain', () => {
  let plane, remote, argo, server, token, explain;

  beforeAll(async () => {
    await Promise.all([
      ControlPlane.start().then((it) => (plane = it)),
      ControlPlane.start().then((it) => (remote = it)),
    ]);
    await installCrds(
      plane.api,
      withReal(GATEWAY_CRDS, 'gateway-api-v1.4.0').at(-1)[1],
      SERVICE_MONITOR_CRD,
      ...CASE_CRDS,
    );
    argo = await ArgoCd.start(plane, {
      controller: true,
      remotePorts: [remote.port],
      // The default since Argo CD 3.0.
      settings: { 'application.resourceTrackingMethod': 'annotation' },
      accounts: { reader: ['applications, get, */*'], nobody: [] },
    });
    server = await argo.startServer();
    token = await argo.tokenFor('reader');
    explain = explainer(server, token);
  }, SLOW);
  afterAll(() => Promise.all([plane?.stop(), remote?.stop()]));

  async function synced(name, objects, options = {}) {
    const app = await argo.createApplication(name, { files: { 'app.yaml': objects }, ...options });
    await app.sync();
    return app;
  }

  /** The JSON report on an Application, which must name just the objects that Argo CD holds OutOfSync. */
  async function explained(app) {
    const { status, outOfSync } = await app.verdict();
    const { code, stdout, stderr } = await explain(app.name, '-o', 'json');
    expect({ code, stderr }).toEqual({ code: status === 'Synced' ? 0 : 1, stderr: '' });
    const [report] = JSON.parse(stdout).applications;
    expect(namesOf(report).filter((name) => name !== `Application/${app.name}`)).toEqual(outOfSync);
    return report;
  }

  async function applyPatch(app) {
    const patch = JSON.parse((await explain(app.name, '-o', 'patch')).stdout);
    await app.patch(patch);
    return patch;
  }

  /** Commits and syncs. Resolves with the first object as it then is. */
  async function land(app, objects) {
    await app.commit({ 'app.yaml': objects });
    expect((await app.verdict()).status).toBe('OutOfSync');
    await app.sync();
    const [{ apiVersion, kind, metadata }] = objects;
    return plane.api.get(ref(kind, metadata.namespace ?? app.namespace, metadata.name, apiVersion));
  }

  const setArgoCdCm = (data) => plane.api.patch(ref('ConfigMap', 'argocd', 'argocd-cm'), { data });

  test.concurrent.each(CASES)(
    '$name is a case of $cause',
    async (it) => {
      const app = await stageCase(argo, it);
      const report = await explained(app);
      expect([...new Set(report.objects.map(({ cause }) => cause))]).toEqual([it.cause]);
      expect(report.missedDrift).toEqual([]);
      if (it.says) expect(JSON.stringify(report.objects)).toContain(it.says);
      if (!it.curable) return expect(report.patch).toEqual({});

      await applyPatch(app);
      if (IS_BETA && NEED_SERVER_SIDE_DIFF.includes(it.name)) {
        return expect((await explain(app.name, '-o', 'patch')).stderr).toContain('stays OutOfSync');
      }
      expect(await app.verdict()).toMatchObject(SYNCED);
      const later = loadAll(it.read('later.yaml') ?? it.read('manifest.yaml'));
      later[0].metadata.labels = { commit: 'later' };
      const live = await land(app, later);
      expect(live.metadata.labels).toMatchObject({ commit: 'later' });
      if (it.path('later.yaml')) expect(live).toMatchObject(later[0]);
    },
    SLOW,
  );

  describe('with a webhook that moves images to a mirror', () => {
    let webhook;
    beforeAll(async () => {
      webhook = createServer(argo.certificate, async (request, response) => {
        const review = await json(request);
        const { image } = review.request.object.spec.template.spec.containers[0];
        const value = image.replace(/^(mirror\.example\.test\/)?/, 'mirror.example.test/');
        const patch = btoa(
          JSON.stringify([{ op: 'replace', path: '/spec/template/spec/containers/0/image', value }]),
        );
        const answer = { uid: review.request.uid, allowed: true, patchType: 'JSONPatch', patch };
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ ...review, request: undefined, response: answer }));
      }).listen(0, '127.0.0.1');
      await once(webhook, 'listening');
      await plane.api.create({
        ...ref('MutatingWebhookConfiguration', undefined, 'mirror', 'admissionregistration.k8s.io/v1'),
        webhooks: [
          {
            name: 'mirror.example.test',
            admissionReviewVersions: ['v1'],
            sideEffects: 'None',
            matchConditions: [{ name: 'named', expression: "object.metadata.name == 'mirrored'" }],
            rules: [
              {
                apiGroups: ['apps'],
                apiVersions: ['v1'],
                resources: ['deployments'],
                operations: ['CREATE', 'UPDATE'],
              },
            ],
            clientConfig: {
              url: `https://127.0.0.1:${webhook.address().port}`,
              caBundle: btoa(argo.certificate.cert),
            },
          },
        ],
      });
    });
    afterAll(() => webhook.close().closeAllConnections());
    const mirrored = (image) => [deployment({ image }, {}, {}, 'mirrored')];

    test.concurrent.each([
      ['client-side', [], 'IgnoreDifference'],
      ['server-side', SERVER_SIDE, IS_BETA ? 'IgnoreDifference' : 'ServerSideDiff'],
    ])(
      'it finds the rewrite under a %s apply, and a later image still lands',
      async (name, syncOptions, patchedBy) => {
        const app = await synced(`mirror-${name}`, mirrored('app:1'), { syncOptions });
        // The sync is of an earlier revision now, as in a repository that many share.
        await app.commit({ README: 'unrelated' });
        const live = 'mirror.example.test/app:1';
        expect((await explained(app)).objects[0].differences).toMatchObject([
          { cause: 'AdmissionRewrite', expected: 'app:1', live, patchedBy },
        ]);

        await applyPatch(app);
        expect(await app.verdict()).toMatchObject(SYNCED);
        const later = await land(app, mirrored('app:2'));
        expect(later.spec.template.spec.containers[0].image).toBe('mirror.example.test/app:2');
      },
      SLOW,
    );

    test.concurrent(
      'it does not take the rewrite of a chart for an unstable render',
      async () => {
        const app = await synced('mirror-chart', [], {
          files: chartOf(mirrored('app:1')),
          syncOptions: SERVER_SIDE,
        });
        expect((await explained(app)).objects).toMatchObject([{ cause: 'AdmissionRewrite' }]);
        await applyPatch(app);
        // The cause is unconfirmed, so it gets no ignore rule.
        expect((await app.verdict()).status).toBe(IS_BETA ? 'OutOfSync' : 'Synced');
      },
      SLOW,
    );
  });

  describe('among other changes', () => {
    test.concurrent(
      'it tells a field that git removed from the defaults beside it, and hides only those',
      async () => {
        const route = httpRoute();
        const timed = structuredClone(route);
        timed.spec.rules[0].timeouts = { request: '5s' };
        const app = await synced('git-ahead', timed, { syncOptions: SERVER_SIDE });
        await app.commit({ 'app.yaml': route });
        expect(causesByPath(await explained(app))).toMatchObject({
          'spec.rules[0].timeouts': 'PendingChange',
          'spec.rules[0].backendRefs[0].kind': 'ServerDefault',
        });

        await applyPatch(app);
        const cured = await explained(app);
        expect(cured.strategy).toBe(IS_BETA ? 'ServerSideApply' : 'ServerSideDiff');
        expect(causesByPath(cured)).toEqual({ 'spec.rules[0].timeouts': 'PendingChange' });
      },
      SLOW,
    );

    test.concurrent.each([
      ['ClientSide', {}],
      ['ServerSideApply', { syncOptions: SERVER_SIDE }],
      [
        'ServerSideDiff',
        { syncOptions: SERVER_SIDE, annotations: { [COMPARE_OPTIONS]: 'ServerSideDiff=true' } },
      ],
    ])(
      'it names who edited what under %s, lists missed drift apart, and prints no secret',
      async (strategy, options) => {
        const secret = { ...ref('Secret', undefined, 'db'), stringData: { password: 'first-password' } };
        const app = await synced(
          `edited-${strategy.toLowerCase()}`,
          [deployment(), secret, configMap({ a: '1' })],
          options,
        );
        const kubectl = (...args) => plane.kubectl(['-n', app.namespace, ...args]);
        await kubectl('set', 'image', 'deployment/web', 'app=app:hotfix');
        await kubectl('set', 'env', 'deployment/web', 'DEBUG=1');
        await kubectl('patch', 'secret', 'db', '-p', '{"stringData":{"password":"second-password"}}');
        await app.commit({ 'app.yaml': [deployment(), secret, configMap({ a: '2' })] });

        const report = await explained(app);
        expect(report).toMatchObject({ strategy, patch: {} });
        expect(
          Object.fromEntries(report.objects.map(({ kind, differences }) => [kind, differences])),
        ).toMatchObject({
          Deployment: [
            { cause: 'ManualEdit', expected: 'app:1', live: 'app:hotfix', manager: 'kubectl-set' },
          ],
          Secret: [
            { cause: 'ManualEdit', path: 'data.password', live: '(hidden)', manager: 'kubectl-patch' },
          ],
          ConfigMap: [{ cause: 'PendingChange', path: 'data.a', expected: '2', live: '1' }],
        });
        expect(report.missedDrift).toMatchObject([
          {
            kind: 'Deployment',
            differences: [{ cause: 'ManualEdit', path: expect.stringContaining('.env') }],
          },
        ]);
        const printed = JSON.stringify(report) + (await explain(app.name)).stdout;
        for (const value of ['first-password', 'second-password']) {
          expect(printed).not.toContain(value);
          expect(printed).not.toContain(btoa(value));
        }
      },
      SLOW,
    );

    test.concurrent(
      'its patch keeps the rules and options that are there, and it says who owns the Application',
      async () => {
        const rule = { group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/paused'] };
        const hpa = CASES.find(({ name }) => name === 'replicas-under-hpa').read('manifest.yaml');
        const app = await synced('owned', `${hpa}\n${asYaml(httpRoute())}`, {
          syncOptions: SERVER_SIDE,
          annotations: { [COMPARE_OPTIONS]: 'IgnoreExtraneous' },
          spec: { ignoreDifferences: [rule] },
        });
        const shop = ref('Deployment', app.namespace, 'shop', 'apps/v1');
        await plane.api.patch(shop, { spec: { replicas: 3 } }, 'kube-controller-manager', '/scale');
        const set = { apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', name: 'shops', uid: '1' };
        await app.patch({ metadata: { ownerReferences: [set] } });
        expect((await explained(app)).owner).toEqual({ kind: 'ApplicationSet', name: 'shops' });
        expect((await explain('argocd/owned', '-o', 'patch')).stderr).toContain(
          'The ApplicationSet shops owns',
        );

        await applyPatch(app);
        const { metadata, spec } = await app.get();
        expect(metadata.annotations[COMPARE_OPTIONS]).toBe(
          `IgnoreExtraneous${IS_BETA ? '' : ',ServerSideDiff=true'}`,
        );
        expect(spec.ignoreDifferences.slice(0, 2)).toMatchObject([rule, { name: 'shop' }]);
        expect(await explained(app)).toMatchObject({ status: 'Synced', missedDrift: [], patch: {} });
      },
      SLOW,
    );

    test.concurrent(
      'its patch leaves a client-side Application able to see what git removes',
      async () => {
        const route = httpRoute();
        route.metadata.annotations = { 'argocd.argoproj.io/sync-options': SERVER_SIDE[0] };
        const app = await synced('mixed', [route, configMap({ a: '1', b: '2' })]);
        await explained(app);
        await applyPatch(app);
        expect(await app.verdict()).toMatchObject(SYNCED);
        await app.commit({ 'app.yaml': [route, configMap({ a: '1' })] });
        expect(causesByPath(await explained(app))).toEqual({ 'data.b': 'PendingChange' });
      },
      SLOW,
    );

    test.concurrent(
      'it explains an Application with several sources, whose last sync is of earlier revisions',
      async () => {
        const app = await argo.createApplication('sources', {
          files: { 'one/app.yaml': withDivisor(), 'two/app.yaml': configMap({ a: '1' }) },
          syncOptions: SERVER_SIDE,
        });
        const sources = ['one', 'two'].map((path) => ({
          repoURL: app.repository.url,
          path,
          targetRevision: 'HEAD',
        }));
        await app.patch({ spec: { source: null, sources } });
        await app.sync({ revision: undefined, revisions: [app.revision, app.revision] });
        await app.commit({ 'two/app.yaml': configMap({ a: '2' }) });
        const differences = (await explained(app)).objects.flatMap((object) => object.differences);
        expect(differences.map(({ cause, unconfirmed }) => [cause, unconfirmed]).sort()).toEqual([
          ['PendingChange', undefined],
          ['ServerDefault', undefined],
        ]);
      },
      SLOW,
    );

    test.concurrent(
      "it does not take a chart's new destination namespace for an unstable render",
      async () => {
        const binding = {
          ...ref('ClusterRoleBinding', undefined, 'relocated', 'rbac.authorization.k8s.io/v1'),
          roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
          subjects: [{ kind: 'ServiceAccount', name: 'shop', namespace: '{{ .Release.Namespace }}' }],
        };
        const app = await synced('relocated', [], { files: chartOf([configMap({ a: '1' }), binding]) });
        await app.patch({ spec: { destination: { namespace: await plane.createNamespace() } } });
        const { objects } = await explained(app);
        expect(objects.map(({ kind, cause }) => `${kind} ${cause}`).sort()).toEqual([
          'ClusterRoleBinding PendingChange',
          'ConfigMap PendingChange',
          'ConfigMap RequiresPruning',
        ]);
      },
      SLOW,
    );

    test.concurrent(
      'it passes on a failed render, and still answers for the other Application',
      async () => {
        const files = {
          ...chartOf([]),
          'templates/all.yaml': '{{ required "set a colour" .Values.colour }}',
        };
        const source = { helm: { parameters: [{ name: 'password', value: 'from-a-parameter' }] } };
        const [broken, sound] = await Promise.all([
          argo.createApplication('broken', { files, source }),
          synced('sound', configMap({ a: '1' })),
        ]);
        await Promise.all([broken.verdict(), sound.verdict()]);
        const { code, stdout } = await explain('broken', 'sound', 'no-such');
        expect(code).toBe(2);
        expect(stdout).toMatch(/broken could not be checked\n {2}ComparisonError: .*set a colour/);
        expect(stdout).not.toContain('from-a-parameter');
        expect(stdout).toContain('argocd/sound is Synced');
        expect(stdout).toMatch(/no-such could not be checked\n {2}there is no such Application/);
        expect(await explain('broken', '-o', 'patch')).toMatchObject({ code: 2, stdout: '' });
      },
      SLOW,
    );
  });

  describe('in a remote cluster', () => {
    const HERE = { server: 'https://kubernetes.default.svc', name: null };
    const THERE = { server: null, name: 'edge' };
    const moveTo = (app, destination) => app.patch({ spec: { destination } });
    const inNamespace = (object, namespace, more) => ({
      ...object,
      metadata: { ...object.metadata, namespace, ...more },
    });
    const job = {
      ...ref('Job', undefined, 'once', 'batch/v1'),
      spec: {
        ttlSecondsAfterFinished: 5,
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: 'app:1' }] } },
      },
    };

    beforeAll(async () => {
      const config = { bearerToken: remote.token, tlsClientConfig: { caData: remote.ca.toString('base64') } };
      await plane.api.create({
        ...ref('Secret'),
        metadata: {
          namespace: 'argocd',
          name: 'edge',
          labels: { 'argocd.argoproj.io/secret-type': 'cluster' },
        },
        stringData: {
          name: 'edge',
          server: `https://127.0.0.1:${remote.port}`,
          config: JSON.stringify(config),
        },
      });
    });

    async function syncedThere(name, objects) {
      const namespace = await remote.createNamespace(name);
      const spec = { destination: { name: 'edge', namespace } };
      return synced(name, objects, { namespace, spec, syncOptions: SERVER_SIDE });
    }

    test.concurrent(
      'it names the cluster, and its patch hides a default and not an edit',
      async () => {
        const app = await syncedThere('remote', [withDivisor(), configMap({ a: '1' })]);
        await remote.api.patch(ref('ConfigMap', 'remote', 'settings'), { data: { a: '2' } }, 'kubectl-edit');
        expect(await explained(app)).toMatchObject({
          cluster: 'edge',
          objects: [
            { kind: 'ConfigMap', cause: 'ManualEdit' },
            { kind: 'Deployment', cause: 'ServerDefault' },
          ],
        });
        await applyPatch(app);
        expect((await app.verdict()).outOfSync).toEqual(['ConfigMap/settings']);
      },
      SLOW,
    );

    test.concurrent.each([
      ['client-side', []],
      ['server-side', SERVER_SIDE],
    ])(
      'a %s sync to the old destination says nothing about the new one',
      async (name, syncOptions) => {
        const app = await synced(`moved-${name}`, [configMap({ a: '1' }), job], { syncOptions });
        await remote.createNamespace(app.namespace);
        await remote.api.apply(inNamespace(configMap({ a: '0' }), app.namespace), 'helm');
        await moveTo(app, THERE);
        const report = await explained(app);
        expect([...new Set(Object.values(causesByPath(report)))]).toEqual(['PendingChange']);
        expect(report.patch).toEqual({});
      },
      SLOW,
    );

    test.concurrent(
      'an old value in a cluster that is the destination again is not hidden',
      async () => {
        const app = await syncedThere('returned', configMap({ a: '1' }));
        await plane.createNamespace(app.namespace);
        // The times of writes and syncs are in whole seconds.
        await sleep(1000);
        await moveTo(app, HERE);
        await app.commit({ 'app.yaml': configMap({ a: '2' }) });
        await app.sync();
        await moveTo(app, THERE);
        expect((await explained(app)).objects[0].differences).toMatchObject([{ unconfirmed: true }]);
        await applyPatch(app);
        expect((await app.verdict()).status).toBe('OutOfSync');
      },
      SLOW,
    );

    test.concurrent(
      "it names another Argo CD's Application of the same name",
      async () => {
        const app = await syncedThere('twin', configMap({ a: '1' }));
        const { metadata } = await remote.api.get(ref('ConfigMap', 'twin', 'settings'));
        const annotations = { ...metadata.annotations, 'argocd.argoproj.io/installation-id': 'staging' };
        await remote.api.apply(
          inNamespace(configMap({ a: '2' }), 'twin', { annotations }),
          'argocd-controller',
        );
        const report = await explained(app);
        expect(report.objects).toMatchObject([{ cause: 'SharedResource' }]);
        expect(report.objects[0].differences[0].detail).toContain('installation ID staging');
        expect(report.patch).toEqual({});
      },
      SLOW,
    );
  });

  describe('logging in', () => {
    const env = () => ({ HOME: plane.file('no-home') });
    beforeAll(async () => (await synced('login', configMap({ a: '1' }))).verdict(), SLOW);

    test('it uses what `argocd login` saved, root path included', async () => {
      const under = await argo.startServer({ insecure: true, rootPath: '/cd' });
      const flags = ['--plaintext', '--grpc-web-root-path=/cd', '--skip-test-tls', '--username=admin'];
      const login = await argo.cli([
        'login',
        under.address,
        ...flags,
        `--password=${await argo.adminPassword()}`,
      ]);
      expect(login.code).toBe(0);
      expect(await cli(['explain', 'login'], { env: { HOME: argo.home } })).toMatchObject({
        code: 0,
        stdout: 'argocd/login is Synced\n',
      });
      expect((await cli(['explain', 'login', `--server=${under.address}`], { env: env() })).stderr).toContain(
        'add --plaintext',
      );
      await under.stop();
    });

    test('it leaves Authorization to a proxy that wants it', async () => {
      expect((await explain('login', '-H', 'Authorization: Basic cHJveHk6cHJveHk=')).code).toBe(0);
    });

    test.each([
      ['an unknown certificate', [], /self.signed certificate; give its CA with --server-crt/],
      ['--plaintext to a TLS server', ['--plaintext'], /redirects to HTTPS; leave out --plaintext/],
      ['no token', ['--insecure'], /did not accept the login .*argocd login/],
    ])('it says what is wrong with %s', async (_, flags, message) => {
      const result = await cli(['explain', 'login', `--server=${server.address}`, ...flags], { env: env() });
      expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
    });

    test('it says that a token has expired, and does not print it', async () => {
      const { data } = await plane.api.get(ref('Secret', 'argocd', 'argocd-secret'));
      const [header, claims] = token.split('.');
      const stale = { ...JSON.parse(Buffer.from(claims, 'base64url')), exp: 1 };
      const signed = `${header}.${Buffer.from(JSON.stringify(stale)).toString('base64url')}`;
      const expired = `${signed}.${createHmac('sha256', atob(data['server.secretkey'])).update(signed).digest('base64url')}`;
      const { code, stderr } = await explainer(server, expired)('login');
      expect(code).toBe(2);
      expect(stderr).toMatch(/did not accept the login \(.*expired/);
      expect(stderr).not.toContain(expired);
    });

    test.each([['login'], ['--all']])('it names the missing right for %s', async (selection) => {
      const { code, stdout, stderr } = await explainer(server, await argo.tokenFor('nobody'))(selection);
      expect(code).toBe(2);
      expect(stdout + stderr).toContain('the token lacks "applications, get"');
    });
  });

  // Each chart goes through the three strategies in turn, since it has objects of which a cluster can hold only one.
  const CHARTS = [
    ['loki-distributed-0.80.6', 'loki'],
    ['crossplane-v1.14.0', 'crossplane-system'],
    ['argo-cd-8.6.3', 'argo-cd', 'large'],
    ['cert-manager-v1.21.1', 'cert-manager', 'large'],
    ['kyverno-v1.19.0', 'kyverno', 'large'],
    ['kyverno-policies-v1.19.0', 'kyverno', 'large'],
    ['crossplane-v1.13.2', 'crossplane-system', 'large'],
    ['crossplane-v1.16.0', 'crossplane-system', 'large'],
  ].filter(([, , size]) => !size || process.env.TEST_LARGE_CHARTS);

  (REFERENCE_DATA ? test : test.skip).each(CHARTS)(
    'the chart %s has only causes that a patch cures, under each strategy',
    async (chart, namespace) => {
      await plane.api.apply(ref('Namespace', undefined, namespace));
      const files = { 'app.yaml': readFileSync(join(REFERENCE_DATA, 'cases', `${chart}.yaml`), 'utf8') };
      // Another release of the chart may have left objects of the same names.
      await plane.kubectl(['delete', '-n', namespace, '--ignore-not-found', '-f', '-'], files['app.yaml']);
      const app = await argo.createApplication(chart.replaceAll('.', '-'), { files, namespace });
      // Hooks are skipped, since no kubelet would run them.
      const sync = { syncStrategy: { apply: {} } };

      const isTooLarge = (await app.trySync(sync)).message.includes('Too long');
      const clientSide = await explained(app);
      const causes = new Set(clientSide.objects.map(({ cause }) => cause));
      if (isTooLarge) expect(causes).toContain('SyncRefused');
      const possible = isTooLarge ? ['SyncRefused', 'PendingChange'] : [];
      expect([...causes].filter((cause) => !possible.includes(cause))).toEqual([]);

      await app.patch({ spec: { syncPolicy: { syncOptions: SERVER_SIDE } } });
      await app.sync(sync);
      const serverSide = await explained(app);
      expect(Object.values(causesByPath(serverSide)).filter((cause) => cause !== 'ServerDefault')).toEqual(
        [],
      );
      expect([...clientSide.missedDrift, ...serverSide.missedDrift]).toEqual([]);
      await applyPatch(app);
      expect(await app.verdict()).toMatchObject(SYNCED);

      await app.patch({ metadata: { annotations: { [COMPARE_OPTIONS]: 'ServerSideDiff=true' } } });
      expect(await explained(app)).toMatchObject({ status: 'Synced', missedDrift: [] });
    },
    2 * SLOW,
  );

  // These change argocd-cm, so they come last.
  describe('for the whole instance', () => {
    const groupsOf = async (selector) =>
      JSON.parse((await explain('-l', selector, '-o', 'json')).stdout).groups;
    const expectSynced = (apps) =>
      Promise.all(
        apps.map((app) => eventually(async () => expect(await app.verdict()).toMatchObject(SYNCED), 60_000)),
      );

    test(
      'it groups a fleet by cause, and the setting that it gives cures each group',
      async () => {
        const labels = { suite: 'fleet' };
        const hpa = CASES.find(({ name }) => name === 'replicas-under-hpa').read('manifest.yaml');
        const [scaled, ...others] = await Promise.all([
          synced('fleet-scaled', hpa, { labels }),
          synced('fleet-quiet', configMap({ a: '1' }), { labels }),
          ...[1, 2].map((it) =>
            synced(`fleet-route-${it}`, httpRoute(), { labels, syncOptions: SERVER_SIDE }),
          ),
        ]);
        const shop = ref('Deployment', scaled.namespace, 'shop', 'apps/v1');
        await plane.api.patch(shop, { spec: { replicas: 3 } }, 'kube-controller-manager', '/scale');
        await Promise.all([scaled, ...others].map((app) => app.verdict()));

        const { code, stdout } = await explain('-l', 'suite=fleet');
        expect(code).toBe(1);
        expect(stdout).toMatch(/^2 Applications: ServerDefault in HTTPRoute; one setting cures them\n/);
        expect(stdout.includes('controller.diff.server.side: "true"')).toBe(!IS_BETA);
        expect(stdout).toContain('4 Applications: 1 Synced, 3 OutOfSync.');

        const groups = await groupsOf('suite=fleet');
        expect(groups.map(({ cause }) => cause)).toEqual(['ServerDefault', 'ControllerOwned']);
        await setArgoCdCm(Object.assign({}, ...groups.map(({ settings }) => settings[0].data)));
        await expectSynced([scaled, ...others]);
        expect((await explain('-l', 'suite=fleet')).code).toBe(0);

        await plane.kubectl(['-n', scaled.namespace, 'set', 'env', 'deployment/shop', 'DEBUG=1']);
        await scaled.verdict();
        expect(await explain('-l', 'suite=fleet', '-p', 'default', '--include-synced')).toMatchObject({
          code: 0,
          stdout: expect.stringContaining('drift that Argo CD does not show\n  argocd/fleet-scaled\n'),
        });

        await plane.api.patch(shop, { spec: { replicas: 9 } }, 'kubectl-edit');
        expect((await scaled.verdict()).status).toBe('OutOfSync');
      },
      SLOW,
    );

    // As in 1Password/onepassword-operator#96.
    test(
      'it tells a copied tracking label from an object that left git',
      async () => {
        await setArgoCdCm({ 'application.resourceTrackingMethod': 'label' });
        const app = await synced('copied', configMap({ a: '1' }), { labels: { suite: 'copied' } });
        const original = await eventually(async () => {
          await app.refresh();
          await app.sync();
          const live = await plane.api.get(ref('ConfigMap', app.namespace, 'settings'));
          expect(live.metadata.labels).toEqual({ 'app.kubernetes.io/instance': 'copied' });
          return live;
        }, 60_000);
        const metadata = { namespace: app.namespace, name: 'copy', labels: original.metadata.labels };
        await plane.api.create({ ...ref('Secret'), metadata }, 'vault-operator');
        await eventually(
          async () => expect((await app.verdict()).outOfSync).toEqual(['Secret/copy']),
          60_000,
        );

        expect(await explained(app)).toMatchObject({
          objects: [{ cause: 'RequiresPruning', differences: [{ manager: 'vault-operator' }] }],
          patch: {},
        });
        await setArgoCdCm((await groupsOf('suite=copied'))[0].settings[0].data);
        await eventually(async () => {
          await app.sync();
          expect(await app.verdict()).toMatchObject(SYNCED);
        }, 60_000);
      },
      SLOW,
    );
  });
});
