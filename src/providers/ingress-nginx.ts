import { type Problem, problemAt, Refusal } from '../api/problem.ts';
import { NGINX_BACKEND_PROTOCOL } from '../exposure/endpoints.ts';
import { carrierAnnotations, type Exposure, isThrough } from '../exposure/model.ts';
import type { StringMap } from '../object/types.ts';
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

export const ingressNginx: Provider = {
  name: 'ingress-nginx',
  controllers: ['k8s.io/ingress-nginx'],
  classNames: ['nginx'],
  accessControl:
    /^nginx\.ingress\.kubernetes\.io\/((allow|white|deny)list-source-range|auth-(type|secret|url|tls-secret|tls-match-cn)|.*-snippet)$/,
  readIngress(annotations) {
    const target = annotations[REWRITE];
    return {
      passthrough: isPassthrough(annotations),
      // What follows the first `$` is the rest of the request's path.
      rewrite: target ? { annotation: REWRITE, to: target.replace(/\/*(\$.*)?$/, '') } : undefined,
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

function isPassthrough(annotations: StringMap): boolean {
  return /^(1|t|true)$/i.test(annotations[PASSTHROUGH] ?? '');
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
  const hop = PROTOCOLS[annotations[NGINX_BACKEND_PROTOCOL]?.trim().toUpperCase() ?? 'HTTP'];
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
