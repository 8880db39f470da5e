// What the drift engine is told about additions to an object that some other tool applied.
import type { Addition, Policy } from '../drift/compare.ts';
import { isSame } from '../drift/values.ts';
import type { Path } from '../object/path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object/types.ts';
import { appliersOf } from './appliers.ts';

/** Tools that apply manifests or edit for a person, though their names say "controller". */
const DEPLOYERS = /^(argocd-(application-)?controller|(kustomize|helm)-controller|kubectl.*)$/;
const CONTROLLERS =
  /controller|operator|manager|injector|scheduler|autoscal|admission|webhook|provisioner|kubelet|kube-apiserver|^(k3s|istiod|pilot-discovery|keda|olm|catalog)$/i;

/** Labels and annotations in which tools keep their own books. */
const BOOKKEEPING =
  /^(kubectl\.kubernetes\.io\/last-applied-configuration|argocd\.argoproj\.io\/(tracking-id|instance|installation-id)|(meta\.helm\.sh|(kustomize|helm)\.toolkit\.fluxcd\.io|kapp\.k14s\.io|applyset\.kubernetes\.io|deployment\.kubernetes\.io|deprecated\.daemonset\.template\.generation)(\/.*)?)$/;
/** Helm and Argo CD add these to what they apply. From anyone else they are ordinary labels. */
const TRACKING_LABELS: Record<string, RegExp | undefined> = {
  'app.kubernetes.io/managed-by': /^helm/,
  'app.kubernetes.io/instance': /^argocd/,
};

/** A dry run copies these from the live Service, so it cannot tell who chose them. */
const ALLOCATED = new Set(['clusterIP', 'clusterIPs', 'ipFamilies', 'nodePort', 'healthCheckNodePort']);

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const CLIENT_SIDE_APPLY = 'kubectl-client-side-apply';

/** `foreignManagers` are those that the user has declared to be controllers. */
export function manifestPolicy(expected: KubeObject, live: KubeObject, foreignManagers: string[]): Policy {
  // What else these own is left over from an earlier manifest.
  let appliers: string[] | undefined;
  const isLastApplied = isSame(lastAppliedSpec(live), expected.spec);
  const isTracked = Boolean(live.metadata.managedFields?.length);
  const isController = ({ manager = '', subresource }: ManagedFieldsEntry): boolean => {
    if (foreignManagers.includes(manager)) return true;
    if (DEPLOYERS.test(manager) || (appliers ??= appliersOf(expected, live)).includes(manager)) return false;
    return subresource === 'status' || CONTROLLERS.test(manager);
  };

  // A default is worked out once, so one that an earlier manifest led to stays, as `imagePullPolicy` can.
  const isLastingDefault = ({ path, owners }: Addition): boolean => {
    // These two refill each other, so dropping one from a manifest never clears it. That is no default.
    if (!isTracked || path.at(-1) === 'serviceAccountName' || path.at(-1) === 'serviceAccount') return false;
    // A client-side apply is credited with the defaults too.
    return owners.every(
      ({ manager }) => manager === CLIENT_SIDE_APPLY && path[0] === 'spec' && isLastApplied,
    );
  };

  return (addition) => {
    const { path, owners } = addition;
    if (isBookkeeping(addition)) return 'foreign';
    if (isAllocated(live, path)) return owners.every(isController) ? 'foreign' : 'drift';
    if (isSame(addition.defaulted, addition.live)) return 'default';
    if (isLastingDefault(addition)) return 'default';
    return owners.length > 0 && owners.every(isController) ? 'foreign' : 'drift';
  };
}

function isAllocated({ apiVersion, kind }: KubeObject, path: Path): boolean {
  return (
    apiVersion === 'v1' && kind === 'Service' && path[0] === 'spec' && ALLOCATED.has(String(path.at(-1)))
  );
}

export function isBookkeeping({ path, owners }: Addition): boolean {
  if (path[0] !== 'metadata' || path.length !== 3) return false;
  const key = String(path[2]);
  const tool = key.includes('/') ? TRACKING_LABELS[key] : undefined;
  return (
    BOOKKEEPING.test(key) || (tool !== undefined && owners.every(({ manager = '' }) => tool.test(manager)))
  );
}

function lastAppliedSpec(live: KubeObject): unknown {
  try {
    return (JSON.parse(live.metadata.annotations?.[LAST_APPLIED] ?? '{}') as KubeObject).spec;
  } catch {
    return undefined;
  }
}
