import type { KubeClient, Request } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { textAt } from '../object/path.ts';

/** As much of the client as the operator's writers use. */
export type ApiClient = Pick<KubeClient, 'send' | 'find'>;

/** Thrown in place of the answer to a write that a dry run did not send. */
export class SkippedWrite extends Error {}

/** A client that reads as `client` does, and sends no write. */
export function dryRun(client: ApiClient): ApiClient {
  const skip = async ({ method, path, body }: Request): Promise<never> => {
    // The server would refuse to create what exists, and that is how the operator learns that a name is taken.
    const name = method === 'POST' ? textAt(body, ['metadata', 'name']) : undefined;
    if (name && (await client.find({ path: `${path}/${name}` }))) {
      throw new ApiError(409, { message: `${name} exists` });
    }
    throw new SkippedWrite();
  };
  const isRead = ({ method = 'GET' }: Request): boolean => method === 'GET';
  return {
    send: (request) => (isRead(request) ? client.send(request) : skip(request)),
    find: (request) => (isRead(request) ? client.find(request) : skip(request)),
  };
}
