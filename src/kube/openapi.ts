import { textAt, valueAt } from '../object/path.ts';
import type { KubeClient } from './client.ts';
import { apiPath } from './paths.ts';

/** Where the schemas of one API are published. The address changes whenever they do. */
export async function schemaAddress(client: KubeClient, apiVersion: string): Promise<string | undefined> {
  const index = await client.send({ path: '/openapi/v3' });
  return textAt(index, ['paths', apiPath(apiVersion).slice(1), 'serverRelativeURL']);
}

/** The schema of a custom kind, from an address that `schemaAddress` gave. */
export async function fetchSchema(
  client: KubeClient,
  address: string,
  apiVersion: string,
  kind: string,
): Promise<unknown> {
  const [group = '', version] = apiVersion.split('/');
  const name = [...group.split('.').reverse(), version, kind].join('.');
  return valueAt(await client.send({ path: address }), ['components', 'schemas', name]);
}

/** The current OpenAPI document of one API. Nothing, if it has none. */
export function fetchDocument(client: KubeClient, apiVersion: string): Promise<unknown> {
  return client.find({ path: `/openapi/v3${apiPath(apiVersion)}` });
}
