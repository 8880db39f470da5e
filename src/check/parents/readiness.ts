import { currentConditions } from '../../api/conditions.ts';
import { ARGOCD_CONDITION_PREFIX } from '../../api/names.ts';
import { ARGOCD } from '../../api/resources.ts';
import { evaluate, type Intent } from '../../evaluate/evaluate.ts';
import type { ClusterView } from '../../instance/cluster-view.ts';
import { isOfType, type KubeObject } from '../../object/types.ts';

/**
 * Each part of a parent, and why it is not Ready. The operator sees more than this user may, so its condition
 * decides. Where it has written none for this generation, the evaluation decides.
 */
export function evaluateWithStatus(
  parent: KubeObject,
  view: ClusterView,
): { intent: Intent; notReady?: string }[] {
  const { intents, isPartial } = evaluateVisible(parent, view);
  const type = isOfType(parent, ARGOCD) ? `${ARGOCD_CONDITION_PREFIX}Ready` : 'Ready';
  const ready = currentConditions(parent.status, parent.metadata.generation).find((it) => it.type === type);
  // An ArgoCD has one condition for its three Ingresses.
  const blamed = intents.find((intent) => ready && blockersOf(intent).includes(ready.message));

  return intents.map((intent) => {
    const [blocker] = intent.is === 'refused' && isPartial ? [] : blockersOf(intent);
    if (!ready) return { intent, notReady: blocker };
    if (ready.status !== 'False') return { intent };
    return { intent, notReady: blamed && blamed !== intent ? blocker : ready.message };
  });
}

/** `isPartial` says that this user could not read something, which alone may have caused a refusal. */
function evaluateVisible(parent: KubeObject, view: ClusterView): { intents: Intent[]; isPartial: boolean } {
  let isPartial = false;
  const { intents } = evaluate(parent, {
    knows: (type, namespace) => view.knows(type, namespace),
    find(type, name, namespace) {
      isPartial ||= !view.knows(type, namespace);
      return view.find(type, name, namespace);
    },
    list(type) {
      isPartial ||= !view.knows(type);
      return view.list(type);
    },
  });
  return { intents, isPartial };
}

function blockersOf(intent: Intent): string[] {
  if (intent.is === 'disabled') return [];
  const problems = intent.is === 'refused' ? [intent.problem] : intent.problems;
  return problems.filter(({ isAdvisory }) => !isAdvisory).map(({ message }) => message);
}
