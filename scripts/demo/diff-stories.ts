import { load } from 'js-yaml';
import assert from 'node:assert/strict';
import { ArgoCd } from '../../test/support/argocd.ts';

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app:1
          env:
            - name: GOMAXPROCS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
`;

const MANIFESTS = `${DEPLOYMENT}---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  rules:
    - matches: [{path: {type: PathPrefix, value: /}}]
      backendRefs: [{name: web, port: 80, weight: 1}]
`;

const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
const STUCK = ['Deployment/web', 'HTTPRoute/web'];

export async function divisorStory(stage) {
  stage.heading('Real drift, or a server default?');
  await stage.kubectl(['apply', '--server-side', '-f', '-'], DEPLOYMENT);
  stage.say('The API server has stored a value that nobody set. That is no drift.');
  await stage.run(['diff', '-f', '-'], { input: DEPLOYMENT, exitCode: 0 });

  stage.say('A variable that is added by hand is real drift, which kubectl diff does not show.');
  await stage.kubectl(['set', 'env', 'deployment/web', 'DEBUG=1']);
  await stage.run(['diff', '-f', '-'], { input: DEPLOYMENT, exitCode: 1 });
}

/** Resolves with the Argo CD that it starts. */
export async function outOfSyncStory(stage) {
  stage.heading('A real Argo CD says OutOfSync right after a sync');
  const argo = await ArgoCd.start(stage.plane, { controller: true });
  const app = await argo.createApplication('shop', {
    namespace: await stage.plane.createNamespace('shop'),
    files: { 'shop.yaml': MANIFESTS },
    syncOptions: ['ServerSideApply=true'],
  });
  const diff = (args, options) =>
    stage.run(['diff', '-n', 'shop', '-f', '-', ...args], { input: MANIFESTS, ...options });
  const annotate = (annotation) =>
    stage.kubectl(['annotate', '-n', 'argocd', 'application', 'shop', annotation]);
  async function argoSays(status, outOfSync = []) {
    const verdict = await app.verdict();
    stage.show(`Argo CD: ${verdict.status} ${verdict.outOfSync.join(', ')}`);
    assert.deepEqual(verdict, { status, outOfSync, conditions: [] });
  }

  stage.say(
    'The Application shop has that Deployment and an HTTPRoute, and syncs with ServerSideApply=true.',
  );
  await app.sync();
  await argoSays('OutOfSync', STUCK);
  await diff([]);

  stage.say('The first cure: have Argo CD ask the API server for its defaults.');
  await annotate(`${COMPARE_OPTIONS}=ServerSideDiff=true`);
  await argoSays('Synced');
  await annotate(`${COMPARE_OPTIONS}-`);
  await argoSays('OutOfSync', STUCK);

  stage.say('The second: put these rules in the Application.');
  await app.patch({ spec: load(await diff(['-o', 'ignore-differences'])) });
  await argoSays('Synced');

  stage.say('The third: take the rules out again, and commit the manifests with the defaults written in.');
  await app.patch({ spec: { ignoreDifferences: null } });
  await app.commit({ 'shop.yaml': await diff(['-o', 'manifests'], { quiet: true }) });
  await argoSays('Synced');
  return argo;
}
