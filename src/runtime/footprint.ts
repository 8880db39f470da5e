import { setFlagsFromString } from 'node:v8';

/**
 * Trades peak speed for memory, since an operator waits far more than it computes.
 * These are set here and not on the command line, so that they hold however the program is started.
 */
export function keepFootprintSmall(): void {
  // The optimising compilers cost more on a fleet's first pass, in CPU and memory, than their code ever saves.
  setFlagsFromString('--no-opt');
  setFlagsFromString('--no-maglev');
  // Left alone, the young generation grows to 32 MiB, and the old one to four times what is alive.
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=50');
}
