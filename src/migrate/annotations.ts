// What each annotation of an Ingress comes to on a Gateway.
import type { ProviderName } from '../api/argocd-exposure.ts';
import { CLASS_ANNOTATION } from '../api/names.ts';
import type { StringMap } from '../object/types.ts';
import { accessControlIn } from '../providers/access-control.ts';
import { CONTROLLERS } from '../providers/registry.ts';
import { carried, leftToYou, notNeeded, type Verdict } from './account.ts';

/** An annotation that limits who gets through, or may do so. `why` completes "it ...". */
export interface Restriction {
  outcome: 'restricts';
  why: string;
}

/** What the exposure takes from an annotation. Its verdict depends on what is built. */
export type Setting = 'redirect' | 'noPlainHttp' | 'protocol' | 'passthrough' | 'rewrite' | 'grpcTwin';

export type Reading = Verdict | Restriction | { outcome: 'setting'; setting: Setting };

type Rule = [key: RegExp, reading: Reading, value?: RegExp];

const setting = (name: Setting): Reading => ({ outcome: 'setting', setting: name });
const restricts = (why: string): Restriction => ({ outcome: 'restricts', why });

function under(prefix: string): (names: string) => RegExp {
  return (names) => new RegExp(`^(?:${prefix.replaceAll('.', '\\.')})/(?:${names})$`);
}

const nginx = under('nginx.ingress.kubernetes.io|ingress.kubernetes.io');
const f5 = under('nginx.org');
const alb = under('alb.ingress.kubernetes.io');
const traefik = under('traefik.ingress.kubernetes.io');
const gke = under('networking.gke.io|ingress.gcp.kubernetes.io|ingress.kubernetes.io');

const CERTIFICATE = leftToYou("the Gateway's listener holds the certificate; see that it covers the host");
const TLS_POLICY = leftToYou("set TLS versions and ciphers on the Gateway's listener");
const IDLE_LIMIT = leftToYou(
  "this limits idle time, whereas gateway.timeouts limits a whole request and would cut the UI's streams; raise the gateway's own idle limit if it is lower",
);
const TUNING = notNeeded('it tunes the old proxy, and the gateway has defaults of its own');
const BALANCER = leftToYou("it describes the old load balancer; the Gateway's is set up with the Gateway");

const GRPC_CONDITION =
  /^\[\{"field":"http-header","httpHeaderConfig":\{"httpHeaderName":"Content-Type","values":\["application\/grpc\*?"\]\}\}\]$/i;

/** Annotations that restrict access at some values only. A value is read with its white space removed. */
const BY_VALUE: Rule[] = [
  [alb('scheme'), notNeeded('the Gateway decides which network it is on'), /^internet-facing$/],
  [alb('conditions\\..+'), setting('grpcTwin'), GRPC_CONDITION],
  [alb('conditions\\..+'), restricts('lets only some requests through')],
  [traefik('router\\.entrypoints'), setting('noPlainHttp'), /^websecure$/],
  [
    traefik('router\\.entrypoints'),
    notNeeded('listeners take the place of entry points'),
    /^(web|web,websecure|websecure,web)$/,
  ],
  [
    nginx('enable-global-auth|enable-modsecurity|enable-owasp-core-rules|canary'),
    notNeeded('it turns a feature off'),
    /^false$/,
  ],
];

