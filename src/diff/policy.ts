// What the drift engine is told about additions to an object that some other tool applied.
import type { Addition, Policy, Verdict } from '../drift/compare.ts';
import { isSame } from '../drift/values.ts';
import type { Path } from '../object/path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object/types.ts';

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

export interface PolicyOptions {
  /** Field managers that the user has declared to be controllers. */
  foreignManagers: string[];
  /** Those that set what the manifest sets. What else they own is left over from an earlier manifest. */
  appliers: string[];
  /** The defaults come from a creation, whose generated values differ each time. */
  isFromCreation: boolean;
}

export function manifestPolicy(live: KubeObject, options: PolicyOptions): Policy {
  const isTracked = Boolean(live.metadata.managedFields?.length);
  const isController = ({ manager = '', subresource }: ManagedFieldsEntry): boolean => {
    if (options.foreignManagers.includes(manager)) return true;
    if (options.appliers.includes(manager) || DEPLOYERS.test(manager)) return false;
    return subresource === 'status' || CONTROLLERS.test(manager);
  };

  const judgeUnowned = ({ path, defaulted }: Addition): Verdict => {
    // Each of the two refills the other, so dropping one from a manifest never clears it.
    const isRefilled = path.at(-1) === 'serviceAccountName' || path.at(-1) === 'serviceAccount';
    // A default is worked out once. One that an earlier manifest led to stays, as `imagePullPolicy` does.
    const isOutdated = defaulted !== undefined && !options.isFromCreation && !path.includes('metadata');
    return !isTracked || isRefilled || isOutdated ? 'drift' : 'default';
  };

  return (addition) => {
    const { path, owners } = addition;
    if (isBookkeeping(addition)) return 'foreign';
    if (isAllocated(live, path)) return owners.every(isController) ? 'foreign' : 'drift';
    if (isSame(addition.defaulted, addition.live)) return 'default';
    if (owners.length === 0) return judgeUnowned(addition);
    return owners.every(isController) ? 'foreign' : 'drift';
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
