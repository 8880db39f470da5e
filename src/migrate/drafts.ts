// Writes an exposure's spec for one group of paths on one host.
import type { ExposureSpec, GatewaySettings } from '../api/argocd-exposure.ts';
import type { Filter } from '../api/route-filters.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { parentName } from '../exposure/listeners.ts';
import { hasCertificate } from '../exposure/urls.ts';
import { readIngress } from '../providers/registry.ts';
import { CERTIFICATE, type Setting } from './annotations.ts';
import type { Context } from './context.ts';
import type { PathGroup } from './groups.ts';
import { controllerOf } from './ingress.ts';
import { isPassedThrough, type LastHop, lastHopOf } from './last-hop.ts';
import { attach, type Attachment, type PlainHttp } from './listeners.ts';
import type { Neighbour } from './neighbours.ts';
import { carried, leftToYou, notNeeded, type Verdict } from './notes.ts';
import { settingOf, type Source } from './source.ts';
import type { Target } from './targets.ts';

/** An exposure that has no name yet, and has not been evaluated. */
export interface Draft {
  ingress: string;
  spec: ExposureSpec & { hosts: string[]; gateway: GatewaySettings };
  target: Target;
  servesPlainHttp: boolean;
}

export function draftOf(
  source: Source,
  group: PathGroup,
  neighbours: Neighbour[],
  context: Context,
): Draft | undefined {
  const { endpoint, host, target } = group;
  const { notes, choices, namespace } = context;
  const hasTls = servesHttps(source, host, neighbours);
  const plainHttp = endpoint === 'grpc' ? 'none' : plainHttpOf(source, hasTls);
  const routeKind = endpoint === 'grpc' ? 'GRPCRoute' : 'HTTPRoute';
  const kind = isPassedThrough(source, group, context) ? 'TLSRoute' : routeKind;

  const lastHop = lastHopOf(source, group, context);
  const attachment = attach({ host, kind, plainHttp, hasTls }, context);
  if ('outcome' in lastHop) notes.add(undefined, `Service ${target.service}`, lastHop);
  if ('outcome' in attachment) notes.add(undefined, parentName(choices.gateway, namespace), attachment);
  if ('outcome' in lastHop || 'outcome' in attachment) return undefined;

  const spec = specOf(source, group, attachment, lastHop);
  const draft = { ingress: source.ingress.name, spec, target, servesPlainHttp: attachment.servesPlainHttp };
  const note = (subject: string, verdict: Verdict): void => notes.add(draft.ingress, subject, verdict);
  const plain = plainHttpVerdict(attachment, plainHttp);
  const verdicts = settingVerdicts(group, lastHop, plain);
  for (const { setting, key } of source.settings) if (verdicts[setting]) note(key, verdicts[setting]);
  const isPlainNoted = source.settings.some(({ setting }) => verdicts[setting] === plain);
  if (!isPlainNoted && plainHttp !== 'none') note('plain HTTP', plain);
  noteTls(source, draft, context);
  return draft;
}

function specOf(
  source: Source,
  group: PathGroup,
  { parentRefs, redirectRefs }: Attachment,
  lastHop: LastHop,
): Draft['spec'] {
  const filters = filtersOf(source, group);
  return {
    ...group.target.reference,
    endpoint: group.endpoint === 'server' ? undefined : group.endpoint,
    hosts: [group.host],
    ...pathsOf(group, lastHop),
    grpc: (group.grpc && !lastHop.passthrough) || undefined,
    gateway: {
      parentRefs,
      httpRedirect: redirectRefs.length > 0 ? { parentRefs: redirectRefs } : undefined,
      filters: filters.length > 0 ? filters : undefined,
      ...lastHop,
    },
  };
}

