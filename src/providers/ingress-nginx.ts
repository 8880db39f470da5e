import { type Problem, problemAt, Refusal } from '../api/problem.ts';
import { NGINX_BACKEND_PROTOCOL } from '../exposure/endpoints.ts';
import { carrierAnnotations, type Exposure, isThrough } from '../exposure/model.ts';
import type { StringMap } from '../object/types.ts';
import { FALSE, rulesUnder, TRUE } from './annotations.ts';
import { type Hop, MAKE_INSECURE, neededHop, protocolProblem } from './protocol.ts';
import type { Provider } from './provider.ts';

const PREFIX = 'nginx.ingress.kubernetes.io/';
const REWRITE = `${PREFIX}rewrite-target`;
const PASSTHROUGH = `${PREFIX}ssl-passthrough`;

const PROTOCOLS: Record<string, Hop> = {
  HTTP: { tls: false, http2: false },
  HTTPS: { tls: true, http2: false },
  GRPC: { tls: false, http2: true },
  GRPCS: { tls: true, http2: true },
};

/** Its former prefix, which Contour and both HAProxy controllers still read. */
const OLD_PREFIX = 'ingress.kubernetes.io/';

const ANNOTATION_RULES = rulesUnder(
  [PREFIX, OLD_PREFIX],
  [
    ['ssl-redirect', 'plainHttp', FALSE],
    ['force-ssl-redirect|enable-(global-auth|modsecurity|owasp-core-rules)|canary', 'off', FALSE],
    ['(force-)?ssl-redirect', 'httpsRedirect'],
    ['backend-protocol', 'backendProtocol'],
    ['ssl-passthrough', 'passthrough', TRUE],
    ['ssl-passthrough', 'off'],
    ['rewrite-target', 'rewrite'],
    ['auth-tls-verify-client', 'off', /^off$/],
    ['auth-tls-(verify-(client|depth)|error-page|pass-certificate-to-upstream)', 'authOption'],
    ['auth-tls-.*', 'clientCertificates'],
    [
      'satisfy|auth-(realm|secret-type|signin.*|method|re(quest|sponse)-.*|proxy-set-headers|always-set-cookie|cache-.*|keepalive.*)',
      'authOption',
    ],
    ['use-regex', 'regexPaths'],
    ['proxy-(read|send)-timeout', 'idleTimeout'],
    ['proxy-body-size', 'bodySize'],
    ['proxy-(connect-timeout|next-upstream.*|http-version|max-temp-file-size)', 'tuning'],
    ['proxy-((request-)?buffering|buffer-size|buffers-number|busy-buffers-size)', 'tuning'],
    ['client-body-buffer-size|connection-proxy-header|http2-push-preload|service-upstream', 'tuning'],
    ['load-balance|disable-proxy-intercept-errors', 'tuning'],
    ['preserve-trailing-slash|use-port-in-redirects|relative-redirects', 'tuning'],
    ['affinity.*|session-cookie-.*|upstream-hash-by.*', 'affinity'],
    ['enable-(access-log|rewrite-log|opentelemetry|opentracing)|opentelemetry-.*', 'telemetry'],
    ['enable-cors|cors-.*', 'cors'],
    ['custom-headers|hsts.*', 'responseHeaders'],
    ['x-forwarded-prefix', 'forwardedPrefix'],
    ['upstream-vhost', 'hostRewrite'],
    ['mirror-.*', 'mirror'],
    ['server-alias', 'hostAlias'],
    ['app-root|from-to-www-redirect', 'otherRedirect'],
    ['custom-http-errors|default-backend|proxy-(cookie|redirect)-.*', 'noEquivalent'],
    ['proxy-ssl-.*', 'backendCertificate'],
    ['ssl-ciphers|ssl-prefer-server-ciphers', 'tlsPolicy'],
  ],
);

