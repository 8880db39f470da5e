// An Ingress as migrate reads it: its annotations, and a flat list of what it routes where.
import * as z from 'zod';
import { objectName, readField } from '../api/formats.ts';
import { Refusal } from '../api/problem.ts';
import { INGRESS } from '../api/resources.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { apiVersionOf, type KubeObject, type OwnerReference, type StringMap } from '../object/types.ts';
import { meaningIn } from '../providers/annotations.ts';
import type { Controller } from '../providers/provider.ts';
import { controllerOfIngress, CONTROLLERS, ingressClassOf } from '../providers/registry.ts';

const API_VERSION = apiVersionOf(INGRESS.group, INGRESS.versions[0]);

// Strict, as kubectl is: a misspelled `path` or `host` would otherwise read as every path or every host.
const backend = z.strictObject({
  service: z
    .strictObject({
      name: z.string(),
      port: z.strictObject({ name: z.string().optional(), number: z.int().optional() }),
    })
    .optional(),
  resource: z.looseObject({}).optional(),
});
const path = z.strictObject({
  path: z.string().optional(),
  pathType: z.enum(['Prefix', 'Exact', 'ImplementationSpecific']),
  backend,
});
const rule = z.strictObject({
  host: z.string().optional(),
  http: z.strictObject({ paths: z.array(path) }).optional(),
});
const spec = z.strictObject({
  ingressClassName: z.string().optional(),
  defaultBackend: backend.optional(),
  rules: z.array(rule).optional(),
  tls: z
    .array(z.strictObject({ hosts: z.array(z.string()).optional(), secretName: z.string().optional() }))
    .optional(),
});
const metadata = z.looseObject({
  name: objectName,
  annotations: z.record(z.string(), z.unknown()).optional(),
  ownerReferences: z.array(z.looseObject({ apiVersion: z.string(), name: z.string() })).optional(),
});

/** One path of one rule. A default backend counts as the root path of each host that has none. */
export interface Entry extends Pick<z.infer<typeof path>, 'pathType'> {
  /** Empty for every host. */
  host: string;
  path: string;
  /** Unset where the backend is another kind of resource. */
  service: z.infer<typeof backend>['service'];
}

export interface OldIngress {
  name: string;
  annotations: StringMap;
  owners: OwnerReference[];
  className: string | undefined;
  tls: NonNullable<z.infer<typeof spec>['tls']>;
  /** Also those of rules that have no path. */
  hosts: string[];
  entries: Entry[];
}

export function classOf({ className, annotations }: OldIngress, view: ClusterView): string | undefined {
  return ingressClassOf(className, annotations, view);
}

/** The controller that the class names, if it is a known one. */
export function controllerOf(ingress: OldIngress, view: ClusterView): Controller | undefined {
  return controllerOfIngress(classOf(ingress, view), view);
}

/** The controllers that may be serving it. Where its class does not tell, its annotations do. */
export function controllersOf(ingress: OldIngress, view: ClusterView): Controller[] {
  const known = controllerOf(ingress, view);
  if (known) return [known];
  const annotations = Object.entries(ingress.annotations);
  return CONTROLLERS.filter(({ annotationRules = [] }) =>
    annotations.some(([key, value]) => meaningIn(annotationRules, key, value)),
  );
}

/** The hosts that a rule can state to take the requests for `host`: itself, a wildcard for one label, or none. */
export function hostsCovering(host: string): string[] {
  return [host, host.replace(/^[^.]+/, '*'), ''];
}

export function coversHost(stated: string, host: string): boolean {
  return hostsCovering(host).includes(stated);
}

/** Throws a `Refusal` for what the API server would not take. */
export function readOldIngress(object: KubeObject): OldIngress {
  if (object.apiVersion !== API_VERSION) {
    throw new Refusal(
      ['apiVersion'],
      'InvalidSpec',
      `only ${API_VERSION} is read; convert the Ingress first`,
    );
  }
  if (object.kind !== INGRESS.kind) throw new Refusal(['kind'], 'InvalidSpec', `is spelled ${INGRESS.kind}`);
  const { annotations = {}, ownerReferences = [] } = readField(object, ['metadata'], metadata);
  const untyped = Object.keys(annotations).find((key) => typeof annotations[key] !== 'string');
  if (untyped !== undefined) {
    throw new Refusal(
      ['metadata', 'annotations', untyped],
      'InvalidSpec',
      'must be a string; put it in quotes',
    );
  }
  const { ingressClassName, defaultBackend, rules = [], tls = [] } = readField(object, ['spec'], spec);
  const entries = (rules.length > 0 ? rules : [{}]).flatMap(({ host = '', http }: z.infer<typeof rule>) => {
    const paths = http?.paths ?? [];
    const hasRoot = paths.some(({ path = '/', pathType }) => pathType !== 'Exact' && /^\/?\*?$/.test(path));
    const rest =
      defaultBackend && !hasRoot ? [{ path: '/', pathType: 'Prefix' as const, backend: defaultBackend }] : [];
    return [...paths, ...rest].map(({ path, pathType, backend: { service } }) => ({
      host,
      path: path || '/',
      pathType,
      service,
    }));
  });
  return {
    name: object.metadata.name,
    annotations: annotations as StringMap,
    owners: ownerReferences as unknown as OwnerReference[],
    className: ingressClassName,
    tls,
    hosts: rules.map(({ host = '' }) => host),
    entries,
  };
}
