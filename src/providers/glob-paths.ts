import { type Problem, problemAt } from '../api/problem.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import type { Exposure } from '../exposure/model.ts';
import { literalPrefix } from '../exposure/urls.ts';
import { quote } from '../object/text.ts';

/** The cloud load balancers read an `ImplementationSpecific` path as a glob, so `/` matches nothing below it. */
export function missingGlob(exposure: Exposure<'ingress'>): Problem | undefined {
  const { carrier, endpoint, path, backend, fields, isUpstreams } = exposure;
  const prefix = literalPrefix(path);
  const isWholeServer = !ENDPOINTS[endpoint].isWebhook && ['', backend.server.rootPath].includes(prefix);
  const hasGlob = [path, ...exposure.extraPaths].some((each) => each.includes('*'));
  if (carrier.pathType !== 'ImplementationSpecific' || !isWholeServer || hasGlob) return undefined;
  const cure = `set it to ${quote(`${prefix}/*`)}${isUpstreams ? '' : ', or remove spec.ingress.pathType'}`;
  return problemAt(
    fields.path,
    'NotSupported',
    `the load balancer matches ${quote(path)} alone, and nothing below it; ${cure}`,
  );
}