export const ingressNginx: Provider = {
  name: 'ingress-nginx',
  controllers: ['k8s.io/ingress-nginx'],
  classNames: ['nginx'],
  accessControl:
    /^nginx\.ingress\.kubernetes\.io\/((allow|white|deny)list-source-range|auth-(type|secret|url|tls-secret|tls-match-cn)|.*-snippet)$/,
  admitsEveryone: (key, annotations) =>
    key.startsWith(`${PREFIX}auth-tls-`) && annotations[`${PREFIX}auth-tls-verify-client`] === 'off',
  annotationRules: ANNOTATION_RULES,
  hostWide: /^(nginx\.)?ingress\.kubernetes\.io\/(server-snippet|auth-tls-.*)$/,
  sendsHsts: true,
  roleOf({ annotations }) {
    const protocol = annotations[NGINX_BACKEND_PROTOCOL] ?? annotations[`${OLD_PREFIX}backend-protocol`];
    return hopOf(protocol)?.http2 ? 'grpc' : undefined;
  },
  readIngress(annotations) {
    const target = annotations[REWRITE];
    return {
      // What follows the first `$` is the rest of the request's path. The look-behind keeps this linear.
      rewrite: target ? { annotation: REWRITE, to: target.replace(/(?<!\/)\/*(\$.*)?$/s, '') } : undefined,
    };
  },

  decorate(exposure) {
    if (!isThrough(exposure, 'ingress') || isPassthrough(exposure.annotations)) return exposure;
    if (exposure.grpc) {
      const cure = `give gRPC a host of its own with endpoint: grpc, or use "argocd --grpc-web", or turn the server's TLS on and set ${PASSTHROUGH}: "true" (nginx needs --enable-ssl-passthrough)`;
      throw new Refusal(
        ['spec', 'grpc'],
        'NotSupported',
        `nginx has one backend protocol for each path; ${cure}`,
      );
    }
    const protocol = protocolFor(exposure);
    // nginx admits a regular expression under no other type.
    const pathType = /[(*$]/.test(exposure.path) ? 'ImplementationSpecific' : undefined;
    return {
      ...exposure,
      carrier: { ...(pathType && { pathType }), ...exposure.carrier },
      providerAnnotations: protocol === 'HTTP' ? undefined : { [NGINX_BACKEND_PROTOCOL]: protocol },
    };
  },

  validate: (exposure) =>
    isThrough(exposure, 'ingress') ? [wrongProtocol(exposure), flatRewrite(exposure)] : [],
};

export function isPassthrough(annotations: StringMap): boolean {
  return TRUE.test(annotations[PASSTHROUGH] ?? '');
}

function hopOf(protocol = 'HTTP'): Hop | undefined {
  return PROTOCOLS[protocol.trim().toUpperCase()];
}

function protocolFor(exposure: Exposure): string {
  const { tls, http2 } = neededHop(exposure);
  return (http2 ? 'GRPC' : 'HTTP') + (tls ? 'S' : '');
}

function wrongProtocol(exposure: Exposure): Problem | undefined {
  const annotations = carrierAnnotations(exposure);
  const field = exposure.fields.annotations;
  if (isPassthrough(annotations)) {
    const hop = { ...neededHop(exposure), tls: true };
    return protocolProblem(exposure, hop, field, `remove ${PASSTHROUGH}, or turn the server's TLS on`);
  }
  const hop = hopOf(annotations[NGINX_BACKEND_PROTOCOL]);
  const orInsecure = exposure.backend.tls && !hop?.tls ? `, or ${MAKE_INSECURE}` : '';
  const cure = `set ${NGINX_BACKEND_PROTOCOL}: ${protocolFor(exposure)}${orInsecure}`;
  return hop && protocolProblem(exposure, hop, field, cure);
}

/** nginx replaces the whole path, unless the target takes the rest of it from a capture group. */
function flatRewrite({ annotations, endpoint, path, backend, fields }: Exposure): Problem | undefined {
  const target = annotations[REWRITE];
  const isUiRoot = target?.replace(/\/$/, '') === backend.server.rootPath;
  if (endpoint !== 'server' || !target || !isUiRoot || target === path) return undefined;
  if (isPassthrough(annotations)) return undefined;
  return problemAt(
    [...fields.annotations, REWRITE],
    'RootPathMismatch',
    'nginx sends every request to this one path; end the path with "(/|$)(.*)" and this with "/$2"',
  );
}
