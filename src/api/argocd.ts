import * as z from 'zod';
import { isRecord, type Path, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { annotations, host, objectName, readField, urlPath } from './formats.ts';

/** Go reads an empty string as an unset one. */
function orEmpty(schema: z.ZodString): z.ZodType<string | undefined> {
  return z.preprocess((value) => (value === '' ? undefined : value), schema.optional());
}

const ingressBlock = z.object({
  annotations: annotations.optional(),
  ingressClassName: orEmpty(objectName),
  path: orEmpty(urlPath),
  tls: z.array(z.object({ hosts: z.array(host).optional(), secretName: orEmpty(objectName) })).optional(),
});
const optionalHost = orEmpty(host);
const optionalMap = z.object({}).optional();
const optionalSwitch = z.boolean().optional();
const serverFlags = z
  .object({ insecure: optionalSwitch, extraCommandArgs: z.array(z.string()).optional() })
  .optional();

export type IngressBlock = z.infer<typeof ingressBlock>;

export interface ServerMode {
  insecure: boolean;
  /** With a leading slash and no trailing one. Empty if the server is at the root. */
  rootPath: string;
}

/** Reads a field on its own, so that a mistake under one endpoint leaves the others working. */
function read<Value>(argocd: KubeObject, at: Path, schema: z.ZodType<Value>): Value {
  for (let length = 1; length < at.length; length++) {
    const above = valueAt(argocd, at.slice(0, length));
    if (above === undefined) break;
    if (!isRecord(above)) readField(argocd, at.slice(0, length), optionalMap);
  }
  return readField(argocd, at, schema);
}

/** The `ingress` block under `section`, if it is enabled. */
export function readIngressBlock(argocd: KubeObject, section: Path): IngressBlock | undefined {
  const enabled = read(argocd, [...section, 'ingress', 'enabled'], optionalSwitch);
  return enabled ? readField(argocd, [...section, 'ingress'], ingressBlock) : undefined;
}

export function readHost(argocd: KubeObject, section: Path): string | undefined {
  return read(argocd, [...section, 'host'], optionalHost);
}

export function readServerMode(argocd: KubeObject): ServerMode {
  const { insecure = false, extraCommandArgs: args = [] } =
    read(argocd, ['spec', 'server'], serverFlags) ?? {};
  const mode = { insecure, rootPath: '' };
  args.forEach((arg, index) => {
    const [flag, value] = arg.split(/=(.*)/s);
    if (flag === '--insecure') mode.insecure = value === undefined || /^(1|t|true)$/i.test(value);
    if (flag === '--rootpath') {
      const segments = (value ?? args[index + 1] ?? '').split('/').filter(Boolean);
      mode.rootPath = segments.map((segment) => `/${segment}`).join('');
    }
  });
  return mode;
}

/** Drops the settings of Argo CD's workloads, which are most of an ArgoCD and none of this operator's business. */
export function reachabilityOf(spec: unknown): unknown {
  const route = { enabled: true };
  const server = { host: true, insecure: true, extraCommandArgs: true, ingress: true, grpc: true, route };
  return pick(spec, { server, applicationSet: { webhookServer: { host: true, ingress: true, route } } });
}

interface Selection {
  [field: string]: boolean | Selection;
}

function pick(value: unknown, selection: Selection | boolean): unknown {
  if (!isRecord(value) || typeof selection === 'boolean') return value;
  const present = Object.entries(selection).filter(([field]) => field in value);
  return Object.fromEntries(present.map(([field, below]) => [field, pick(value[field], below)]));
}
