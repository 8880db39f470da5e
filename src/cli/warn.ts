import { printable } from '../object/text.ts';

export function warn(message: string): void {
  process.stderr.write(`warning: ${printable(message)}\n`);
}
