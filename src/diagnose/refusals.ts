// Why no sync of a manifest can succeed.
import { groupKindOf, isBuiltIn } from '../drift/built-in.ts';
import { keyOf } from '../drift/ownership.ts';
import { type TrailStep, trailTo } from '../drift/places.ts';
import type { Schema } from '../drift/schema.ts';
import { canonical } from '../drift/values.ts';
import { formatPath, isRecord, type Path, startsWith } from '../object/path.ts';
import { type Evidence, type Finding, objectFinding, type Refusal } from './finding.ts';
import { safeMessage } from './secrets.ts';

/** Lists of the built-in workloads and Services, for when there is no schema. */
const BUILT_IN_KEYS = new Map([
  ...['env', 'containers', 'initContainers', 'volumes'].map((list) => [list, ['name']] as const),
  ['volumeMounts', ['mountPath']],
  ['ports', ['port', 'containerPort', 'protocol']],
] as [string, string[]][]);
const KINDS_WITH_THOSE_LISTS = /^(Pod|Service|.*\.(apps|batch))$/;

const RBAC = 'rbac.authorization.k8s.io';
const inSpec = (...fields: string[]): Path[] => fields.map((field) => ['spec', field]);
/** The server's validation is published nowhere. These are the immutable fields that charts change most. */
const IMMUTABLE: Record<string, Path[] | undefined> = {
  'Deployment.apps': inSpec('selector'),
  'DaemonSet.apps': inSpec('selector'),
  'StatefulSet.apps': inSpec('selector', 'serviceName', 'volumeClaimTemplates', 'podManagementPolicy'),
  'Job.batch': [...inSpec('selector', 'completionMode'), ['spec', 'template', 'spec', 'containers']],
  Service: inSpec('clusterIP'),
  Secret: [['type']],
  PersistentVolumeClaim: inSpec('accessModes', 'storageClassName', 'volumeMode'),
  [`RoleBinding.${RBAC}`]: [['roleRef']],
  [`ClusterRoleBinding.${RBAC}`]: [['roleRef']],
  'StorageClass.storage.k8s.io': [['parameters'], ['provisioner'], ['reclaimPolicy'], ['volumeBindingMode']],
};
/** The server has no reason code for this, only words. */
const SAYS_IMMUTABLE =
  /immutable|updates to .* are forbidden|may not change|cannot change|may not be changed/i;

function refused(refusal: Refusal, detail: string, trail: TrailStep[] = []): Finding {
  return { ...objectFinding('SyncRefused', detail), refusal, trail, path: trail.map((step) => step.live) };
}

/** `findings`, with those that no sync can apply marked, and the refusals that are about no one difference. */
export function withRefusals(findings: Finding[], evidence: Evidence, isServerSide: boolean): Finding[] {
  const { manifest, rejection } = evidence;
  const marked = findings.map((finding): Finding =>
    finding.cause === 'PendingChange' && finding.verdict === 'drift' && isImmutable(finding.path, evidence)
      ? { ...finding, cause: 'SyncRefused', refusal: 'ImmutableField', detail: 'the field is immutable' }
      : finding,
  );
  const all = [...staleVersion(evidence), ...(isServerSide ? repeatedKeys(evidence) : []), ...marked];
  const isExplained = all.some(({ cause }) => cause === 'SyncRefused' || cause === 'DiscardedField');
  if (!rejection || isExplained) return all;
  const refusal = SAYS_IMMUTABLE.test(rejection.message) ? 'ImmutableField' : 'Rejected';
  return [refused(refusal, safeMessage(manifest, rejection.message, evidence.live)), ...all];
}

function isImmutable(path: Path, { manifest, live, dryRun, rejection }: Evidence): boolean {
  if (dryRun && !rejection) return false;
  const isFrozen = isBuiltIn(manifest) && isRecord(live) && live.immutable === true;
  const listed = isFrozen ? [['data'], ['binaryData'], ['immutable']] : IMMUTABLE[groupKindOf(manifest)];
  if (listed?.some((field) => startsWith(path, field))) return true;
  // A StatefulSet's refusal names all of `spec`, though most of that can change.
  return (rejection?.causes ?? []).some(
    ({ field = 'spec', message = '' }) =>
      field !== 'spec' &&
      SAYS_IMMUTABLE.test(message) &&
      `${formatPath(path)}.`.replaceAll('[', '.[').startsWith(`${field.replaceAll('[', '.[')}.`),
  );
}

function staleVersion({ manifest, live }: Evidence): Finding[] {
  const [expected, current] = [manifest, live].map((object) => object?.metadata.resourceVersion);
  if (!expected || !live || expected === current) return [];
  const detail = 'the manifest pins a resourceVersion that is no longer current';
  const finding = refused('StaleResourceVersion', detail, trailTo(['metadata', 'resourceVersion']));
  return [{ ...finding, expected, live: current }];
}

function repeatedKeys({ manifest, schema }: Evidence): Finding[] {
  const hasBuiltInLists = KINDS_WITH_THOSE_LISTS.test(groupKindOf(manifest));
  const found: Finding[] = [];
  const visit = (value: unknown, here: Schema | undefined, path: Path): void => {
    if (typeof value !== 'object' || !(here ?? hasBuiltInLists)) return;
    if (isRecord(value)) {
      for (const [name, part] of Object.entries(value)) visit(part, here?.field(name), [...path, name]);
    }
    if (!Array.isArray(value)) return;
    const keys = here ? here.keys : BUILT_IN_KEYS.get(String(path.at(-1)));
    const seen = new Set<string>();
    value.forEach((item: unknown, index) => {
      visit(item, here?.items, [...path, index]);
      if (!keys || !isRecord(item)) return;
      const key = keyOf(
        { protocol: 'TCP', ...item },
        keys.filter((name) => name === 'protocol' || name in item),
      );
      if (seen.has(canonical(key))) {
        const detail = 'the list has this key twice, which a server-side apply refuses';
        found.push(refused('RepeatedKey', detail, [...trailTo(path), { live: index, expected: index, key }]));
      }
      seen.add(canonical(key));
    });
  };
  visit(manifest.spec, schema?.field('spec'), ['spec']);
  return found;
}
