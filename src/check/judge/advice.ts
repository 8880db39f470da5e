// The likely cause of each kind of failure, and the edit that cures it. docs/check.md lists the reasons.
import { type Hints, hostOf, portOf, rootOf, type Target } from '../target.ts';

export interface Advice {
  cause: string;
  cure: string;
}

export type Reason = keyof typeof ADVICE;

export function adviceFor(reason: Reason, target: Target): Advice {
  const [cause, cure] = ADVICE[reason](target);
  // These symptoms have many causes, and the parent's status names one.
  const isVague = ['NoRoute', 'BadGateway', 'BackendDown'].includes(reason);
  return isVague && target.hints.notReady ? adviceFor('NotReady', target) : { cause, cure };
}

const ADVICE = {
  NotReady: ({ hints }) => [
    hints.notReady ?? '',
    `make that edit; "kubectl describe${kubectlName(hints)}" shows the conditions and Events`,
  ],

  NameNotResolved: ({ url, hints }) => [
    `this machine finds no DNS record for ${url.hostname}`,
    `point one at ${hints.address ?? 'the load balancer'}, or try it first with --address`,
  ],
  ConnectionRefused: ({ url, hints }) => [
    'nothing listens on that port, or the name leads to another machine',
    `give the load balancer a listener on port ${portOf(url)}, and ${pointDns(hints)}`,
  ],
  Unreachable: ({ hints }) => [
    'a firewall drops the traffic, the load balancer is internal, or the name leads to an old address',
    `run this from a network that is let in, and ${pointDns(hints)}`,
  ],
  HandshakeFailed: (target) => [
    'the port does not speak TLS, has no certificate for this host, or demands a client certificate',
    `serve a certificate for ${hostOf(target.url)} from ${certificateField(target)}`,
  ],

  CertificateName: (target) => [
    "the certificate does not cover the host; a proxy serves its default one when a host's Secret is missing",
    `put a certificate for ${hostOf(target.url)} in ${certificateField(target)}`,
  ],
  CertificateUntrusted: (target) => [
    'the certificate is self-signed, comes from a private CA, or is served without a valid chain',
    `pass your CA with --ca-file, or put a trusted certificate and its intermediates in ${certificateField(target)}`,
  ],
  CertificateExpired: (target) => ['the certificate was not renewed', renew(target)],
  CertificateExpiring: (target) => ['the certificate is past the usual time of renewal', renew(target)],
  CertificateNotYetValid: () => [
    "this machine's clock or the issuer's is wrong",
    'set the clock, or issue the certificate again',
  ],
  NoTLS: ({ hints }) => [
    'passwords, tokens and webhook payloads cross the network in the clear',
    byCarrier(hints, {
      gateway: 'attach spec.gateway.parentRefs to an HTTPS listener',
      other: 'give the host a certificate; on an Ingress, add a tls entry',
    }),
  ],

  ServedOverPlainHTTP: ({ hints, plainHttp }) =>
    hints.carrier === 'gateway' && plainHttp?.expected !== 'served'
      ? [
          "this exposure's route is not attached to the plain-HTTP port, so another Ingress or route serves the host there",
          'remove that one once this exposure has taken over, or make it redirect to HTTPS',
        ]
      : [
          'the route is also attached to the plain-HTTP port, so credentials can be sent in the clear',
          byCarrier(hints, {
            gateway:
              "set the HTTPS listener's sectionName in spec.gateway.parentRefs, and list the plain one in spec.gateway.httpRedirect",
            route: 'set spec.route.insecureEdgeTerminationPolicy: Redirect',
            other:
              "attach the route to the HTTPS listener only, or turn on the ingress controller's redirect to HTTPS",
          }),
        ],
  NoRedirect: ({ hints }) => [
    'a redirect to HTTPS was asked for, and the plain-HTTP port gives none',
    byCarrier(hints, {
      gateway:
        'name a plain-HTTP listener that admits this namespace in spec.gateway.httpRedirect.parentRefs',
      other: 'open the plain-HTTP port on the load balancer',
    }),
  ],
  WrongRedirect: ({ url }) => [
    `plain HTTP is redirected, but not to ${url.origin}`,
    `make the redirect keep the host, and name the scheme https and the port ${portOf(url)}`,
  ],
  RedirectLoop: ({ hints }) => [
    'the server has TLS on and is sent plain HTTP, which it always redirects',
    `${makeInsecure(hints)}, or ${speakTls(hints)}`,
  ],
  EdgeRedirectLoop: () => [
    'a proxy redirects without end; most often TLS ends in front of it, and it takes each request for plain HTTP',
    'make it trust X-Forwarded-Proto, or turn off its redirect to HTTPS, such as force-ssl-redirect',
  ],
  ForeignRedirect: () => [
    'a sign-in proxy or a redirect rule answers in place of Argo CD; check does not follow it to another host',
    'exempt this path or this client from it, or use --address to reach the proxy behind it',
  ],
  UnexpectedRedirect: () => [
    'a redirect answers in place of Argo CD, and the CLI and webhook senders do not follow it',
    'check the URL that it leads to, or remove the redirect',
  ],
  AccessDenied: () => [
    'an allow-list or an authentication filter stops this client, which sends no credentials',
    'run this from an address that is let in, or use --address to reach the proxy behind the filter',
  ],

  NoRoute: ({ hints }) => [
    'the proxy at this address has no route for this host and path',
    `${byCarrier(hints, {
      gateway: 'name a listener that admits this host and namespace in spec.gateway.parentRefs',
      ingress: `set ${hints.parent?.kind === 'ArgoCD' ? 'ingressClassName' : 'spec.ingress.className'} to this proxy's class`,
      route: 'label the Route for this router with spec.labels',
      other: "correct the route's host and path, and its ingress class or Gateway",
    })}, and ${pointDns(hints)}`,
  ],
  NotArgoCD: ({ hints }) => [
    'another application answers here',
    `remove the other route that claims this host and path, and ${pointDns(hints)}`,
  ],
  NoAnswer: ({ hints }) => [
    'the proxy takes the request, and the server does not answer it',
    `let the proxy reach ${pods(hints)} in any NetworkPolicy, or allow more time with --timeout`,
  ],
  BackendDown: ({ hints }) => [
    'the proxy has no server to send to, or on OpenShift does not trust its certificate',
    `make ${pods(hints)} ready; for a reencrypt Route, set destinationCACertificate`,
  ],
  BadGateway: ({ hints }) => [
    "the proxy cannot talk to the server: it is down, they disagree on TLS, or the proxy rejects the server's certificate",
    hints.serverTls === false
      ? `make the proxy speak plain HTTP to ${pods(hints)}, and see that they are ready`
      : `${speakTls(hints)}, with a CA and a name that fit its certificate; or ${makeInsecure(hints)}`,
  ],
  BackendTLS: ({ hints }) => [
    `the gateway cannot verify the server's certificate as ${hints.backendTlsHostname ?? ''}, or the server is down`,
    "set spec.gateway.backendTLS.hostname to a name in the server's certificate, and caCertificateRefs to its CA",
  ],

  RootPathUnset: (target) => [
    `requests reach the server under ${rootOf(target)}, where it does not serve`,
    setFlag(target, 'rootpath'),
  ],
  RootPathStripped: (target) => [
    `the server has a --rootpath, and a rewrite strips ${rootOf(target)} before it`,
    `remove the rewrite, or keep it and replace --rootpath with --basehref ${rootOf(target)}`,
  ],
  OutsideRootPath: () => [
    'the server has a --rootpath, and this URL is outside it',
    "add the root path to the URL and the route's path, or remove --rootpath",
  ],
  BaseHrefMismatch: (target) => [
    'the server does not know the path that browsers use, so the UI stays blank',
    rootOf(target)
      ? `${setFlag(target, 'basehref')}; without a rewrite that strips the path, set --rootpath too`
      : "remove the server's --basehref, or serve it under that path",
  ],
  OnlyRootRouted: () => [
    'the route matches the page alone, so the UI stays blank',
    'match the path as a prefix: pathType: Prefix, or /* on GKE',
  ],

  GRPCRouteTakesHost: () => [
    "a gRPC route on this host takes the UI's requests too",
    'remove it and set grpc: true on the server exposure, or give gRPC a host of its own',
  ],
  GRPCWebNotCarried: () => [
    'the proxy blocks gRPC-Web, turns it into gRPC, or sends it to the gRPC backend',
    'match only the exact content type application/grpc for that backend, and turn off any gRPC-Web filter',
  ],
  GRPCNotCarried: ({ hints, endpoint }) => [
    'some hop does not carry HTTP/2 with trailers, or speaks the wrong protocol to the server',
    hints.parent?.kind === 'ArgoCDExposure' || endpoint === 'grpc'
      ? 'turn on HTTP/2 on the load balancer, and have the proxy speak h2c to an insecure server or gRPC over TLS to any other'
      : 'set grpc: true on an ArgoCDExposure for this host, and turn on HTTP/2 on the load balancer',
  ],
  GRPCUnderPath: (target) => [
    `native gRPC has fixed paths, and cannot go under ${rootOf(target)}`,
    'give gRPC the path / on some host, or use the CLI with --grpc-web-root-path',
  ],

  WebhookClosed: () => [
    'the webhook is closed on this host, so Git providers cannot deliver here',
    'if they should, route it, or add an exposure with endpoint: webhook',
  ],
  ServerExposed: () => [
    'another route, a path that is too wide or TLS passthrough publishes the server on this host',
    "route only the webhook's exact path here, without passthrough; if the rest is meant to be open, check the server's URL",
  ],
  WebhookPrefix: () => [
    "the webhook's path is matched as a prefix",
    'match it exactly: pathType: Exact, where the controller honours that',
  ],
} satisfies Record<string, (target: Target) => [cause: string, cure: string]>;

