import { dump } from 'js-yaml';
import assert from 'node:assert/strict';
import { cli } from '../../test/support/cli.ts';
import { runProcess } from '../../test/support/processes.ts';
import { PARENTS } from './fleet.ts';
import { median, range, report, timed } from './measure.ts';

export async function benchRender() {
  console.log('\nrender, whole process');
  for (const size of [1, 1000, 10_000]) {
    const input = range(size)
      .map((index) => dump(PARENTS.ArgoCD.make(index)))
      .join('---\n');
    const [floors, ours] = [[], []];
    for (let round = 0; round < 5; round++) {
      floors.push(await timed(() => runProcess(process.execPath, ['-e', '0'], { env: {} })));
      ours.push(await timed(async () => assert.equal((await cli(['render', '-f', '-'], { input })).code, 0)));
    }
    report(`${size} ArgoCDs`, median(ours), { name: 'an empty Node process', value: median(floors) });
  }
}
