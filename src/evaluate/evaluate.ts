// From a parent to its children and its problems. `run`, `render`, `check` and `migrate` all start here.
import type { EndpointName } from '../api/argocd-exposure.ts';
import { isRouteEnabled } from '../api/argocd.ts';
import { UPSTREAM_FINALIZER } from '../api/names.ts';
import { adviceAt, type FieldValue, type Problem, Refusal } from '../api/problem.ts';
import { ARGOCD } from '../api/resources.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { fromArgoCD } from '../exposure/from-argocd.ts';
import { fromExposure } from '../exposure/from-exposure.ts';
import type { Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { spellings } from '../instance/upstream-names.ts';
import { withLiveAnnotations } from '../kinds/ingress.ts';
import { setAt, startsWith } from '../object/path.ts';
import { isOfType, type KubeObject } from '../object/types.ts';
import { ignoredAccessControl } from '../providers/access-control.ts';
import { providerOf, validatorOf } from '../providers/registry.ts';
import { type Desired, desiredOf } from './desired.ts';
import { problemsOf } from './problems.ts';
import { keepOffRedirect } from './redirect.ts';
import { refuseIfUnworkable } from './refusals.ts';

/** What one part of a parent asks for. An ArgoCD has a part for each of its Ingresses, and an exposure has one in all. */
export type Intent = {
  /** The Ingresses that this part answers for. If absent, it answers for all of the parent's children. */
  ingressNames?: string[];
} & (
  | { is: 'disabled' }
  /** No child is created or repaired. A host or path that the parent has dropped is still withdrawn. */
  | { is: 'refused'; problem: Problem }
  /** The children are built as asked, whatever `problems` says of them. */
  | { is: 'exposed'; exposure: Exposure; children: Desired[]; problems: Problem[] }
);

export interface Evaluation {
  intents: Intent[];
  /** About the parent as a whole. */
  advice: Problem[];
}

export function evaluate(parent: KubeObject, view: ClusterView): Evaluation {
  if (!isOfType(parent, ARGOCD)) {
    return { intents: [intentOf(() => fromExposure(parent, view), view)], advice: [] };
  }
  const intents = Object.entries(ENDPOINTS).flatMap(([name, { upstream }]) => {
    if (!upstream) return [];
    const intent = intentOf(() => fromArgoCD(parent, name as EndpointName, view), view);
    return { ...intent, ingressNames: spellings(parent.metadata.name, upstream.suffix) };
  });
  return { intents, advice: unservedRoutes(parent) };
}

/** An intent's problems with a person's held values in place of the parent's, since those are what is live. */
export function problemsAsLive(intent: Intent, held: FieldValue[], view: ClusterView): Problem[] {
  if (intent.is !== 'exposed') return [];
  if (held.length === 0) return intent.problems;
  const { endpoint, isUpstreams } = intent.exposure;
  const parent = structuredClone(intent.exposure.parent);
  for (const { field, value } of held) setAt(parent, field, value);
  const live = intentOf(
    () => (isUpstreams ? fromArgoCD(parent, endpoint, view) : fromExposure(parent, view)),
    view,
  );
  if (live.is === 'exposed') return live.problems;
  const others = intent.problems.filter(({ field = [] }) => !held.some((it) => startsWith(field, it.field)));
  // `InvalidSpec` only says that no parent could ask for the held value. Any other refusal says that it cannot work.
  return live.is === 'refused' && live.problem.reason !== 'InvalidSpec' ? [live.problem, ...others] : others;
}

function intentOf(derive: () => Exposure | undefined, view: ClusterView): Intent {
  try {
    const asked = derive();
    return asked ? expose(asked, view) : { is: 'disabled' };
  } catch (error) {
    if (error instanceof Refusal) return { is: 'refused', problem: error.problem };
    throw error;
  }
}

function expose(asked: Exposure, view: ClusterView): Intent {
  const unprotected = ignoredAccessControl(asked, view);
  // argocd-operator would write an ArgoCD's own Ingress anyway, so there the problem can only be told.
  if (unprotected && !asked.isUpstreams) return { is: 'refused', problem: unprotected };

  const decorated = asked.isUpstreams ? asked : (providerOf(asked, view).decorate?.(asked, view) ?? asked);
  refuseIfUnworkable(decorated);
  const exposure = keepOffRedirect(decorated, view);
  const asLive = withLiveAnnotations(exposure, view);
  const problems = [
    unprotected,
    ...problemsOf(asLive, view),
    ...validatorOf(asked, view).validate(asLive, view),
  ].filter((problem) => problem !== undefined);
  return { is: 'exposed', exposure, children: desiredOf(exposure, view), problems };
}

function unservedRoutes(argocd: KubeObject): Problem[] {
  if (argocd.metadata.finalizers?.includes(UPSTREAM_FINALIZER)) return [];
  const cause =
    'only argocd-operator serves this, and it is not managing the instance; use an ArgoCDExposure with "route: {}"';
  return [ENDPOINTS.server, ENDPOINTS.applicationSetWebhook]
    .filter(({ section }) => isRouteEnabled(argocd, section))
    .map(({ section }) => adviceAt([...section, 'route', 'enabled'], 'RouteNotServed', cause));
}