function byCarrier(
  hints: Hints,
  texts: { [Carrier in Hints['carrier'] & string]?: string } & { other: string },
): string {
  return texts[hints.carrier ?? 'other'] ?? texts.other;
}

function kubectlName({ parent }: Hints): string {
  return parent ? ` ${parent.kind.toLowerCase()} ${parent.name} -n ${parent.namespace}` : '';
}

function pointDns({ address }: Hints): string {
  return `see that DNS or --address leads to ${address ?? 'the right load balancer'}`;
}

function pods({ service }: Hints): string {
  return service ? `the pods of Service ${service}` : "the server's pods";
}

function certificateField({ hints }: Target): string {
  return byCarrier(hints, {
    gateway: "the Secret of the Gateway's listener, or with passthrough in argocd-server-tls",
    ingress: "the Secret that the Ingress's tls entry names",
    route: 'the Secret that spec.route.externalCertificate names, or with passthrough in argocd-server-tls',
    other: 'the Secret of the Ingress or the Gateway',
  });
}

function renew(target: Target): string {
  return `renew it in ${certificateField(target)}; with cert-manager, "kubectl describe certificate" says what stops it`;
}

function makeInsecure({ hasArgoCD }: Hints): string {
  if (hasArgoCD) return 'set spec.server.insecure: true in the ArgoCD';
  return 'run the server with --insecure (server.insecure: "true" in argocd-cmd-params-cm)';
}

function speakTls(hints: Hints): string {
  const onCarrier = byCarrier(hints, {
    gateway: 'set spec.gateway.backendTLS',
    route: 'set spec.route.termination: reencrypt',
    other: 'make the proxy speak HTTPS to the server (backend-protocol: HTTPS, or a BackendTLSPolicy)',
  });
  return hints.serverTls === false && !hints.hasArgoCD
    ? `set spec.service.tls: true and ${onCarrier}`
    : onCarrier;
}

function setFlag(target: Target, flag: 'rootpath' | 'basehref'): string {
  const root = rootOf(target);
  return target.hints.hasArgoCD
    ? `add --${flag} ${root} to spec.server.extraCommandArgs in the ArgoCD`
    : `run the server with --${flag} ${root} (server.${flag} in argocd-cmd-params-cm)`;
}
