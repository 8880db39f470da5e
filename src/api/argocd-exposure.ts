// The one source of ArgoCDExposure: its types, its checks in `render`, and its CRD (`npm run generate`).
import * as z from 'zod';
import {
  annotations,
  dnsLabel,
  host,
  KEY_PATTERN,
  labelValue,
  metadataKey,
  objectName,
  urlPath,
} from './formats.ts';
import { MANAGED_BY_LABEL, PART_OF_LABEL, PAUSED_ANNOTATION } from './names.ts';
import { filters } from './route-filters.ts';
import { exactlyOne, inCel, withRules } from './rules.ts';

const port = z.int().min(1).max(65535);
const duration = z
  .string()
  .max(28)
  .regex(/^([0-9]{1,5}(h|m|s|ms)){1,4}$/, 'must be a duration such as "90s" or "5m"');
const hosts = z
  .array(
    host.meta(inCel({ 'must be a DNS name, not an IP address': "!self.matches('^[0-9]+([.][0-9]+){3}$')" })),
  )
  .min(1)
  .max(16);
const validKeys = `self.all(key, key.matches(r'${KEY_PATTERN}'))`;

const parentRefs = z
  .array(
    z.strictObject({
      name: objectName.describe('The name of the Gateway.'),
      namespace: dnsLabel.optional().describe("The Gateway's namespace. If omitted, this one."),
      sectionName: objectName.optional().describe('One listener of the Gateway. If omitted, all that fit.'),
      port: port.optional().describe('Only the listeners on this port.'),
      group: z.string().max(253).optional().describe('If omitted, gateway.networking.k8s.io.'),
      kind: z.string().min(1).max(63).optional().describe('If omitted, Gateway.'),
    }),
  )
  .min(1)
  .max(32);

const backendTLS = withRules(
  z.strictObject({
    hostname: objectName.describe("A name that the server's certificate covers. It is also sent as SNI."),
    caCertificateRefs: z
      .array(
        z.strictObject({
          name: objectName.describe('An object in this namespace with the CA under the key ca.crt.'),
          kind: z.enum(['ConfigMap', 'Secret']).optional().describe('If omitted, ConfigMap.'),
        }),
      )
      .min(1)
      .max(8)
      .optional()
      .describe("The CAs that the server's certificate is checked against."),
    wellKnownCACertificates: z
      .enum(['System'])
      .optional()
      .describe("Check against the gateway's own CAs instead."),
  }),
  [exactlyOne('caCertificateRefs', 'wellKnownCACertificates')],
);

const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

