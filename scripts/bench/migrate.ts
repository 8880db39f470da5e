import { dump } from 'js-yaml';
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nginx, oldIngress, OPEN_LISTENERS } from '../../test/fixtures/ingresses.ts';
import { cmdParams, gateway, serverDeployment, serverService } from '../../test/fixtures/objects.ts';
import { cli } from '../../test/support/cli.ts';
import { runProcess } from '../../test/support/processes.ts';
import { median, report, timed } from './measure.ts';

/** Each Ingress's annotations, with the exit code that migrate owes it. */
const CASES = {
  'a redirect': [{ 'force-ssl-redirect': 'true' }, 0],
  gRPC: [{ 'backend-protocol': 'GRPC' }, 0],
  'an idle limit': [{ 'proxy-read-timeout': '300' }, 0],
  'an allow-list': [{ 'whitelist-source-range': '10.0.0.0/8' }, 1],
  'external auth': [{ 'auth-url': 'https://auth.example.com' }, 1],
};

const INSTALL = [
  serverService('argocd'),
  serverDeployment('argocd'),
  cmdParams('argocd', { 'server.insecure': 'true' }),
  gateway('infra', 'edge', OPEN_LISTENERS),
];

/** `peer` is the path of kubernetes-sigs/ingress2gateway's command. Without it, an empty Node process is the yardstick. */
export async function benchMigrate(peer = undefined) {
  console.log('\nmigrate, whole process, from a file');
  const folder = mkdtempSync(join(tmpdir(), 'migrate-'));
  const file = join(folder, 'input.yaml');
  const env = { KUBECONFIG: join(folder, 'none') };
  const runOther = () =>
    peer
      ? runProcess(
          peer,
          ['print', '--providers=ingress-nginx', '--namespace=argocd', `--input-file=${file}`],
          { env },
        )
      : runProcess(process.execPath, ['-e', '0'], { env });
  const outcome = ({ code, stdout }) =>
    `exit ${code}, ${[...new Set(stdout.match(/(?<=^kind: ).*/gm))].join(' ') || 'no output'}`;
  try {
    for (const [name, [annotations, code]] of Object.entries(CASES)) {
      const objects = [oldIngress({ annotations: nginx(annotations) }), ...INSTALL];
      writeFileSync(file, objects.map((object) => dump(object, { skipInvalid: true })).join('---\n'));
      const [ourTimes, otherTimes] = [[], []];
      let ours, other;
      for (let round = 0; round < 5; round++) {
        ourTimes.push(
          await timed(async () => (ours = await cli(['migrate', '-f', file, '--gateway=infra/edge']))),
        );
        otherTimes.push(await timed(async () => (other = await runOther())));
        assert.equal(ours.code, code, ours.stderr);
      }
      const against = { name: peer ? 'ingress2gateway' : 'an empty Node process', value: median(otherTimes) };
      report(`${name}: ${outcome(ours)}`, median(ourTimes), against);
      if (peer) console.log(`  ingress2gateway: ${outcome(other)}`);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
