// Predicts what the server stores for a manifest, without asking it.
// A custom resource's defaults are in its schema. Those of built-in kinds are published nowhere, so they are listed here.
import { groupKindOf, isBuiltIn } from '../drift/built-in.ts';
import type { Schema } from '../drift/schema.ts';
import { isEmpty } from '../drift/values.ts';
import { isRecord, listAt, textAt, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';

type Fields = Record<string, unknown>;
/** Gives a value's defaulted form. It gets `undefined` for an absent value, and the map that holds the value. */
type Defaulter = (value: unknown, holder: Fields) => unknown;
/** A constant in place of a defaulter is the default of an absent field. */
type Shape = Record<string, Defaulter | string | number | boolean | object>;

/** A map that is defaulted only if it is there. A list gets that for each of its items. */
function optional(shape: Shape): Defaulter {
  const fill = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(fill);
    if (!isRecord(value)) return value;
    const filled = { ...value };
    for (const [field, rule] of Object.entries(shape)) {
      const given = filled[field] ?? undefined;
      filled[field] = typeof rule === 'function' ? (rule as Defaulter)(given, filled) : or(given, rule);
    }
    return filled;
  };
  return fill;
}

/** A map that the server creates if it is absent. */
function always(shape: Shape): Defaulter {
  const fill = optional(shape);
  return (value, holder) => fill(value ?? {}, holder);
}

function or(given: unknown, fallback: unknown): unknown {
  return given === undefined || given === '' ? fallback : given;
}

/** A default that depends on the field's siblings. */
function derived(fallback: (holder: Fields) => unknown): Defaulter {
  return (value, holder) => or(value, fallback(holder));
}

const rollingUpdate = (parameters: Shape): Shape => ({
  type: 'RollingUpdate',
  rollingUpdate: (value, holder) =>
    holder.type === 'RollingUpdate' ? always(parameters)(value, holder) : value,
});

