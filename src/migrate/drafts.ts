// Writes an exposure's spec for one shape, and says what became of the settings of its Ingress.
import { isDeepStrictEqual } from 'node:util';
import type { ExposureSpec, GatewaySettings } from '../api/argocd-exposure.ts';
import type { Filter } from '../api/route-filters.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { parentName } from '../exposure/listeners.ts';
import { readIngress } from '../providers/registry.ts';
import { blocked, carried, leftToYou, notNeeded, unknown, type Verdict } from './account.ts';
import type { Setting } from './annotations.ts';
import type { Context } from './context.ts';
import { attach, type Attachment, type PlainHttp } from './listeners.ts';
import type { Shape } from './shapes.ts';
import { settingsOf, type Source } from './source.ts';
import type { Target } from './targets.ts';

/** An exposure that has no name yet, and has not been evaluated. */
export interface Draft {
  ingress: string;
  spec: ExposureSpec;
  target: Target;
}

type LastHop = Pick<GatewaySettings, 'passthrough' | 'backendTLS'>;

export function draftOf(source: Source, shape: Shape, context: Context): Draft | undefined {
  const { endpoint, hosts, target } = shape;
  const lastHop = lastHopOf(source, shape, context);
  const isPassthrough = isPassedThrough(source, shape, context);
  const plainHttp = endpoint === 'grpc' ? 'none' : plainHttpOf(source);
  const kind = isPassthrough ? 'TLSRoute' : routeKindOf(shape);
  const attachment = attach({ hosts, kind, plainHttp, hasTls: hasTls(source) }, context);
  const { account, choices, namespace } = context;
  if ('outcome' in lastHop) account.add(undefined, `Service ${target.service}`, lastHop);
  if ('outcome' in attachment) account.add(undefined, parentName(choices.gateway, namespace), attachment);
  if ('outcome' in lastHop || 'outcome' in attachment) return undefined;

  const spec = specOf(source, shape, attachment, lastHop);
  explain(source, spec, { ...attachment, plainHttp }, context);
  return { ingress: source.ingress.name, spec, target };
}

function routeKindOf({ endpoint }: Shape): 'GRPCRoute' | 'HTTPRoute' {
  return endpoint === 'grpc' ? 'GRPCRoute' : 'HTTPRoute';
}

function specOf(source: Source, shape: Shape, attachment: Attachment, lastHop: LastHop): ExposureSpec {
  const { endpoint, hosts, target, port } = shape;
  const filters = filtersOf(source, shape);
  const { argocd, service } = target.reference;
  return {
    // An ArgoCD's Service has only the usual ports.
    ...(service ? { service: { ...service, port } } : { argocd }),
    endpoint: endpoint === 'server' ? undefined : endpoint,
    hosts,
    ...pathsOf(shape),
    grpc: (shape.grpc && !lastHop.passthrough) || undefined,
    gateway: {
      parentRefs: attachment.parentRefs,
      httpRedirect: attachment.redirectRefs.length > 0 ? { parentRefs: attachment.redirectRefs } : undefined,
      filters: filters.length > 0 ? filters : undefined,
      ...lastHop,
    },
  };
}

/** An Ingress for gRPC on the UI's own hosts becomes `grpc: true`, since two routes there would cut each other off. */
export function withGrpcMerged(drafts: Draft[]): Draft[] {
  const common = ({ spec }: Draft): unknown[] => [
    spec.argocd,
    spec.service,
    spec.hosts,
    spec.path,
    spec.gateway?.filters,
  ];
  const arePair = (ui: Draft, cli: Draft): boolean =>
    ui.spec.endpoint === undefined &&
    cli.spec.endpoint === 'grpc' &&
    isDeepStrictEqual(common(ui), common(cli));
  return drafts
    .filter((draft) => !drafts.some((ui) => arePair(ui, draft)))
    .map((ui) => (drafts.some((cli) => arePair(ui, cli)) ? { ...ui, spec: { ...ui.spec, grpc: true } } : ui));
}

/** The path is left out only where the default can never be wider than it. */
function pathsOf({ endpoint, paths, target }: Shape): Pick<ExposureSpec, 'path' | 'extraPaths'> {
  const [path, ...extraPaths] = paths.map((each) => each || '/');
  const isRootPathOpen = target.server.rootPath === undefined && target.reference.service?.tls === undefined;
  const isDefault =
    path === ENDPOINTS[endpoint].path &&
    (!ENDPOINTS[endpoint].underRootPath || !(target.server.rootPath || isRootPathOpen));
  return { path: isDefault ? undefined : path, extraPaths: extraPaths.length > 0 ? extraPaths : undefined };
}

function filtersOf(source: Source, { endpoint, rewrite }: Shape): Filter[] {
  const named = [...new Map(source.filters.map((filter) => [JSON.stringify(filter), filter])).values()];
  if (rewrite === undefined) return named;
  const path = ENDPOINTS[endpoint].isWebhook
    ? ({ type: 'ReplaceFullPath', replaceFullPath: rewrite || '/' } as const)
    : ({ type: 'ReplacePrefixMatch', replacePrefixMatch: rewrite || '/' } as const);
  return [...named, { type: 'URLRewrite', urlRewrite: { path } }];
}