const KNOWN: Rule[] = [
  [nginx('(force-)?ssl-redirect'), setting('redirect')],
  [f5('redirect-to-https|ssl-redirect'), setting('redirect')],
  [alb('ssl-redirect'), setting('redirect')],
  [/^kubernetes\.io\/ingress\.allow-http$/, setting('noPlainHttp'), /^false$/],
  [/^kubernetes\.io\/ingress\.allow-http$/, notNeeded('it states the default')],
  [alb('listen-ports'), setting('noPlainHttp'), /^(?!.*"HTTP")/],
  [nginx('backend-protocol'), setting('protocol')],
  [alb('backend-protocol(-version)?'), setting('protocol')],
  [f5('(grpc|ssl)-services'), setting('protocol')],
  [nginx('ssl-passthrough'), setting('passthrough')],
  [nginx('rewrite-target'), setting('rewrite')],
  [nginx('use-regex'), notNeeded('each path is read as a prefix')],
  [nginx('proxy-(read|send)-timeout'), IDLE_LIMIT],
  [f5('proxy-(read|send)-timeout'), IDLE_LIMIT],
  [
    nginx('proxy-body-size'),
    leftToYou("a route has no size limit; check the gateway's own, for large webhooks"),
  ],
  [
    f5('client-max-body-size'),
    leftToYou("a route has no size limit; check the gateway's own, for large webhooks"),
  ],
  [
    nginx(
      'proxy-(connect-timeout|next-upstream.*|http-version|(request-)?buffering|buffer-size|buffers-number|busy-buffers-size|max-temp-file-size)',
    ),
    TUNING,
  ],
  [
    nginx(
      'client-body-buffer-size|connection-proxy-header|http2-push-preload|service-upstream|load-balance|disable-proxy-intercept-errors',
    ),
    TUNING,
  ],
  [nginx('preserve-trailing-slash|use-port-in-redirects|relative-redirects'), TUNING],
  [f5('proxy-(connect-timeout|buffer.*)|websocket-services|lb-method|keepalive'), TUNING],
  [
    nginx('affinity.*|session-cookie-.*|upstream-hash-by.*'),
    notNeeded('any replica of Argo CD can serve any session'),
  ],
  [
    nginx('enable-(access-log|rewrite-log|opentelemetry|opentracing)|opentelemetry-.*'),
    leftToYou('set logs and traces up on the gateway'),
  ],
  [nginx('enable-cors|cors-.*'), leftToYou('add a CORS filter to gateway.filters')],
  [nginx('custom-headers|hsts.*'), leftToYou('add a ResponseHeaderModifier to gateway.filters')],
  [f5('hsts.*'), leftToYou('add a ResponseHeaderModifier to gateway.filters')],
  [nginx('x-forwarded-prefix'), notNeeded('Argo CD takes its prefix from --rootpath or --basehref')],
  [nginx('upstream-vhost'), leftToYou('add a URLRewrite with a hostname to gateway.filters')],
  [nginx('mirror-.*'), leftToYou('add a RequestMirror to gateway.filters')],
  [nginx('server-alias'), leftToYou('add these names to hosts before their DNS moves')],
  [nginx('app-root|from-to-www-redirect'), leftToYou('write an HTTPRoute of your own for this redirect')],
  [
    nginx('custom-http-errors|default-backend|proxy-(cookie|redirect)-.*'),
    leftToYou('a route cannot do this; see whether the gateway has an extension that can'),
  ],
  [
    nginx('proxy-ssl-.*'),
    leftToYou('gateway.backendTLS checks the server; a client certificate for it goes on the Gateway'),
  ],
  [nginx('ssl-ciphers|ssl-prefer-server-ciphers'), TLS_POLICY],
  [alb('ssl-policy'), TLS_POLICY],
  [alb('certificate-arn'), CERTIFICATE],
  [
    alb('healthcheck-.*|success-codes|(un)?healthy-threshold-count|target-type|target-group-attributes'),
    leftToYou("if the gateway checks health, point it at /healthz under the server's root path"),
  ],
  [
    alb('listen-ports|group\\.(name|order)|load-balancer-(name|attributes)|tags|subnets|ip-address-type'),
    BALANCER,
  ],
  [traefik('router\\.tls(\\.(certresolver|domains\\..*))?'), CERTIFICATE],
  [traefik('router\\.(priority|observability\\..*)'), TUNING],
  [gke('managed-certificates|pre-shared-cert'), CERTIFICATE],
  [
    gke('v1beta1\\.FrontendConfig'),
    leftToYou('set its TLS policy on the Gateway; plain HTTP is redirected by the exposure'),
  ],
  [/^kubernetes\.io\/ingress\.global-static-ip-name$/, BALANCER],
  [
    gke('backends|(https-)?(forwarding-rule|target-proxy)|(redirect-)?url-map|ssl-cert|static-ip'),
    notNeeded("it is the old controller's record"),
  ],
  [/^route\.openshift\.io\/termination$/, setting('passthrough'), /^passthrough$/],
  [/^route\.openshift\.io\/termination$/, setting('protocol')],
  [/^haproxy\.router\.openshift\.io\/timeout(-tunnel)?$/, IDLE_LIMIT],
  [
    /^((acme\.)?cert-manager\.io\/|kubernetes\.io\/tls-acme$)/,
    leftToYou(
      'have cert-manager issue the certificate for the Gateway before the Ingress goes, or it is no longer renewed',
    ),
  ],
  [
    /^external-dns\.(alpha\.)?kubernetes\.io\//,
    leftToYou('on a route it would move DNS at once; add it to annotations when the gateway is proved'),
  ],
  [
    /^(kubectl\.kubernetes\.io|meta\.helm\.sh|helm\.sh|argocd\.argoproj\.io|argocd-ingress\.dev|[a-z]+\.toolkit\.fluxcd\.io|field\.cattle\.io)\//,
    notNeeded('it belongs to the tool that manages the Ingress'),
  ],
];

