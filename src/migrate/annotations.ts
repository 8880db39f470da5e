// What each annotation of an Ingress comes to on a Gateway. The providers say what an annotation means.
import type { StringMap } from '../object/types.ts';
import { accessControlIn, isAccessControl, restricts } from '../providers/access-control.ts';
import { type AnnotationRule, FALSE, type Meaning, meaningIn } from '../providers/annotations.ts';
import { ANNOTATION_RULES } from '../providers/registry.ts';
import { carried, leftToYou, notNeeded, type Verdict } from './notes.ts';

/** An annotation that limits who gets through, or may do so. */
export interface Restriction {
  outcome: 'restricts';
  cause: string;
  /** What to do on the Gateway, where no filter of a route can replace it. */
  onGateway?: string;
}

const SETTINGS = [
  'httpsRedirect',
  'httpsOnly',
  'plainHttp',
  'backendProtocol',
  'passthrough',
  'rewrite',
  'grpcCondition',
] as const;

/** A meaning that shapes the exposure. Its note is written later, since that depends on what is built. */
export type Setting = (typeof SETTINGS)[number];

export type Reading = Verdict | Restriction | { outcome: 'setting'; setting: Setting };

export function restriction(cause: string, onGateway?: string): Restriction {
  return { outcome: 'restricts', cause, onGateway };
}

export const CERTIFICATE = leftToYou(
  "the Gateway's listener holds the certificate; see that it covers the host",
);

const ACCESS_CONTROL = restriction('it restricts access, and a gateway does not read it');
const SUSPECT = restriction('it is not known to be harmless, and may restrict access');

const READINGS: Record<Exclude<Meaning, Setting>, Verdict | Restriction> = {
  clientCertificates: restriction('a route cannot ask for client certificates', 'set that up on the Gateway'),
  privateNetwork: restriction(
    'it may keep Argo CD on a private network',
    'see that the Gateway is as private',
  ),
  sharedLoadBalancer: restriction(
    'other Ingresses of the group, in any namespace, may give the load balancer an allow-list or a firewall',
    'see that the Gateway is as strict',
  ),
  requestCondition: restriction('it lets only some requests through'),
  authOption: leftToYou('it tunes the auth; set the same on what replaces that'),

  off: notNeeded('it turns a feature off'),
  tuning: notNeeded('it tunes the old proxy, and the gateway has defaults of its own'),
  publicNetwork: notNeeded('the Gateway decides which network it is on'),
  entryPoints: notNeeded('listeners take the place of entry points'),
  regexPaths: notNeeded('each path is read as a prefix'),
  affinity: notNeeded('any replica of Argo CD can serve any session'),
  forwardedPrefix: notNeeded('Argo CD takes its prefix from --rootpath or --basehref'),
  controllerState: notNeeded("it is the old controller's record"),

  certificate: CERTIFICATE,
  tlsPolicy: leftToYou("set TLS versions and ciphers on the Gateway's listener"),
  loadBalancer: leftToYou("it describes the old load balancer; the Gateway's is set up with the Gateway"),
  healthCheck: leftToYou("if the gateway checks health, point it at /healthz under the server's root path"),
  idleTimeout: leftToYou(
    "this limits idle time, whereas gateway.timeouts limits a whole request and would cut the UI's streams; raise the gateway's own idle limit if it is lower",
  ),
  bodySize: leftToYou("a route has no size limit; check the gateway's own, for large webhooks"),
  telemetry: leftToYou('set logs and traces up on the gateway'),
  cors: leftToYou('add a CORS filter to gateway.filters'),
  responseHeaders: leftToYou('add a ResponseHeaderModifier to gateway.filters'),
  hostRewrite: leftToYou('add a URLRewrite with a hostname to gateway.filters'),
  mirror: leftToYou('add a RequestMirror to gateway.filters'),
  hostAlias: leftToYou('add these names to hosts before their DNS moves'),
  otherRedirect: leftToYou('write an HTTPRoute of your own for this redirect'),
  backendCertificate: leftToYou(
    'gateway.backendTLS checks the server; a client certificate for it goes on the Gateway',
  ),
  noEquivalent: leftToYou('a route cannot do this; see whether the gateway has an extension that can'),
};

