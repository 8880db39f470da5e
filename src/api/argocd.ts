// The fields of an ArgoCD that are read. The cache keeps these and no others.
import * as z from 'zod';
import { isRecord, type Path, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { annotations, host, objectName, readField, urlPath } from './formats.ts';
import { adviceAt, type Problem } from './problem.ts';

/** Go reads an empty string as an unset one. */
function orEmpty(schema: z.ZodString): z.ZodType<string | undefined> {
  return z.preprocess((value) => (value === '' ? undefined : value), schema.optional());
}

const optionalMap = z.object({}).optional();
const optionalSwitch = z.boolean().optional();
const enabled = z.object({ enabled: optionalSwitch }).optional();

const ingressBlock = z.object({
  annotations: annotations.optional(),
  ingressClassName: orEmpty(objectName),
  path: orEmpty(urlPath),
  tls: z.array(z.object({ hosts: z.array(host).optional(), secretName: orEmpty(objectName) })).optional(),
});

const envVar = z.object({
  name: z.string(),
  value: z.string().optional(),
  valueFrom: z
    .looseObject({ configMapKeyRef: z.object({ name: z.string().optional(), key: z.string() }).optional() })
    .optional(),
});

/** What each endpoint's section has. */
const SECTION = { host: orEmpty(host), ingress: enabled, route: enabled };
/** What `spec.server` has besides. */
const SERVER = z.object({
  insecure: optionalSwitch,
  extraCommandArgs: z.array(z.string()).optional(),
  env: z.array(envVar).optional(),
});

const KEPT = {
  server: { ...SECTION, ...SERVER.shape, grpc: SECTION },
  applicationSet: { webhookServer: SECTION },
};

export type IngressBlock = z.infer<typeof ingressBlock>;

/** Reads a field on its own, so that a mistake under one endpoint leaves the others working. */
function read<Value>(argocd: KubeObject, at: Path, schema: z.ZodType<Value>): Value | undefined {
  if (valueAt(argocd, at) !== undefined) return readField(argocd, at, schema);
  // It may be missing because something above it is not a map.
  for (let length = 1; length < at.length; length++) {
    const above = valueAt(argocd, at.slice(0, length));
    if (above === undefined) break;
    if (!isRecord(above)) readField(argocd, at.slice(0, length), optionalMap);
  }
  return undefined;
}

/** The `ingress` block under `section`, if it is enabled. */
export function readIngressBlock(argocd: KubeObject, section: Path): IngressBlock | undefined {
  const at = [...section, 'ingress'];
  return read(argocd, at, SECTION.ingress)?.enabled ? readField(argocd, at, ingressBlock) : undefined;
}

/** The keys of the `ingress` block under `section` that nothing reads. The API server would drop or refuse them. */
export function unknownIngressFields(argocd: KubeObject, section: Path): Problem[] {
  const at = [...section, 'ingress'];
  const known = ['enabled', ...Object.keys(ingressBlock.shape)];
  return Object.keys(valueAt(argocd, at) ?? {})
    .filter((key) => !known.includes(key))
    .map((key) => adviceAt([...at, key], 'InvalidSpec', `no such field; there are ${known.join(', ')}`));
}

export function isRouteEnabled(argocd: KubeObject, section: Path): boolean {
  return SECTION.route.safeParse(valueAt(argocd, [...section, 'route'])).data?.enabled ?? false;
}

export function readHost(argocd: KubeObject, section: Path): string | undefined {
  return read(argocd, [...section, 'host'], SECTION.host);
}

const optionalServer = SERVER.optional();

export function readServer(argocd: KubeObject): z.infer<typeof SERVER> {
  return read(argocd, ['spec', 'server'], optionalServer) ?? {};
}

/** Drops the settings of Argo CD's workloads, which are most of an ArgoCD. */
export function fieldsRead(spec: unknown, kept: object = KEPT): unknown {
  if (!isRecord(spec) || kept instanceof z.ZodType) return spec;
  const present = Object.entries(kept as Record<string, object>).filter(([field]) => field in spec);
  return Object.fromEntries(present.map(([field, below]) => [field, fieldsRead(spec[field], below)]));
}