/** The prefixes of ingress controllers' annotations, and the words of those that restrict access. */
const OF_A_CONTROLLER =
  /^[^/]*(ingress|nginx|haproxy|traefik|kong|contour|apisix|ambassador|istio|cilium|gke|google|aws|azure|openshift|zalando|citrix|f5|ngrok|tailscale|cloudflare|pomerium|higress|caddy|bunkerweb)[^/]*\//;
const OF_ACCESS =
  /auth|allow|deny|(white|black|block)list|snippet|waf|cidr|mtls|oidc|jwt|policy|plugin|middleware/i;

/** These tune an annotation that restricts access, and do nothing without it. */
const COMPANIONS = [
  nginx(
    'satisfy|auth-(realm|secret-type|signin.*|method|re(quest|sponse)-.*|proxy-set-headers|always-set-cookie|cache-.*|keepalive.*)',
  ),
  nginx('auth-tls-(verify-(client|depth)|error-page|pass-certificate-to-upstream)'),
  alb('auth-(idp-.*|scope|session-.*|on-unauthenticated-request)'),
];

/** Whatever is not known to be harmless is taken for a restriction. `provider` is the Ingress's own. */
export function readAnnotation(key: string, annotations: StringMap, provider: ProviderName): Reading {
  const value = (annotations[key] ?? '').replace(/\s/g, '');
  const readingIn = (rules: Rule[]): Reading | undefined =>
    rules.find(([keys, , values]) => keys.test(key) && (values?.test(value) ?? true))?.[1];
  if (key === CLASS_ANNOTATION) return carried('the Gateway takes the place of the class');
  const known = readingIn(BY_VALUE) ?? readAccessControl(key, annotations) ?? readingIn(KNOWN);
  if (known) return known;
  // Of a controller that has no provider, not even the prefix is known.
  if (OF_A_CONTROLLER.test(key) || OF_ACCESS.test(key) || (provider === 'none' && key.includes('/'))) {
    return restricts('is not known to be harmless, and may restrict access');
  }
  return leftToYou('it is not copied; add it to annotations if something reads it on a route');
}

function readAccessControl(key: string, annotations: StringMap): Reading | undefined {
  if (
    COMPANIONS.some((keys) => keys.test(key)) &&
    accessControlIn(annotations).some((it) => it.includes('/auth-'))
  ) {
    return leftToYou('it tunes the auth; set the same on what replaces that');
  }
  if (!CONTROLLERS.some(({ accessControl }) => accessControl?.test(key))) return undefined;
  const isOn = accessControlIn({ [key]: annotations[key] ?? '' }).length > 0;
  return isOn
    ? restricts('restricts access, and a gateway does not read it')
    : notNeeded('as it is set, it keeps nobody out');
}

/** nginx applies these to every Ingress on the host, whichever one has them. */
export const HOST_WIDE = nginx('server-snippet|auth-tls-.*');

/** On a Service, these attach auth or a firewall: GKE's BackendConfig, Kong's plugins, Traefik's middlewares. */
export const RESTRICTS_ON_SERVICE =
  /cloud\.google\.com\/backend-config$|^konghq\.com\/plugins$|\.middlewares$/;
