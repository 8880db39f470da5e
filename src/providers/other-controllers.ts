// Controllers that get the plain output. Another's access control is refused on them, and `migrate` reads their Ingresses.
import { FALSE, rulesUnder, TRUE } from './annotations.ts';
import type { Controller } from './provider.ts';

const CILIUM_TRUE = new RegExp(`^enabled$|${TRUE.source}`, 'i');

export const OTHER_CONTROLLERS: Controller[] = [
  {
    name: 'HAProxy Kubernetes Ingress',
    controllers: ['haproxy.org/ingress-controller', 'haproxy.org/ingress-controller/haproxy'],
    accessControl:
      /^(haproxy\.(org|com)|ingress\.kubernetes\.io)\/((allow|deny)-list|(white|black)list|auth-(type|secret)|client-ca|.*config-snippet)$/,
    // A Backend resource can hold rules that deny requests.
    serviceAccessControl: /^(haproxy\.(org|com)|ingress\.kubernetes\.io)\/(route-acl|cr-backend)$/,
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
    serviceAccessControl:
      /^(haproxy-ingress\.github\.io|ingress\.kubernetes\.io)\/(waf|limit-(rps|connections))$/,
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
    exactPaths: 'all',
    annotationRules: rulesUnder(
      ['ingress.cilium.io/'],
      [
        ['force-https', 'httpsRedirect', CILIUM_TRUE],
        ['tls-passthrough', 'passthrough', CILIUM_TRUE],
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
  { name: 'Istio', controllers: ['istio.io/ingress-controller'], exactPaths: 'all' },
  {
    name: 'Kong',
    controllers: ['ingress-controllers.konghq.com/kong'],
    // `path` confines requests to what is below it.
    serviceAccessControl: /^konghq\.com\/(plugins|path)$/,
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
    exactPaths: 'exceptRoot',
    readIngress: (annotations) => ({
      endsTls: Boolean(annotations['appgw.ingress.kubernetes.io/appgw-ssl-certificate']),
    }),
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

/** What may restrict access on a Service, for those of these controllers that read it there. */
export const SERVICE_ACCESS_CONTROL = new RegExp(
  OTHER_CONTROLLERS.filter((it) => it.serviceAccessControl)
    .flatMap((it) => [it.accessControl?.source ?? [], it.serviceAccessControl?.source ?? []].flat())
    .join('|'),
);

function lists(commaSeparated: string | undefined, item: string | undefined): boolean {
  return commaSeparated?.split(',').some((each) => each.trim() === item) ?? false;
}