const HTTP_GET = optional({ path: '/', scheme: 'HTTP' });
const PROBE = optional({
  ...{ timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  httpGet: HTTP_GET,
  grpc: optional({ service: derived(() => '') }),
});
const FIELD_SOURCE = {
  fieldRef: optional({ apiVersion: 'v1' }),
  resourceFieldRef: optional({ divisor: '0' }),
};
const PORTS = optional({ protocol: 'TCP' });
const CONTAINERS = optional({
  imagePullPolicy: derived(({ image }) => (isLatest(String(image)) ? 'Always' : 'IfNotPresent')),
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  resources: {},
  ports: PORTS,
  env: optional({ valueFrom: optional(FIELD_SOURCE) }),
  ...{ livenessProbe: PROBE, readinessProbe: PROBE, startupProbe: PROBE },
  lifecycle: optional({
    postStart: optional({ httpGet: HTTP_GET }),
    preStop: optional({ httpGet: HTTP_GET }),
  }),
});
const FILES = { defaultMode: 0o644 };
const CLAIM_SPEC = optional({ volumeMode: 'Filesystem' });
const POD_TEMPLATE = optional({
  metadata: {},
  spec: optional({
    ...{ dnsPolicy: 'ClusterFirst', restartPolicy: 'Always', schedulerName: 'default-scheduler' },
    terminationGracePeriodSeconds: 30,
    securityContext: {},
    serviceAccountName: derived(({ serviceAccount }) => serviceAccount),
    serviceAccount: derived(({ serviceAccountName }) => serviceAccountName),
    containers: CONTAINERS,
    initContainers: CONTAINERS,
    volumes: optional({
      emptyDir: (value, volume) =>
        value ?? (Object.values(volume).filter(isRecord).length === 0 ? {} : undefined),
      configMap: optional(FILES),
      secret: optional(FILES),
      downwardAPI: optional({ ...FILES, items: optional(FIELD_SOURCE) }),
      hostPath: optional({ type: derived(() => '') }),
      ephemeral: optional({ volumeClaimTemplate: optional({ metadata: {}, spec: CLAIM_SPEC }) }),
      projected: optional({
        ...FILES,
        sources: optional({
          serviceAccountToken: optional({ expirationSeconds: 3600 }),
          downwardAPI: optional({ items: optional(FIELD_SOURCE) }),
        }),
      }),
    }),
  }),
});
const WORKLOAD = { revisionHistoryLimit: 10, template: POD_TEMPLATE };
const SERVICE_REFERENCE = optional({ port: 443 });
const webhooks = (more: Shape): Shape => ({
  webhooks: optional({
    ...{ failurePolicy: 'Fail', matchPolicy: 'Equivalent', timeoutSeconds: 10 },
    ...{ namespaceSelector: {}, objectSelector: {} },
    rules: optional({ scope: '*' }),
    clientConfig: optional({ service: SERVICE_REFERENCE }),
    ...more,
  }),
});
const RBAC = 'rbac.authorization.k8s.io';
const BINDING = {
  roleRef: optional({ apiGroup: RBAC }),
  subjects: optional({ apiGroup: derived(({ kind }) => (kind === 'ServiceAccount' ? undefined : RBAC)) }),
};
const ROLE: Shape = { rules: (rules) => (isEmpty(rules) ? undefined : rules) };
const ifInCluster = (value: unknown): Defaulter =>
  derived(({ type }) => (type === 'ExternalName' ? undefined : value));

/** Every default of these kinds is listed, so whatever else a write adds to one comes from admission. */
const BUILT_IN: Record<string, Shape | undefined> = {
  ConfigMap: {},
  ServiceAccount: {},
  Secret: { type: 'Opaque' },
  Namespace: {
    metadata: optional({
      labels: (labels, { name }) => ({ ...(labels as object), 'kubernetes.io/metadata.name': name }),
    }),
    spec: always({ finalizers: ['kubernetes'] }),
  },
  PersistentVolumeClaim: { spec: CLAIM_SPEC },
  Service: {
    spec: always({
      type: 'ClusterIP',
      sessionAffinity: 'None',
      sessionAffinityConfig: derived(({ sessionAffinity }) =>
        sessionAffinity === 'ClientIP' ? { clientIP: { timeoutSeconds: 10_800 } } : undefined,
      ),
      internalTrafficPolicy: ifInCluster('Cluster'),
      ipFamilyPolicy: (value, spec) =>
        ifInCluster(spec.clusterIP === 'None' && !spec.selector ? 'RequireDualStack' : 'SingleStack')(
          value,
          spec,
        ),
      externalTrafficPolicy: derived(({ type, externalIPs }) =>
        type === 'NodePort' || type === 'LoadBalancer' || externalIPs ? 'Cluster' : undefined,
      ),
      allocateLoadBalancerNodePorts: derived(({ type }) => type === 'LoadBalancer' || undefined),
      ports: optional({
        protocol: 'TCP',
        targetPort: (value, { port }) => or(value === 0 ? '' : value, port),
      }),
    }),
  },
  'Deployment.apps': {
    spec: optional({
      ...WORKLOAD,
      replicas: 1,
      progressDeadlineSeconds: 600,
      strategy: always(rollingUpdate({ maxSurge: '25%', maxUnavailable: '25%' })),
    }),
  },
  'DaemonSet.apps': {
    spec: optional({
      ...WORKLOAD,
      updateStrategy: always(rollingUpdate({ maxSurge: 0, maxUnavailable: 1 })),
    }),
  },
  'StatefulSet.apps': {
    spec: optional({
      ...WORKLOAD,
      replicas: 1,
      serviceName: derived(() => ''),
      podManagementPolicy: 'OrderedReady',
      persistentVolumeClaimRetentionPolicy: always({ whenDeleted: 'Retain', whenScaled: 'Retain' }),
      updateStrategy: (value, spec) =>
        textAt(value, ['type'])
          ? optional({ rollingUpdate: optional({ partition: 0 }) })(value, spec)
          : always(rollingUpdate({ partition: 0 }))(value, spec),
      volumeClaimTemplates: optional({
        ...{ apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
        spec: CLAIM_SPEC,
        status: always({ phase: 'Pending' }),
      }),
    }),
  },
  'CronJob.batch': {
    spec: optional({
      ...{
        concurrencyPolicy: 'Allow',
        suspend: false,
        successfulJobsHistoryLimit: 3,
        failedJobsHistoryLimit: 1,
      },
      jobTemplate: optional({ metadata: {}, spec: optional({ template: POD_TEMPLATE }) }),
    }),
  },
  'Job.batch': {
    spec: optional({
      completions: derived(({ parallelism }) => (parallelism === undefined ? 1 : undefined)),
      ...{
        parallelism: 1,
        backoffLimit: 6,
        completionMode: 'NonIndexed',
        suspend: false,
        manualSelector: false,
      },
      podReplacementPolicy: derived(({ podFailurePolicy }) =>
        podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
      ),
      template: POD_TEMPLATE,
    }),
  },
  'Ingress.networking.k8s.io': {},
  'NetworkPolicy.networking.k8s.io': {
    spec: always({
      podSelector: {},
      policyTypes: derived((spec) =>
        listAt(spec, ['egress']).length > 0 ? ['Ingress', 'Egress'] : ['Ingress'],
      ),
      ingress: optional({ ports: PORTS }),
      egress: optional({ ports: PORTS }),
    }),
  },
  'PodDisruptionBudget.policy': {},
  [`Role.${RBAC}`]: ROLE,
  [`ClusterRole.${RBAC}`]: ROLE,
  [`RoleBinding.${RBAC}`]: BINDING,
  [`ClusterRoleBinding.${RBAC}`]: BINDING,
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': webhooks({}),
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': webhooks({ reinvocationPolicy: 'Never' }),
  'APIService.apiregistration.k8s.io': { spec: optional({ service: SERVICE_REFERENCE }) },
  'PriorityClass.scheduling.k8s.io': { preemptionPolicy: 'PreemptLowerPriority' },
  'StorageClass.storage.k8s.io': { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' },
  'CustomResourceDefinition.apiextensions.k8s.io': {
    spec: optional({
      names: optional({
        singular: derived(({ kind }) => String(kind).toLowerCase()),
        listKind: derived(({ kind }) => `${String(kind)}List`),
      }),
      conversion: always({
        strategy: 'None',
        webhook: optional({ clientConfig: optional({ service: SERVICE_REFERENCE }) }),
      }),
    }),
  },
};

function isLatest(image: string): boolean {
  const [name = '', digest] = image.split('@');
  const tag = /:([^/]*)$/.exec(name)?.[1];
  return tag === 'latest' || (tag === undefined && digest === undefined);
}

/** Whether `withDefaults` knows all the defaults of this kind. */
export function areDefaultsKnown(object: KubeObject, schema: Schema | undefined): boolean {
  return (isBuiltIn(object) ? valueAt(BUILT_IN, [groupKindOf(object)]) : schema) !== undefined;
}

export function withDefaults(manifest: KubeObject, live: KubeObject, schema: Schema | undefined): KubeObject {
  if (!isBuiltIn(manifest)) return withSchemaDefaults(manifest, schema) as KubeObject;
  const defaulted = optional(BUILT_IN[groupKindOf(manifest)] ?? {})(manifest, {}) as KubeObject;
  return groupKindOf(manifest) === 'Job.batch' ? withGeneratedSelector(defaulted, live) : defaulted;
}

function withSchemaDefaults(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (Array.isArray(value)) return value.map((item) => withSchemaDefaults(item, schema.items));
  if (!isRecord(value)) return value;
  const entries = [...new Set([...Object.keys(value), ...schema.fields])].map((name) => {
    const field = schema.field(name);
    const given = valueAt(value, [name]);
    return [
      name,
      withSchemaDefaults(given === null && field?.isNullable ? null : (given ?? field?.default), field),
    ];
  });
  return Object.fromEntries(entries.filter(([, part]) => part !== undefined));
}

/** The server selects a Job's pods by its UID, and gives a Job with no labels those of its pods. */
export function withGeneratedSelector(job: KubeObject, live: KubeObject): KubeObject {
  if (valueAt(job, ['spec', 'manualSelector']) === true) return job;
  const { uid, name } = live.metadata;
  const generated = Object.fromEntries(
    ['', 'batch.kubernetes.io/'].flatMap((prefix) => [
      [`${prefix}controller-uid`, uid],
      [`${prefix}job-name`, name],
    ]),
  ) as object;
  const labels = { ...(valueAt(job, ['spec', 'template', 'metadata', 'labels']) as object), ...generated };
  return optional({
    metadata: optional({
      labels: (own) => (isEmpty(own ?? {}) || valueAt(own, ['controller-uid']) ? labels : own),
    }),
    spec: optional({
      selector: () => valueAt(live, ['spec', 'selector']),
      template: optional({ metadata: always({ labels: () => labels }) }),
    }),
  })(job, {}) as KubeObject;
}
