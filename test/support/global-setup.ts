import { installBinary, PROGRAMS } from './binaries.ts';

// Once, before the workers start, so that no two of them install the same program.
export default async function installBinaries() {
  for (const program of PROGRAMS) {
    if (await installBinary(program)) continue;
    if (process.env.CI) throw new Error(`${program} is missing, and there is no conda to install it with`);
    console.error(`Skipping the tests that need ${program}: put it on PATH, or install micromamba`);
  }
}