/** Several controllers read this one. */
const ALLOW_HTTP = /^kubernetes\.io\/ingress\.allow-http$/;

const RULES: AnnotationRule[] = [
  ...ANNOTATION_RULES,
  { key: ALLOW_HTTP, meaning: 'httpsOnly', value: FALSE },
];

/** Annotations that are no one controller's. */
const COMMON: [key: RegExp, verdict: Verdict][] = [
  [/^kubernetes\.io\/ingress\.class$/, carried('the Gateway takes the place of the class')],
  [ALLOW_HTTP, notNeeded('it states the default')],
  [
    /^((acme\.)?cert-manager\.io\/|kubernetes\.io\/tls-acme$)/,
    leftToYou(
      'the certificate is no longer renewed once the Ingress goes; first have cert-manager issue one for the Gateway, or for the server under passthrough',
    ),
  ],
  [
    /^external-dns\.(alpha\.)?kubernetes\.io\//,
    leftToYou('on a route it would move DNS at once; add it to annotations when the gateway is proved'),
  ],
  [
    /^(kubectl\.kubernetes\.io|(meta\.)?helm\.sh|(link\.)?argocd\.argoproj\.io|argocd-ingress\.dev|[a-z]+\.toolkit\.fluxcd\.io|field\.cattle\.io)\//,
    notNeeded('it belongs to the tool that manages the Ingress'),
  ],
];

/** Words in the prefix of an ingress controller's annotation, and in the key of one that restricts access. */
const CONTROLLER_WORDS =
  /ingress|nginx|haproxy|traefik|kong|contour|apisix|ambassador|istio|cilium|gke|google|aws|azure|openshift|zalando|citrix|f5|ngrok|tailscale|cloudflare|pomerium|higress|caddy|bunkerweb/;
const ACCESS_WORDS =
  /auth|allow|deny|(white|black|block)list|snippet|waf|cidr|mtls|oidc|jwt|policy|plugin|middleware/i;

/** Whatever is not known to be harmless is taken for a restriction. `hasProvider` is about the Ingress's class. */
export function readAnnotation(key: string, annotations: StringMap, hasProvider: boolean): Reading {
  const meaning = meaningIn(RULES, key, annotations[key]);
  const asksForCertificates = meaning === 'clientCertificates';
  if (restricts(key, annotations)) return asksForCertificates ? READINGS[meaning] : ACCESS_CONTROL;
  if (isAccessControl(key) && (!meaning || asksForCertificates)) {
    return notNeeded('as it is set, it keeps nobody out');
  }
  if (!meaning) return COMMON.find(([keys]) => keys.test(key))?.[1] ?? readUnknown(key, hasProvider);
  if (isSetting(meaning)) return { outcome: 'setting', setting: meaning };
  // An option with no auth beside it may be for auth that is set elsewhere, such as on the controller.
  const isAlone =
    meaning === 'authOption' && !accessControlIn(annotations).some((it) => it.includes('/auth-'));
  return isAlone ? SUSPECT : READINGS[meaning];
}

function isSetting(meaning: Meaning): meaning is Setting {
  return SETTINGS.some((setting) => setting === meaning);
}

function readUnknown(key: string, hasProvider: boolean): Reading {
  const prefix = key.slice(0, key.indexOf('/') + 1);
  // Without a provider the controller's own prefix is not known, so any prefix may be it.
  const mayBeControllers = prefix !== '' && (!hasProvider || CONTROLLER_WORDS.test(prefix));
  return mayBeControllers || ACCESS_WORDS.test(key)
    ? SUSPECT
    : leftToYou('it is not copied; add it to annotations if something reads it on a route');
}
