import { InputError } from '../manifests/parse.ts';
import { messageOf, printable } from '../object/text.ts';

/** The message for an error that ends a command, with the file and line of a mistake in the input. */
export async function describeFailure(error: unknown): Promise<string> {
  if (!(error instanceof InputError)) return printable(messageOf(error));
  const { locate } = await import('../manifests/locate.ts');
  return printable(`${locate(error.document, error.path)}: ${error.message}`);
}