function millisecondsOf(text = ''): number {
  const parts = [...text.matchAll(/(\d+)(ms|h|m|s)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

const timeouts = withRules(
  z.strictObject({
    request: duration.optional().describe("For a whole request, the UI's streams included. 0s turns it off."),
    backendRequest: duration.optional().describe('For one request from the gateway to Argo CD.'),
  }),
  [
    {
      message: 'backendRequest cannot be longer than request',
      cel:
        "!has(self.request) || !has(self.backendRequest) || duration(self.request) == duration('0s') || " +
        'duration(self.backendRequest) <= duration(self.request)',
      holds: (self) => millisecondsOf(self.backendRequest) <= (millisecondsOf(self.request) || Infinity),
    },
  ],
);

const gateway = withRules(
  z.strictObject({
    parentRefs: parentRefs.describe('The Gateways, or listeners, that carry the traffic.'),
    timeouts: timeouts.optional().describe("Timeouts of the HTTPRoute. If omitted, the gateway's own."),
    filters: filters.optional().describe('Filters, as in an HTTPRoute, for every rule that reaches Argo CD.'),
    httpRedirect: z
      .strictObject({
        parentRefs: parentRefs.describe('The plain-HTTP listeners.'),
        port: port
          .optional()
          .describe("The port at which users reach HTTPS. If omitted, the HTTPS listener's."),
      })
      .optional()
      .describe('Adds an HTTPRoute that redirects HTTP to HTTPS.'),
    backendTLS: backendTLS
      .optional()
      .describe('Adds a BackendTLSPolicy while the server has TLS on, so that the gateway speaks TLS to it.'),
    passthrough: z.boolean().optional().describe('Use a TLSRoute, and let the server end TLS itself.'),
  }),
  [
    {
      message:
        'passthrough leaves the traffic encrypted, so it cannot have timeouts or backendTLS, nor filters',
      cel: '!(has(self.passthrough) && self.passthrough && (has(self.timeouts) || has(self.backendTLS) || has(self.filters)))',
      holds: (self) => !(self.passthrough && (self.timeouts ?? self.backendTLS ?? self.filters)),
    },
  ],
);

const ingress = z.strictObject({
  className: objectName.optional().describe("The IngressClass. If omitted, the cluster's default."),
  pathType: z
    .enum(['Prefix', 'Exact', 'ImplementationSpecific'])
    .optional()
    .describe('If omitted, Prefix, or Exact for a webhook.'),
  tls: z
    .array(
      z.strictObject({
        hosts: hosts
          .optional()
          .describe("The hosts that the certificate covers. If omitted, the exposure's."),
        secretName: objectName
          .optional()
          .describe("If omitted, the ingress controller's default certificate."),
      }),
    )
    .max(16)
    .optional()
    .describe('The certificates. If omitted, the Ingress has no TLS.'),
});

const route = withRules(
  z.strictObject({
    termination: z
      .enum(['edge', 'reencrypt', 'passthrough'])
      .optional()
      .describe('If omitted, edge for an insecure server and reencrypt for one with TLS on.'),
    insecureEdgeTerminationPolicy: z
      .enum(['Redirect', 'Allow', 'None'])
      .optional()
      .describe('What happens to plain HTTP. If omitted, Redirect.'),
    destinationCACertificate: z
      .string()
      .min(1)
      .max(65536)
      .optional()
      .describe("The PEM CA that the router checks the server's certificate against, under reencrypt."),
    externalCertificate: z
      .strictObject({ name: objectName.describe('A kubernetes.io/tls Secret in this namespace.') })
      .optional()
      .describe("The certificate that the router serves. If omitted, the router's default."),
    wildcardPolicy: z
      .enum(['None', 'Subdomain'])
      .optional()
      .describe('If omitted, None. OpenShift cannot change it on a Route that exists.'),
  }),
  [
    {
      message: 'passthrough cannot have a certificate, a CA or insecureEdgeTerminationPolicy Allow',
      cel:
        "!(has(self.termination) && self.termination == 'passthrough' && (has(self.externalCertificate) || " +
        'has(self.destinationCACertificate) || ' +
        "(has(self.insecureEdgeTerminationPolicy) && self.insecureEdgeTerminationPolicy == 'Allow')))",
      holds: (self) =>
        self.termination !== 'passthrough' ||
        !(
          self.externalCertificate ??
          self.destinationCACertificate ??
          self.insecureEdgeTerminationPolicy === 'Allow'
        ),
    },
  ],
);

export const endpoint = z.enum(['server', 'grpc', 'webhook', 'applicationSetWebhook']);
const provider = z.enum(['traefik', 'ingress-nginx', 'openshift', 'aws', 'gke', 'none']);

const childAnnotations = annotations.optional().meta({
  maxProperties: 64,
  ...inCel({
    [`must have valid keys, other than ${PAUSED_ANNOTATION}`]: `${validKeys} && !('${PAUSED_ANNOTATION}' in self)`,
  }),
});

const backendService = z.strictObject({
  type: z
    .enum(['ClusterIP', 'NodePort', 'LoadBalancer'])
    .optional()
    .describe('If omitted, ClusterIP, or what the provider needs.'),
  annotations: childAnnotations.describe('Annotations for this Service alone.'),
});

export const exposureSpec = withRules(
  z.strictObject({
    argocd: objectName.optional().describe('The ArgoCD to expose, in this namespace.'),
    service: z
      .strictObject({
        name: dnsLabel.describe('A Service in this namespace.'),
        port: port
          .optional()
          .describe("The Service's port number. If omitted, the one that fits the server's TLS mode."),
        tls: z
          .boolean()
          .optional()
          .describe(
            'Whether Argo CD has TLS on. If omitted, it is read from the Deployment behind the Service.',
          ),
      })
      .optional()
      .describe('The Service to expose, for an Argo CD that has no ArgoCD resource.'),
    endpoint: endpoint
      .optional()
      .describe("What to expose. If omitted, server. webhook is only the server's /api/webhook."),
    hosts: hosts.optional().describe("The host names. If omitted, the endpoint's host in the ArgoCD."),
    path: urlPath
      .optional()
      .describe("The path. If omitted, it follows the endpoint and the server's --rootpath."),
    extraPaths: z
      .array(urlPath)
      .max(8)
      .optional()
      .describe('More paths to the same backend, matched as path is. They are not put under --rootpath.'),
    grpc: z.boolean().optional().describe("Also serve the CLI's native gRPC on the same hosts."),
    labels: withRules(z.record(metadataKey, labelValue), [
      {
        message: `must have valid keys, other than ${PART_OF_LABEL} and ${MANAGED_BY_LABEL}, which the operator sets`,
        cel: `${validKeys} && !('${PART_OF_LABEL}' in self) && !('${MANAGED_BY_LABEL}' in self)`,
        holds: (self) => !(PART_OF_LABEL in self) && !(MANAGED_BY_LABEL in self),
      },
    ])
      .optional()
      .meta({ description: 'Labels for every child.', maxProperties: 64 }),
    annotations: childAnnotations.describe('Annotations for every child.'),
    provider: provider
      .optional()
      .describe("The controller whose needs are met. If omitted, the class's. none adds nothing."),
    backendService: backendService
      .optional()
      .describe("Routes to a Service of the exposure's own, in front of the same pods."),
    gateway: gateway.optional().describe('Expose through Gateway API.'),
    ingress: ingress.optional().describe('Expose through an Ingress.'),
    route: route.optional().describe('Expose through OpenShift Routes, one for each host.'),
  }),
  [
    exactlyOne('argocd', 'service'),
    exactlyOne('gateway', 'ingress', 'route'),
    {
      message: 'set hosts: a Service has no host of its own',
      cel: '!has(self.service) || has(self.hosts) || has(self.route)',
      holds: (self) => !self.service || Boolean(self.hosts ?? self.route),
    },
    {
      message: 'hosts must not repeat',
      cel: '!has(self.hosts) || self.hosts.all(host, self.hosts.exists_one(other, other == host))',
      holds: (self) => new Set(self.hosts).size === (self.hosts?.length ?? 0),
    },
    {
      message: 'grpc adds native gRPC to the server endpoint, and to no other',
      cel: "!(has(self.grpc) && self.grpc && has(self.endpoint) && self.endpoint != 'server')",
      holds: ({ grpc, endpoint = 'server' }) => !grpc || endpoint === 'server',
    },
    {
      message: 'the grpc endpoint cannot have extraPaths',
      cel: "!(has(self.extraPaths) && has(self.endpoint) && self.endpoint == 'grpc')",
      holds: ({ extraPaths, endpoint }) => !extraPaths || endpoint !== 'grpc',
    },
    {
      message: 'a GRPCRoute has no path, timeouts or httpRedirect',
      cel:
        "!(has(self.endpoint) && self.endpoint == 'grpc' && has(self.gateway) && " +
        "((has(self.path) && self.path != '/') || has(self.gateway.timeouts) || has(self.gateway.httpRedirect)))",
      holds: ({ endpoint, gateway, path = '/' }) =>
        endpoint !== 'grpc' || !gateway || !(gateway.timeouts ?? gateway.httpRedirect ?? path !== '/'),
    },
    {
      message:
        'passthrough exposes every path of the server, so it cannot have a path or carry a webhook alone',
      cel:
        '!(((has(self.gateway) && has(self.gateway.passthrough) && self.gateway.passthrough) || ' +
        "(has(self.route) && has(self.route.termination) && self.route.termination == 'passthrough')) && " +
        "((has(self.path) && self.path != '/') || has(self.extraPaths) || (has(self.endpoint) && !(self.endpoint in ['server', 'grpc']))))",
      holds: ({ gateway, route, extraPaths, path = '/', endpoint = 'server' }) =>
        !(gateway?.passthrough ?? route?.termination === 'passthrough') ||
        (path === '/' && !extraPaths && ['server', 'grpc'].includes(endpoint)),
    },
  ],
);

export type ExposureSpec = z.infer<typeof exposureSpec>;
export type EndpointName = z.infer<typeof endpoint>;
export type ProviderName = z.infer<typeof provider>;
export type ServiceSettings = z.infer<typeof backendService>;
export type GatewaySettings = z.infer<typeof gateway>;
export type IngressSettings = z.infer<typeof ingress>;
export type RouteSettings = z.infer<typeof route>;
export type ParentRef = z.infer<typeof parentRefs>[number];
