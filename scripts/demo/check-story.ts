import assert from 'node:assert/strict';
import { serverService } from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';
import { ArgoCd } from '../../test/support/argocd.ts';
import { cli } from '../../test/support/cli.ts';
import { backService, Traefik } from '../../test/support/traefik.ts';
import { eventually } from '../../test/support/wait.ts';

const NAMESPACE = 'platform';

// The real CLI looks the host up, and this is the one name that leads to loopback on every machine.
const EXPOSURE = `apiVersion: argocd-ingress.dev/v1alpha1
kind: ArgoCDExposure
metadata: {name: cd, namespace: ${NAMESPACE}}
spec:
  service: {name: argocd-server, port: 80, tls: false}
  hosts: [localhost]
  grpc: true
  gateway:
    parentRefs: [{name: edge, namespace: default, sectionName: websecure}]
    httpRedirect: {parentRefs: [{name: edge, namespace: default, sectionName: web}]}
`;

export async function checkStory(stage) {
  stage.heading('One host for the UI and the CLI, and proof that it works');
  const { plane } = stage;
  const argo = await ArgoCd.start(plane, { namespace: NAMESPACE });
  const [traefik, insecure, withTls] = await Promise.all([
    Traefik.start(plane),
    argo.startServer({ insecure: true }),
    argo.startServer(),
  ]);
  await stage.prepare(serverService(NAMESPACE));

  async function runServer({ port }) {
    await backService(plane.api, NAMESPACE, 'argocd-server', port);
    await backService(plane.api, NAMESPACE, 'cd-h2c', port, ['grpc']);
  }
  const args = ['check', 'cd', '-n', NAMESPACE, '--ca-file', traefik.certificate.certFile];
  /** Traefik takes a moment to follow the cluster, so this waits for the expected report before it shows one. */
  async function check(exitCode, expected) {
    await eventually(async () => {
      const { code, stdout, stderr } = await cli(args, { kubeconfig: plane.kubeconfig });
      assert.equal(code, exitCode, stdout + stderr);
      assert.match(stdout, expected);
    }, 60_000);
    return stage.run(args, { exitCode });
  }

  stage.say('A real Traefik is the Gateway. The exposure says that the server has no TLS, which is wrong.');
  await runServer(withTls);
  await stage.kubectl(['apply', '-f', '-'], EXPOSURE);
  const isReady = ({ status }) => status?.conditions?.find(({ type }) => type === 'Ready')?.status;
  await stage.until(ref('ArgoCDExposure', NAMESPACE, 'cd'), isReady, 'True');
  stage.say('The gateway accepts the route. Only a request shows the fault.');
  await check(1, /the server has TLS on/);

  stage.say('The server is started again with --insecure.');
  await runServer(insecure);
  const report = await check(0, /argocd login/);

  stage.say('The real CLI logs in with that line, over native gRPC.');
  const [, caFile, command] = /SSL_CERT_FILE=(\S+) argocd (.*)/.exec(report);
  const credentials = ['--username=admin', `--password=${await argo.adminPassword()}`];
  const login = await argo.cli([...command.split(' '), ...credentials], { env: { SSL_CERT_FILE: caFile } });
  stage.show(login.stdout);
  // The CLI warns there when it has to fall back to gRPC-Web.
  assert.equal(login.stderr, '');
  assert.equal(login.code, 0);
  stage.suggest('npx argocd-ingress', args);
}
