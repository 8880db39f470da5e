import type { Place } from '../drift/places.ts';
import { isZero } from '../drift/values.ts';
import type { Path } from '../object/path.ts';

/** Fields of built-in kinds whose zero is not stored. Elsewhere, as in `runAsUser: 0`, a zero may be a setting. */
const OMITTED_ZEROS = [
  /(^|\.)metadata\.(labels|annotations|finalizers)$/,
  /^(data|binaryData|rules|subjects|globalDefault|imagePullSecrets|rules\.resourceNames|subjects\.(apiGroup|namespace))$/,
  /^spec\.(minReadySeconds|paused|publishNotReadyAddresses|preserveUnknownFields|ports\.nodePort)$/,
  /template\.spec\.(host(Network|PID|IPC|Aliases)|nodeSelector|volumes|initContainers|tolerations)$/,
  /template\.spec\.(imagePullSecrets|topologySpreadConstraints|priorityClassName|serviceAccountName)$/,
  /[cC]ontainers\.(args|command|env|envFrom|ports|volumeMounts|stdin|stdinOnce|tty)$/,
  /[cC]ontainers\.(env\.value|ports\.hostPort|volumeMounts\.(readOnly|subPath)|\w+Probe\.initialDelaySeconds)$/,
  /(template\.spec\.tolerations\.(key|operator|value|effect)|[cC]ontainers\.workingDir)$/,
  /^spec\.(loadBalancerIP|externalName|host(Network|PID|IPC))$/,
  /(^spec\.(?!azureDisk)\w+|\.(nfs|persistentVolumeClaim))\.readOnly$/,
  /\.caBundle$/,
  /[sS]elector\.(matchLabels|matchExpressions)$/,
  /^spec\.versions\.(deprecated|additionalPrinterColumns\.priority|schema\..*\.(properties|nullable|description))$/,
];

/**
 * The string fields of built-in kinds that are Go pointers and have no default, as `Type.field`.
 * The server keeps an empty string in these, or refuses it. A claim's `storageClassName: ""` is a setting.
 */
const STRING_POINTERS = [
  /^(PersistentVolumeClaimSpec\.storageClassName|PodDNSConfigOption\.value|Container\.restartPolicy)$/,
  /^(Typed\w*ObjectReference|IngressClassParametersReference|ServiceReference|WebhookClientConfig)\./,
  /^(Endpoint|EndpointAddress|EndpointPort|ClusterTrustBundleProjection|PodResourceClaim|Device\w*)\./,
  /^((CSI|Local)VolumeSource\.fsType|PodFailurePolicyOnExitCodesRequirement\.containerName)$/,
  /\.((runtime|ingress|volumeAttributes)ClassName|loadBalancerClass|appProtocol|trafficDistribution|timeZone)$/,
  /\.(mountPropagation|recursiveReadOnly|procMount|localhostProfile|stopSignal|hostnameOverride|managedBy)$/,
  /\.(preemption|unhealthyPodEviction|node(Affinity|Taints)|supplementalGroups|(fsGroup|seLinux)Change)Policy$/,
  /\.(initiatorName|(secret|endpoints)Namespace|deprecationWarning|labelSelectorPath|reason|x-kubernetes-.*)$/,
];

/** Go leaves out an empty string, except in a map or a pointer. The schema tells a struct's fields from a map's keys. */
export function isOmittedString({ expected, above }: Place): boolean {
  const [holder, field] = [above?.place.schema, String(above?.step.live)];
  if (expected !== '' || !holder?.goType || !holder.fields.includes(field)) return false;
  const name = `${holder.goType}.${field}`;
  return !STRING_POINTERS.some((pattern) => pattern.test(name));
}

/** Whether the Go type of a built-in kind leaves this value out. No schema says so. */
export function isOmittedZero(path: Path, value: unknown): boolean {
  if (value === undefined || !isZero(value)) return false;
  const fields = path.filter((step) => typeof step === 'string').join('.');
  // No empty list is stored, except inside raw JSON, as in a CRD's default or a ControllerRevision.
  if (Array.isArray(value) && !/(^|\.)(default|example|data|parameters)(\.|$)/.test(fields)) return true;
  return OMITTED_ZEROS.some((pattern) => pattern.test(fields));
}
