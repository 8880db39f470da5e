// Whether requests to the public path arrive where the server answers, and the UI finds its assets.
import { adviceAt, type Problem, problemAt } from '../api/problem.ts';
import { INGRESS_CLASS } from '../api/resources.ts';
import { ENDPOINTS, servedPath } from '../exposure/endpoints.ts';
import { carrierAnnotations, type Exposure } from '../exposure/model.ts';
import { isPrefixOf, literalPrefix } from '../exposure/urls.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { formatPath, type Path } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { Provider } from '../providers/provider.ts';
import { ingressClassOf, providerOfIngress, readIngress } from '../providers/registry.ts';

/** What the server answers without its UI, so that one of them may be exposed alone. */
const API_PREFIXES = ['/api', '/auth', '/healthz', '/download', '/extensions'];

/** The edge replaces the matched prefix with `to`. With no `to`, it runs a filter that may do so. */
interface Rewrite {
  field: Path;
  to?: string;
}

export function pathProblem(exposure: Exposure, view: ClusterView): Problem | undefined {
  const { endpoint, path, backend, fields } = exposure;
  if (endpoint === 'grpc') {
    const cause =
      'native gRPC cannot go under a path; remove it, or use "argocd --grpc-web-root-path" with the server endpoint';
    return literalPrefix(path) === '' ? undefined : problemAt(fields.path, 'NotSupported', cause);
  }
  const { rootPath } = backend.server;
  if (rootPath === undefined) return undefined;

  const served = literalPrefix(servedPath(ENDPOINTS[endpoint], rootPath));
  const rewrite = rewriteOf(exposure);
  const controller = rewrite && controllerThatIgnores(exposure, view);
  if (!controller) return mismatch(exposure, served, rewrite);
  // A leftover from another controller does no harm where the path is right without it.
  if (path.replace(/\/$/, '') === served) return mismatch(exposure, served, undefined);
  const cause = `${controller.name} does not read it; use a plain path, and that controller's own way to strip a prefix`;
  return mismatch(exposure, served, rewrite) ?? problemAt(rewrite.field, 'NotSupported', cause);
}

function mismatch(exposure: Exposure, served: string, rewrite: Rewrite | undefined): Problem | undefined {
  const prefix = literalPrefix(exposure.path);
  if (rewrite?.to !== undefined && rewrite.to !== prefix && rewrite.to !== served) {
    const cause = `it rewrites ${shown(prefix)} to ${shown(rewrite.to)}, but the server answers at ${shown(served)}`;
    return problemAt(
      rewrite.field,
      'RootPathMismatch',
      `${cause}; remove the rewrite, or use --basehref in place of --rootpath`,
    );
  }
  if (prefix === served) return unreachableAssets(exposure, prefix);
  return rewrite && mayArrive(exposure, prefix, rewrite)
    ? unreachableAssets(exposure, prefix, rewrite)
    : misplaced(exposure, prefix, served);
}

/** The Ingress's controller, if its class shows which that is and the rewrite is written for another. */
function controllerThatIgnores(exposure: Exposure, view: ClusterView): Provider | undefined {
  const { carrier } = exposure;
  if (carrier.kind !== 'ingress') return undefined;
  const annotations = carrierAnnotations(exposure);
  const className = ingressClassOf(carrier.className, annotations, view);
  if (!className || !view.find(INGRESS_CLASS, className)) return undefined;
  const provider = providerOfIngress(className, annotations, view);
  return provider.readIngress && !provider.readIngress(annotations).rewrite ? provider : undefined;
}

/** A filter that cannot be read is taken for a rewrite, unless the UI could not work even with one. */
function mayArrive({ endpoint, backend }: Exposure, prefix: string, rewrite: Rewrite): boolean {
  if (rewrite.to === prefix) return false;
  return rewrite.to !== undefined || endpoint !== 'server' || prefix === backend.server.baseHref;
}

function misplaced(
  { endpoint, path, backend, fields, carrier }: Exposure,
  prefix: string,
  served: string,
): Problem | undefined {
  if (endpoint === 'server' && API_PREFIXES.some((api) => isPrefixOf(served + api, prefix))) return undefined;
  const cure =
    prefix === backend.server.baseHref
      ? 'add a rewrite that strips it, or use --rootpath'
      : "change it, or the server's --rootpath";
  const cause = `${quote(path)} is not where the server answers, which is ${shown(served)}; ${cure}`;
  // A wider prefix still reaches the server at its own path, and so does passthrough.
  const isPrefixMatch =
    carrier.kind === 'route' ||
    endpoint === 'server' ||
    (carrier.kind === 'ingress' && (carrier.pathType ?? 'Exact') !== 'Exact');
  return (isPrefixMatch && isPrefixOf(prefix, served) ? adviceAt : problemAt)(
    fields.path,
    'RootPathMismatch',
    cause,
  );
}

function unreachableAssets(
  { backend, endpoint, fields }: Exposure,
  prefix: string,
  rewrite?: Rewrite,
): Problem | undefined {
  const { baseHref = prefix } = backend.server;
  if (endpoint !== 'server' || baseHref === prefix) return undefined;
  const cause = `the UI is at ${shown(prefix)}, but loads its assets from ${shown(baseHref)}`;
  // With no rewrite here, a proxy further out may be the one that strips the base href.
  if (!rewrite) {
    return adviceAt(
      fields.path,
      'RootPathMismatch',
      `${cause}; unless a proxy in front strips that prefix, change --basehref`,
    );
  }
  const cure = `run the server with --basehref ${shown(prefix)}, or with --rootpath and without ${formatPath(rewrite.field)}`;
  return problemAt(fields.path, 'RootPathMismatch', `${cause}; ${cure}`);
}

function rewriteOf(exposure: Exposure): Rewrite | undefined {
  const { carrier, fields } = exposure;
  if (carrier.kind !== 'gateway') {
    const { rewrite } = readIngress(carrierAnnotations(exposure));
    return rewrite && { field: [...fields.annotations, rewrite.annotation], to: rewrite.to };
  }
  const candidates = (carrier.filters ?? []).flatMap(({ urlRewrite, extensionRef }, index): Rewrite[] => {
    const field = ['spec', 'gateway', 'filters', index];
    const to = urlRewrite?.path?.replacePrefixMatch ?? urlRewrite?.path?.replaceFullPath;
    if (to !== undefined) return [{ field, to: literalPrefix(to) }];
    return extensionRef ? [{ field }] : [];
  });
  return candidates.find(({ to }) => to !== undefined) ?? candidates[0];
}

function shown(prefix: string): string {
  return quote(prefix || '/');
}