function isPassedThrough({ annotations }: Source, { target }: Shape, { choices }: Context): boolean {
  return Boolean(
    readIngress(annotations).passthrough ?? (choices.passthrough && target.component === 'server'),
  );
}

/** How the gateway reaches the server. */
function lastHopOf(source: Source, shape: Shape, context: Context): LastHop | Verdict {
  const { backendHostname: hostname, backendCa: name, serverMode } = context.choices;
  const { target } = shape;
  const { insecure } = target.server;

  if (insecure === undefined) {
    const cure = 'pass --server-mode insecure if it runs with --insecure and --server-mode tls if not';
    return unknown(`the server's TLS mode cannot be seen; ${cure}, or give its manifests with -f`);
  }
  if (serverMode && target.component === 'server' && insecure !== (serverMode === 'insecure')) {
    return blocked(`the server is seen to have TLS ${insecure ? 'off' : 'on'}; remove --server-mode`);
  }
  if (isPassedThrough(source, shape, context)) return { passthrough: true };
  if (insecure) return {};
  if (hostname && name) {
    const trust =
      name === 'System' ? { wellKnownCACertificates: 'System' as const } : { caCertificateRefs: [{ name }] };
    return { backendTLS: { hostname, ...trust } };
  }
  const ways =
    'pass --backend-hostname and --backend-ca, or --passthrough, or run the server with --insecure';
  return unknown(
    `the server has TLS on, and a gateway checks its certificate, as most ingress controllers do not; ${ways}`,
  );
}

function plainHttpOf(source: Source): PlainHttp {
  if (settingsOf(source, 'noPlainHttp').length > 0) return 'none';
  const redirects = settingsOf(source, 'redirect');
  const isOff = ({ value }: { value: string }): boolean => value.trim() === 'false';
  if (!redirects.every(isOff)) return 'redirect';
  // `force-ssl-redirect: "false"` is the default, and leaves the redirect of an Ingress with TLS on.
  if (redirects.some(({ key }) => key.endsWith('/ssl-redirect'))) return 'serve';
  return hasTls(source) ? 'redirect' : 'serve';
}

function hasTls({ ingress, annotations, sharesTls }: Source): boolean {
  const { endsTls, passthrough } = readIngress(annotations);
  return ingress.tls.length > 0 || Boolean(endsTls ?? passthrough ?? sharesTls);
}

function explain(
  source: Source,
  spec: ExposureSpec,
  attachment: Attachment & { plainHttp: PlainHttp },
  { account }: Context,
): void {
  const note = (subject: string, verdict: Verdict): void =>
    account.add(source.ingress.name, subject, verdict);
  const { passthrough } = spec.gateway ?? {};
  const plain = plainVerdict(attachment);
  const verdicts: Partial<Record<Setting, Verdict>> = {
    redirect: plain,
    noPlainHttp: plain,
    protocol: protocolVerdict(spec),
    passthrough: passthrough ? carried('as gateway.passthrough') : notNeeded('it turns a feature off'),
    grpcTwin: carried(passthrough ? 'passthrough carries native gRPC' : 'as grpc: true'),
  };
  for (const { setting, key } of source.settings) {
    const verdict = verdicts[setting];
    if (verdict) note(key, verdict);
  }
  const isTold = source.settings.some(({ setting }) => verdicts[setting] === plain);
  if (!isTold && attachment.plainHttp !== 'none') note('plain HTTP', plain);

  if (source.ingress.tls.length === 0 || passthrough) return;
  note('spec.tls', leftToYou("the Gateway's listener holds the certificate; see that it covers the host"));
  if (source.provider === 'ingress-nginx' && spec.endpoint === undefined) {
    note(
      'HSTS',
      leftToYou(
        'ingress-nginx sends it by default; to keep it, add a ResponseHeaderModifier to gateway.filters',
      ),
    );
  }
}

function plainVerdict({
  redirectRefs,
  servesPlainHttp,
  plainHttp,
}: Attachment & { plainHttp: PlainHttp }): Verdict {
  if (servesPlainHttp) {
    return leftToYou(
      'Argo CD is served over plain HTTP too; for a redirect, name the HTTPS listener alone with --listener',
    );
  }
  if (redirectRefs.length > 0) return carried('as gateway.httpRedirect');
  if (plainHttp === 'none') return carried('nothing answers plain HTTP');
  return leftToYou('no HTTP listener is known to take a redirect; name one with --redirect-listener');
}

function protocolVerdict({ endpoint, gateway }: ExposureSpec): Verdict {
  if (endpoint === 'grpc') return carried('as an exposure of native gRPC');
  if (gateway?.backendTLS) return carried('as gateway.backendTLS');
  return notNeeded("the protocol follows the server's TLS mode");
}
