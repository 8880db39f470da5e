// How argocd-operator spells the names of an instance's objects, which differs between its releases.
import { ARGOCD, INGRESS, SERVICE } from '../api/resources.ts';
import { textAt } from '../object/path.ts';
import { shortHash } from '../object/text.ts';
import type { ClusterView } from './cluster-view.ts';

const MAX_LABEL_VALUE = 63;
const BACKEND_NAME = ['spec', 'rules', 0, 'http', 'paths', 0, 'backend', 'service', 'name'];

/** Upstream deletes any Ingress or Route with one of these names whose switch is off, whoever owns it. */
const CLAIMED_SUFFIXES = [
  'server',
  'grpc',
  'applicationset-controller',
  'applicationset-controller-webhook',
  'appset-webhook',
  'grafana',
  'prometheus',
];

function shortened(name: string): string {
  return name.length <= 37 ? name : `${name.slice(0, 29)}-${shortHash(name, 7)}`;
}

/** The newer spelling first. A short name has only one. */
export function spellings(argocd: string, suffix: string): [string, ...string[]] {
  const short = shortened(argocd);
  return short === argocd ? [`${argocd}-${suffix}`] : [`${short}-${suffix}`, `${argocd}-${suffix}`];
}

/** The spelling that exists. Else the full one, as in every release up to v0.18, if it fits in a label. */
export function ingressName(argocd: string, suffix: string, view: ClusterView): string {
  const [short, full] = spellings(argocd, suffix);
  return !full || full.length > MAX_LABEL_VALUE || view.find(INGRESS, short) ? short : full;
}

/** The instance's name as its Services spell it: shortened from v0.17 on. */
export function serviceStem(argocd: string, view: ClusterView): string {
  const [short, full] = spellings(argocd, 'server');
  if (!full || view.find(SERVICE, short)) return shortened(argocd);
  const inUse = view.find(SERVICE, full) ?? textAt(view.find(INGRESS, full), BACKEND_NAME) === full;
  return inUse ? argocd : shortened(argocd);
}

/** A Service cannot have the full spelling where that is too long, whichever its siblings have. */
export function serviceName(argocd: string, suffix: string, view: ClusterView): string {
  const name = `${serviceStem(argocd, view)}-${suffix}`;
  return name.length > MAX_LABEL_VALUE ? spellings(argocd, suffix)[0] : name;
}

export function managedByValue(argocd: string): string {
  return argocd.length > MAX_LABEL_VALUE ? shortened(argocd) : argocd;
}

/** The ArgoCD, if any, for which upstream uses `name`. `related` is checked in its shortened spelling too. */
export function upstreamClaimant(
  name: string,
  related: string | undefined,
  view: ClusterView,
): string | undefined {
  for (const suffix of CLAIMED_SUFFIXES.filter((candidate) => name.endsWith(`-${candidate}`))) {
    if (related && spellings(related, suffix).includes(name)) return related;
    const argocd = view.find(ARGOCD, name.slice(0, -suffix.length - 1));
    if (argocd) return argocd.metadata.name;
  }
  return undefined;
}
