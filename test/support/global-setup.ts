import { installBinary, PROGRAMS } from './binaries.ts';
import { canIsolate } from './network-namespace.ts';

// Once, before the workers start, so that no two of them install the same program.
export default async function installBinaries() {
  for (const program of PROGRAMS) {
    if (await installBinary(program)) continue;
    if (process.env.CI) throw new Error(`${program} is missing, and there is no conda to install it with`);
    console.error(`Skipping the tests that need ${program}: see CONTRIBUTING.md`);
  }
  if (canIsolate()) return;
  const needs = "Argo CD's application controller needs `unshare`, `ip` and user namespaces";
  if (process.env.CI) throw new Error(needs);
  console.error(`Skipping some tests: ${needs}`);
}
