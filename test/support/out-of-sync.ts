// The folders of test/fixtures/out-of-sync, each a small Application that a real Argo CD holds OutOfSync.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { findBinary } from './binaries.ts';
import { cli } from './cli.ts';
import { outputOf } from './processes.ts';

const FOLDER = 'test/fixtures/out-of-sync';

/** `case.json` has the cause, whether a patch may cure it, and perhaps words that the explanation `says`. */
export const CASES = readdirSync(FOLDER).map((name) => {
  const path = (file) => (existsSync(join(FOLDER, name, file)) ? join(FOLDER, name, file) : undefined);
  const read = (file) => path(file) && readFileSync(path(file), 'utf8');
  return { name, path, read, ...JSON.parse(read('case.json')) };
});

export const CASE_CRDS = CASES.flatMap(({ path }) => path('crd.yaml') ?? []);

/** Syncs `before.yaml`, runs `between.sh`, syncs `manifest.yaml` or `chart/`, and runs `after.sh`, where they exist. */
export async function stageCase(argo, { name, path, read, syncOptions, ignoreDifferences }) {
  const files = path('chart') ? filesIn(path('chart')) : { 'app.yaml': read('manifest.yaml') };
  const app = await argo.createApplication(name, {
    files: path('before.yaml') ? { 'app.yaml': read('before.yaml') } : files,
    namespace: await argo.plane.createNamespace(name),
    labels: { suite: 'cases' },
    syncOptions,
    spec: { ignoreDifferences },
  });
  const env = {
    PATH: [dirname(findBinary('kubectl')), process.env.PATH].join(delimiter),
    HOME: argo.home,
    KUBECONFIG: argo.plane.kubeconfig,
  };
  const run = (script) => path(script) && outputOf('sh', [path(script), app.namespace], { env });

  if (path('before.yaml')) {
    await app.sync();
    await run('between.sh');
    await app.commit(files);
  }
  await app.trySync();
  await run('after.sh');
  return app;
}

function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) =>
    statSync(join(folder, file)).isFile(),
  );
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file), 'utf8')]));
}

/** Runs `explain` against one server. It sees no kubeconfig and no config file. */
export function explainer(server, token, more = {}) {
  const env = {
    ARGOCD_SERVER: server.address,
    ARGOCD_AUTH_TOKEN: token,
    HOME: server.argo.plane.file('no-home'),
    ...more,
  };
  const transport = server.insecure ? '--plaintext' : `--server-crt=${server.argo.certificate.certFile}`;
  return (...args) => cli(['explain', transport, ...args], { env });
}
