// Makes a fresh clone ready to run. It imports nothing from node_modules, which may not exist yet.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  execSync('npm ci --include=dev', { stdio: 'inherit' });
}
await import('./build.js');
