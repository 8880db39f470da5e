import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { deployment, httpRoute } from '../../test/fixtures/workloads.ts';

/** `argo` is a running Argo CD with its controller. */
export async function explainStory(stage, argo) {
  stage.heading("Why is it OutOfSync? Ask with the Application's name");
  const create = async (name, objects) =>
    argo.createApplication(name, {
      namespace: await stage.plane.createNamespace(name),
      files: { 'app.yaml': objects },
      syncOptions: ['ServerSideApply=true'],
    });
  const [server, ...apps] = await Promise.all([
    argo.startServer(),
    create('cart', [deployment(), httpRoute()]),
    create('search', [httpRoute()]),
  ]);
  const [cart] = apps;
  await Promise.all(apps.map((app) => app.sync()));
  const credentials = ['--username=admin', `--password=${await argo.adminPassword()}`];
  const login = await argo.cli(['login', server.address, '--insecure', ...credentials]);
  assert.equal(login.code, 0, login.stderr);
  const env = { ARGOCD_CONFIG_DIR: dirname(argo.cliConfig) };
  async function explain(args, exitCode) {
    await Promise.all(apps.map((app) => app.verdict()));
    return stage.run(['explain', ...args], { env, exitCode });
  }

  stage.say('Two more Applications are stuck, and someone edits one of them by hand.');
  await stage.kubectl(['set', 'image', '-n', 'cart', 'deployment/web', 'app=app:hotfix']);
  stage.say('explain needs an Argo CD login, and no manifests or kubeconfig.');
  assert.match(await explain(['--all'], 1), /^2 Applications: ServerDefault in HTTPRoute/);
  assert.match(await explain(['cart'], 1), /ManualEdit/);

  stage.say('Its patch quiets the defaults, and leaves the edit in plain sight.');
  const patch = JSON.stringify(JSON.parse(await explain(['cart', '-o', 'patch'], 1)));
  await stage.kubectl(['patch', '-n', 'argocd', 'application', 'cart', '--type=merge', '-p', patch]);
  assert.doesNotMatch(await explain(['cart'], 1), /ServerDefault/);

  stage.say('A sync undoes the edit.');
  await cart.sync();
  await explain(['cart'], 0);
  stage.suggest('npx argocd-ingress', ['explain', 'search', '--config', argo.cliConfig]);
}
