import { locate } from '../manifests/locate.ts';
import type { InputError } from '../manifests/parse.ts';
import { messageOf, printable } from '../object/text.ts';

/** The message for an error that ends a command, with the file and line of a mistake in the input. */
export function describeFailure(error: unknown): string {
  // Not `instanceof`: each command's bundle has a class of its own.
  const { document, path = [] } = Object(error) as Partial<InputError>;
  return printable(document ? `${locate(document, path)}: ${messageOf(error)}` : messageOf(error));
}
