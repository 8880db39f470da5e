import type { EndpointName } from '../api/argocd-exposure.ts';
import { Refusal } from '../api/problem.ts';
import { ARGOCD } from '../api/resources.ts';
import type { KubeObject } from '../object/types.ts';
import { ENDPOINTS } from './endpoints.ts';
import { fromArgoCD } from './from-argocd.ts';
import { fromExposure } from './from-exposure.ts';
import type { Exposure, Intent, Surroundings } from './model.ts';
import { refuseIfUnworkable } from './refusals.ts';
import { spellings } from './upstream-names.ts';

/** An ArgoCD has one intent for each of upstream's Ingresses, and an ArgoCDExposure has one in all. */
export function intentsOf(parent: KubeObject, around: Surroundings): Intent[] {
  if (parent.kind !== ARGOCD.kind) return [attempt(() => fromExposure(parent, around))];
  return Object.entries(ENDPOINTS).flatMap(([name, { upstream }]) => {
    if (!upstream) return [];
    const intent = attempt(() => fromArgoCD(parent, name as EndpointName, around));
    return { ...intent, ingressNames: spellings(parent.metadata.name, upstream.suffix) };
  });
}

function attempt(derive: () => Exposure | undefined): Intent {
  try {
    const exposure = derive();
    if (exposure) refuseIfUnworkable(exposure);
    return { exposure };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.problem };
    throw error;
  }
}
