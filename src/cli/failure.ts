import { locate } from '../manifests/locate.ts';
import type { InputError } from '../manifests/parse.ts';
import { messageOf, printable } from '../object/text.ts';
import { framesOf, isUnexpected } from '../runtime/stack.ts';

/** The lines for an error that ends a command: with the place of a mistake in the input, or the stack of a bug. */
export function describeFailure(error: unknown, isUncaught: boolean): string[] {
  // Not `instanceof`: each command's bundle has a class of its own.
  const { document, path = [] } = Object(error) as Partial<InputError>;
  const message = printable(document ? `${locate(document, path)}: ${messageOf(error)}` : messageOf(error));
  const isBug = error instanceof Error && (isUncaught || isUnexpected(error));
  return [message, ...(isBug ? framesOf(error) : [])];
}
