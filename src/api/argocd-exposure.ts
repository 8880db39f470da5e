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

/** A rule across fields, in CEL for the API server and in TypeScript for when there is none. */
interface Rule<Value> {
  message: string;
  cel: string;
  holds: (value: Value) => boolean;
}

function withRules<Schema extends z.ZodType>(schema: Schema, rules: Rule<z.output<Schema>>[]): Schema {
  return rules
    .reduce((checked, { holds, message }) => checked.refine(holds, message), schema)
    .meta({ 'x-kubernetes-validations': rules.map(({ cel, message }) => ({ rule: cel, message })) });
}

/** Checks that a schema already makes in TypeScript, and that a CRD can make only in CEL. */
function inCel(rules: Record<string, string>): { 'x-kubernetes-validations': object[] } {
  return { 'x-kubernetes-validations': Object.entries(rules).map(([message, rule]) => ({ rule, message })) };
}

function exactlyOne<Value>(...fields: (keyof Value & string)[]): Rule<Value> {
  return {
    message: `set exactly one of ${fields.join(', ')}`,
    cel: `[${fields.map((field) => `has(self.${field})`).join(', ')}].exists_one(isSet, isSet)`,
    holds: (value) => fields.filter((field) => value[field] !== undefined).length === 1,
  };
}

const port = z.int().min(1).max(65535);
const duration = z
  .string()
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

const gateway = withRules(
  z.strictObject({
    parentRefs: parentRefs.describe('The Gateways, or listeners, that carry the traffic.'),
    timeouts: z
      .strictObject({
        request: duration.optional().describe('For a whole request. 0s turns it off.'),
        backendRequest: duration.optional().describe('For one request from the gateway to Argo CD.'),
      })
      .optional()
      .describe("Timeouts of the HTTPRoute. If omitted, the gateway's own."),
    httpRedirect: z
      .strictObject({ parentRefs: parentRefs.describe('The plain-HTTP listeners.') })
      .optional()
      .describe('Adds an HTTPRoute that redirects HTTP to HTTPS.'),
    backendTLS: backendTLS
      .optional()
      .describe('Adds a BackendTLSPolicy while the server has TLS on, so that the gateway speaks TLS to it.'),
    passthrough: z.boolean().optional().describe('Use a TLSRoute, and let the server end TLS itself.'),
  }),
  [
    {
      message: 'passthrough leaves the traffic encrypted, so it cannot have timeouts or backendTLS',
      cel: '!(has(self.passthrough) && self.passthrough && (has(self.timeouts) || has(self.backendTLS)))',
      holds: (self) => !(self.passthrough && (self.timeouts ?? self.backendTLS)),
    },
  ],
);

const ingress = z.strictObject({
  className: objectName.optional().describe("The IngressClass. If omitted, the cluster's default."),
  pathType: z.enum(['Prefix', 'Exact', 'ImplementationSpecific']).optional().describe('If omitted, Prefix.'),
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

const endpoint = z.enum(['server', 'grpc', 'webhook', 'applicationSetWebhook']);

export const exposureSpec = withRules(
  z.strictObject({
    argocd: objectName.optional().describe('The ArgoCD to expose, in this namespace.'),
    service: z
      .strictObject({
        name: dnsLabel.describe('A Service in this namespace.'),
        port: port.describe("The Service's port number."),
        tls: z.boolean().describe('Whether Argo CD has TLS on: true unless it runs with --insecure.'),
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
    labels: withRules(z.record(metadataKey, labelValue), [
      {
        message: `must have valid keys, other than ${PART_OF_LABEL} and ${MANAGED_BY_LABEL}, which the operator sets`,
        cel: `${validKeys} && !('${PART_OF_LABEL}' in self) && !('${MANAGED_BY_LABEL}' in self)`,
        holds: (self) => !(PART_OF_LABEL in self) && !(MANAGED_BY_LABEL in self),
      },
    ])
      .optional()
      .meta({ description: 'Labels for every child.', maxProperties: 64 }),
    annotations: annotations.optional().meta({
      description: 'Annotations for every child.',
      maxProperties: 64,
      ...inCel({
        [`must have valid keys, other than ${PAUSED_ANNOTATION}`]: `${validKeys} && !('${PAUSED_ANNOTATION}' in self)`,
      }),
    }),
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
        "((has(self.path) && self.path != '/') || (has(self.endpoint) && !(self.endpoint in ['server', 'grpc']))))",
      holds: ({ gateway, route, path = '/', endpoint = 'server' }) =>
        !(gateway?.passthrough ?? route?.termination === 'passthrough') ||
        (path === '/' && ['server', 'grpc'].includes(endpoint)),
    },
  ],
);

export const exposureStatus = z.strictObject({
  observedGeneration: z.int().optional().describe('The generation that this status is about.'),
  endpoint: endpoint.optional().describe('What is exposed.'),
  url: z.string().optional().describe('Where users reach it.'),
  address: z.string().optional().describe("The load balancer's or router's own address, for DNS."),
  conditions: z
    .array(
      z.strictObject({
        type: z.string().describe('Synced or Ready.'),
        status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
        reason: z.string().describe('Why, in one word.'),
        message: z.string().describe('Why, and what to change.'),
        observedGeneration: z.int().optional().describe('The generation that this condition is about.'),
        lastTransitionTime: z
          .string()
          .optional()
          .meta({ description: 'When status changed.', format: 'date-time' }),
      }),
    )
    .optional()
    .meta({
      description:
        'Synced: the children are as asked. Ready: the gateway, router or load balancer has taken them.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
    }),
});

export type ExposureSpec = z.infer<typeof exposureSpec>;
export type ExposureStatus = z.infer<typeof exposureStatus>;
export type EndpointName = z.infer<typeof endpoint>;
export type GatewaySettings = z.infer<typeof gateway>;
export type IngressSettings = z.infer<typeof ingress>;
export type RouteSettings = z.infer<typeof route>;
export type ParentRef = z.infer<typeof parentRefs>[number];
