// Names each draft, and evaluates it as the operator will.
import { isDeepStrictEqual } from 'node:util';
import { EXPOSURE, GRPC_ROUTE, HTTP_ROUTE, TLS_ROUTE } from '../api/resources.ts';
import { type Claim, claimsOf, compete } from '../evaluate/claims.ts';
import type { Desired } from '../evaluate/desired.ts';
import { evaluate, type Intent } from '../evaluate/evaluate.ts';
import { derivedName } from '../exposure/child-names.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { keyOfObject } from '../object/keys.ts';
import { apiVersionOf, controllerOf, isOfType, type KubeObject } from '../object/types.ts';
import { blocked, leftToYou } from './notes.ts';
import type { Context } from './context.ts';
import type { Draft } from './drafts.ts';
import { withObjects } from './views.ts';

export function verified(drafts: Draft[], context: Context): KubeObject[] {
  const { notes, namespace } = context;
  const view = withObjects(
    drafts.flatMap(({ target }) => target.standIn ?? []),
    context.view,
    namespace,
  );
  const taken = new Set<string>();
  const claims = [HTTP_ROUTE, GRPC_ROUTE, TLS_ROUTE]
    .flatMap((type) => view.list(type))
    .flatMap((route) => claimsOf(route, route, view).map((claim) => ({ claim, route })));

  return drafts.map((draft) => {
    const { exposure, intent } = named(draft, taken, { view, namespace });
    const subject = `ArgoCDExposure ${exposure.metadata.name}`;
    const problems =
      intent.is === 'refused' ? [intent.problem] : intent.is === 'exposed' ? intent.problems : [];
    for (const { message, isAdvisory } of problems) {
      notes.add(draft.ingress, subject, isAdvisory ? leftToYou(message) : blocked(message));
    }
    const own = childrenOf(intent).flatMap(({ object: route }) =>
      claimsOf(route, exposure, view).map((claim) => ({ claim, route })),
    );
    for (const { claim } of own) {
      const rival = claims.find((other) => !isChildOf(other.route, exposure) && compete(claim, other.claim));
      if (rival) notes.add(draft.ingress, subject, blocked(conflict(claim, rival.route)));
    }
    claims.push(...own);
    if (draft.target.standIn) {
      const { kind, metadata } = draft.target.standIn;
      const text =
        "it was not seen, nor any access control on it; the exposure's status will tell if the port or the root path differs";
      notes.add(undefined, `${kind} ${metadata.name}`, leftToYou(text));
    }
    return exposure;
  });
}

/** Finds the first name that is free for the exposure and all its children. A second run finds the same one. */
function named(
  { ingress, spec: written }: Draft,
  taken: Set<string>,
  { view, namespace }: Pick<Context, 'view' | 'namespace'>,
): { exposure: KubeObject; intent: Intent } {
  const spec: unknown = JSON.parse(JSON.stringify(written));
  const suffix = written.endpoint === 'webhook' ? 'webhook' : 'gateway';
  const stem = ingress.replace(/-ingress$/, '').replace(/-webhook$/, suffix === 'webhook' ? '' : '$&');
  for (let count = 1; ; count++) {
    const name = derivedName(stem, count === 1 ? suffix : `${suffix}-${count}`);
    const apiVersion = apiVersionOf(EXPOSURE.group, EXPOSURE.versions[0]);
    const exposure = { apiVersion, kind: EXPOSURE.kind, metadata: { name, namespace }, spec };
    if (name === ingress || taken.has(keyOfObject(exposure))) continue;
    const [intent = { is: 'disabled' }] = evaluate(exposure, view).intents;
    const children = childrenOf(intent);
    const keys = [exposure, ...children.map(({ object }) => object)].map(keyOfObject);
    if (keys.some((key) => taken.has(key)) || !isFree(exposure, children, view)) continue;
    for (const key of keys) taken.add(key);
    return { exposure, intent };
  }
}

function isFree(exposure: KubeObject, children: Desired[], view: ClusterView): boolean {
  const existing = view.find(EXPOSURE, exposure.metadata.name);
  if (existing) return isDeepStrictEqual(existing.spec, exposure.spec);
  return children.every(({ kind, object }) => !view.find(kind.type, object.metadata.name));
}

function childrenOf(intent: Intent): Desired[] {
  return intent.is === 'exposed' ? intent.children : [];
}

function isChildOf(route: KubeObject, exposure: KubeObject): boolean {
  const owner = controllerOf(route);
  return owner !== undefined && isOfType(owner, EXPOSURE) && owner.name === exposure.metadata.name;
}

function conflict({ host, path }: Claim, route: KubeObject): string {
  const owner = controllerOf(route);
  const rival = owner ? `${owner.kind} ${owner.name}` : `${route.kind} ${route.metadata.name}`;
  return `${rival} has ${host}${path || '/'} on the same listener, and only one would get the traffic; change or remove one of them`;
}
