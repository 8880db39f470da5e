// Controllers that get the plain output. Another's access control is refused on them, and `migrate` reads their Ingresses.
import { FALSE, rulesUnder, TRUE } from './annotations.ts';
import type { Controller } from './provider.ts';

/** Kong applies the plugins that a Service names, behind an Ingress and a Gateway alike. */
export const KONG_PLUGINS = /^konghq\.com\/plugins$/;

export const OTHER_CONTROLLERS: Controller[] = [
  {
    name: 'HAProxy Kubernetes Ingress',
    controllers: ['haproxy.org/ingress-controller', 'haproxy.org/ingress-controller/haproxy'],
    accessControl:
      /^(haproxy\.(org|com)|ingress\.kubernetes\.io)\/((allow|deny)-list|(white|black)list|auth-(type|secret)|client-ca|.*config-snippet)$/,
    annotationRules: rulesUnder(
      ['haproxy.org/'],
      [
        ['ssl-redirect', 'plainHttp', FALSE],
        ['ssl-redirect', 'httpsRedirect'],
        ['ssl-passthrough', 'passthrough', TRUE],
        ['server-ssl', 'backendProtocol'],
        ['client-ca', 'clientCertificates'],
      ],
    ),
  },
  {
    name: 'HAProxy Ingress',
    controllers: ['haproxy-ingress.github.io/controller'],
    accessControl:
      /^(haproxy-ingress\.github\.io|ingress\.kubernetes\.io)\/((allow|white|deny)list-source-range|auth-(type|secret|url|tls-secret)|oauth|config-backend)$/,
    annotationRules: rulesUnder(
      ['haproxy-ingress.github.io/'],
      [
        ['ssl-passthrough', 'passthrough', TRUE],
        ['auth-tls-.*', 'clientCertificates'],
      ],
    ),
    hostWide: /^haproxy-ingress\.github\.io\/auth-tls-/,
  },
  {
    name: 'F5 NGINX',
    controllers: ['nginx.org/ingress-controller'],
    accessControl: /^nginx\.(org|com)\/(basic-auth-secret|jwt-key|policies|(server|location)-snippets)$/,
    annotationRules: rulesUnder(
      ['nginx.org/'],
      [
        ['ssl-redirect', 'plainHttp', FALSE],
        ['redirect-to-https', 'off', FALSE],
        ['redirect-to-https|ssl-redirect', 'httpsRedirect'],
        ['(grpc|ssl)-services', 'backendProtocol'],
        ['proxy-(read|send)-timeout', 'idleTimeout'],
        ['client-max-body-size', 'bodySize'],
        ['proxy-(connect-timeout|buffer.*)|websocket-services|lb-method|keepalive', 'tuning'],
        ['hsts.*', 'responseHeaders'],
      ],
    ),
    roleOf: ({ annotations, service }) =>
      lists(annotations['nginx.org/grpc-services'], service) ? 'grpc' : undefined,
  },
  {
    name: 'Cilium',
    controllers: ['cilium.io/ingress-controller'],
    annotationRules: rulesUnder(
      ['ingress.cilium.io/'],
      [
        ['force-https', 'httpsRedirect', /^(enabled|true)$/],
        ['tls-passthrough', 'passthrough', /^(enabled|true)$/],
      ],
    ),
  },
  {
    name: 'Contour',
    controllers: ['projectcontour.io/ingress-controller'],
    roleOf({ serviceAnnotations, port }) {
      const ports = serviceAnnotations['projectcontour.io/upstream-protocol.h2c'];
      return port && (lists(ports, String(port.port)) || lists(ports, port.name)) ? 'grpc' : undefined;
    },
  },
  { name: 'Istio', controllers: ['istio.io/ingress-controller'] },
  {
    name: 'Kong',
    controllers: ['ingress-controllers.konghq.com/kong'],
    serviceAccessControl: KONG_PLUGINS,
    annotationRules: rulesUnder(
      ['konghq.com/'],
      [
        ['protocols', 'httpsRedirect', /^https$/],
        ['strip-path', 'off', FALSE],
        ['https-redirect-status-code|preserve-host', 'tuning'],
      ],
    ),
  },
  {
    name: 'Azure Application Gateway',
    controllers: ['azure/application-gateway'],
    annotationRules: rulesUnder(
      ['appgw.ingress.kubernetes.io/'],
      [
        ['use-private-ip', 'privateNetwork', TRUE],
        ['ssl-redirect', 'httpsRedirect', TRUE],
        ['backend-protocol', 'backendProtocol'],
        ['appgw-ssl-certificate', 'certificate'],
        ['health-probe-.*', 'healthCheck'],
      ],
    ),
  },
];

function lists(commaSeparated: string | undefined, item: string | undefined): boolean {
  return commaSeparated?.split(',').some((each) => each.trim() === item) ?? false;
}
