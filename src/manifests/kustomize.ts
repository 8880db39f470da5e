import { spawnSync } from 'node:child_process';
import { messageOf } from '../object/text.ts';
import { MAX_INPUT_MIB } from './limits.ts';
import type { Source } from './sources.ts';

/** kubectl comes first, since its built-in Kustomize is the one that `kubectl apply -k` uses. */
const BUILDERS = [
  ['kubectl', 'kustomize'],
  ['kustomize', 'build'],
] as const;

/** What the user's own kubectl or kustomize builds from a folder. */
export function buildKustomization(folder: string): Source {
  for (const [program, verb] of BUILDERS) {
    const { error, status, stdout } = spawnSync(program, [verb, '--', folder], {
      stdio: ['ignore', 'pipe', 'inherit'],
      encoding: 'utf8',
      maxBuffer: MAX_INPUT_MIB * 2 ** 20,
    });
    const { code }: Partial<NodeJS.ErrnoException> = error ?? {};
    if (code === 'ENOENT') continue;
    const command = `${program} ${verb} ${folder}`;
    if (code === 'ENOBUFS') {
      throw new Error(`${command}: the input is over the limit of ${MAX_INPUT_MIB} MiB`);
    }
    if (status !== 0) throw new Error(`${command} failed${error ? `: ${messageOf(error)}` : ''}`);
    return { file: `output of ${command}`, text: stdout };
  }
  throw new Error('-k needs kubectl or kustomize, and neither is on the PATH');
}
