// What the gateway, router or load balancer has said about a child, in its own words.
import type { ParentRef } from '../api/argocd-exposure.ts';
import { BACKEND_TLS_POLICY, GATEWAY, INGRESS, ROUTE, SERVICE } from '../api/resources.ts';
import { listAt, textAt, valueAt } from '../object/path.ts';
import type { Condition, KubeObject } from '../object/types.ts';
import { type Answer, conditionsAt } from './conditions.ts';

export function answersAbout(child: KubeObject): Answer[] {
  const answers = (READERS[child.kind] ?? gatewayAnswers)(child);
  return answers.map((answer) => ({
    ...answer,
    message: `${child.kind} ${child.metadata.name}: ${answer.message}`,
  }));
}

/** The address that DNS should point at. */
export function addressOf(child: KubeObject): string | undefined {
  const balancer = valueAt(child, ['status', 'loadBalancer', 'ingress', 0]);
  const router = textAt(child, ['status', 'ingress', 0, 'routerCanonicalHostname']);
  return textAt(balancer, ['hostname']) ?? textAt(balancer, ['ip']) ?? router;
}

const READERS: Record<string, ((child: KubeObject) => Answer[]) | undefined> = {
  [INGRESS.kind]: loadBalancerAnswers,
  [ROUTE.kind]: routerAnswers,
  [BACKEND_TLS_POLICY.kind]: policyAnswers,
  [SERVICE.kind]: () => [],
};

function pending(message: string): Answer {
  return { status: 'Unknown', reason: 'Pending', message };
}

function passOn(condition: Condition, from: string): Answer {
  const { type, status, reason, message } = condition as Partial<Condition> &
    Pick<Condition, 'type' | 'status'>;
  const verdict = status === 'True' ? type : `Not${type}`;
  return {
    status,
    reason: reason || verdict,
    message: `${from} says ${type}=${status}${message ? `: ${message}` : ''}`,
  };
}

/** An answer about an earlier generation says nothing about this one. */
function currentConditions(holder: unknown, child: KubeObject): Condition[] {
  const generation = child.metadata.generation ?? 0;
  return conditionsAt(holder).filter(
    ({ observedGeneration = generation }) => observedGeneration >= generation,
  );
}

function loadBalancerAnswers(ingress: KubeObject): Answer[] {
  const address = addressOf(ingress);
  if (!address) return [pending('no ingress controller has published an address yet; check its class')];
  return [{ status: 'True', reason: 'AddressAssigned', message: `served at ${address}` }];
}

function routerAnswers(route: KubeObject): Answer[] {
  const host = textAt(route, ['spec', 'host']);
  const answers = listAt(route, ['status', 'ingress'])
    .filter((entry) => !host || (textAt(entry, ['host']) ?? host) === host)
    .flatMap((entry) =>
      conditionsAt(entry)
        .filter(({ type }) => type === 'Admitted')
        .map((condition) => passOn(condition, `router ${textAt(entry, ['routerName']) ?? ''}`)),
    );
  // One router is enough to serve it.
  return [
    answers.find(({ status }) => status === 'True') ?? answers[0] ?? pending('no router has admitted it yet'),
  ];
}

function gatewayAnswers(route: KubeObject): Answer[] {
  const identity = (ref: unknown): string => {
    const {
      kind = GATEWAY.kind,
      namespace = route.metadata.namespace,
      name,
      sectionName,
      port,
    } = ref as ParentRef;
    return `${kind} ${[`${namespace ?? ''}/${name}`, sectionName, port].filter(Boolean).join(':')}`;
  };
  return listAt(route, ['spec', 'parentRefs']).flatMap((ref) => {
    const parent = identity(ref);
    const entries = listAt(route, ['status', 'parents']).filter(
      (entry) => identity(valueAt(entry, ['parentRef'])) === parent,
    );
    const conditions = entries.flatMap((entry) => currentConditions(entry, route));
    const ofType = (wanted: string): Answer[] =>
      conditions.filter(({ type }) => type === wanted).map((it) => passOn(it, parent));
    const accepted = ofType('Accepted');
    if (accepted.length === 0) {
      return [pending(`${parent} has not answered yet; check that it exists and has a controller`)];
    }
    return [...accepted, ...ofType('ResolvedRefs').filter(({ status }) => status !== 'True')];
  });
}

/** Only objections count, since not every gateway reports on policies. In a conflict, an older policy does the job. */
function policyAnswers(policy: KubeObject): Answer[] {
  return listAt(policy, ['status', 'ancestors'])
    .flatMap((entry) => currentConditions(entry, policy))
    .filter(({ status, reason }) => status === 'False' && reason !== 'Conflicted')
    .map((condition) => passOn(condition, 'the gateway'));
}