/** The path is left out only where the default can never be wider than it. */
function pathsOf(
  { endpoint, paths, target }: PathGroup,
  { passthrough }: LastHop,
): Pick<ExposureSpec, 'path' | 'extraPaths'> {
  const { rootPath } = target.server;
  const [path, ...extraPaths] = paths.map((each) => each || '/');
  // With the TLS mode stated in the exposure, the operator takes an unknown root path for none.
  const mayHaveRootPath =
    rootPath === undefined ? target.reference.service?.tls === undefined : rootPath !== '';
  const isDefault =
    path === ENDPOINTS[endpoint].path && !(ENDPOINTS[endpoint].underRootPath && mayHaveRootPath);
  // Passthrough takes no path, and the root path is the whole server anyway.
  const isWholeServer = passthrough && endpoint === 'server' && path === rootPath;
  return {
    path: isDefault || isWholeServer ? undefined : path,
    extraPaths: extraPaths.length > 0 ? extraPaths : undefined,
  };
}

function filtersOf(source: Source, { endpoint, rewrite }: PathGroup): Filter[] {
  const named = [...new Map(source.filters.map((filter) => [JSON.stringify(filter), filter])).values()];
  if (rewrite === undefined) return named;
  const path = ENDPOINTS[endpoint].isWebhook
    ? ({ type: 'ReplaceFullPath', replaceFullPath: rewrite || '/' } as const)
    : ({ type: 'ReplacePrefixMatch', replacePrefixMatch: rewrite || '/' } as const);
  return [...named, { type: 'URLRewrite', urlRewrite: { path } }];
}

/** A controller serves every Ingress of a host with the certificate that any of them has for it. */
function servesHttps(source: Source, host: string, neighbours: Neighbour[]): boolean {
  return (
    source.ingress.tls.length > 0 ||
    Boolean(readIngress(source.annotations).endsTls ?? settingOf(source, 'passthrough')) ||
    neighbours.some(({ ingress }) => hasCertificate(ingress.tls, host))
  );
}

function plainHttpOf(source: Source, hasTls: boolean): PlainHttp {
  if (settingOf(source, 'httpsOnly')) return 'none';
  if (settingOf(source, 'httpsRedirect')) return 'redirect';
  return hasTls && !settingOf(source, 'plainHttp') ? 'redirect' : 'serve';
}

function plainHttpVerdict({ redirectRefs, servesPlainHttp }: Attachment, plainHttp: PlainHttp): Verdict {
  if (servesPlainHttp) {
    return leftToYou(
      'Argo CD is served over plain HTTP too; for a redirect, name the HTTPS listener alone with --listener',
    );
  }
  if (redirectRefs.length > 0) return carried('as gateway.httpRedirect');
  if (plainHttp === 'none') return carried('nothing answers plain HTTP');
  return leftToYou('no HTTP listener is known to take a redirect; name one with --redirect-listener');
}

function settingVerdicts(
  { endpoint, grpc }: PathGroup,
  { backendTLS, passthrough }: LastHop,
  plain: Verdict,
): Partial<Record<Setting, Verdict>> {
  const asGrpc = endpoint === 'grpc' ? carried('as an exposure of native gRPC') : undefined;
  const asHttp = backendTLS
    ? carried('as gateway.backendTLS')
    : notNeeded("the protocol follows the server's TLS mode");
  return {
    httpsRedirect: plain,
    httpsOnly: plain,
    plainHttp: plain,
    backendProtocol: asGrpc ?? asHttp,
    passthrough: carried('as gateway.passthrough'),
    grpcCondition: grpc ? carried(passthrough ? 'passthrough carries native gRPC' : 'as grpc: true') : asGrpc,
  };
}

function noteTls(source: Source, { ingress, spec }: Draft, { notes, view }: Context): void {
  if (spec.gateway.passthrough) {
    if (settingOf(source, 'passthrough')) return;
    const text = "clients now get the server's own certificate; see that it is trusted and covers the host";
    notes.add(ingress, '--passthrough', leftToYou(text));
  } else if (source.ingress.tls.length > 0) {
    notes.add(ingress, 'spec.tls', CERTIFICATE);
    const controller = controllerOf(source.ingress, view);
    if (!controller?.sendsHsts || spec.endpoint) return;
    const text = `${controller.name} sends it by default; to keep it, add a ResponseHeaderModifier to gateway.filters`;
    notes.add(ingress, 'HSTS', leftToYou(text));
  }
}
