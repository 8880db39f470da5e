// From Ingresses to the exposures that replace them on a Gateway. Pure: all that it knows comes from the view.
import { INGRESS } from '../api/resources.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { KubeObject } from '../object/types.ts';
import { Account, blocked, leftToYou, type Note, unknown } from './account.ts';
import { type Choices, Decisions } from './choices.ts';
import type { Context } from './context.ts';
import { draftOf, withGrpcMerged } from './drafts.ts';
import { classOf, type OldIngress, readOldIngress } from './ingress.ts';
import { leadsToArgoCd, routesOf, weighNeighbours } from './routes.ts';
import { shapesOf } from './shapes.ts';
import { sourceOf } from './source.ts';
import { verified } from './verify.ts';

export interface Migration {
  /** `blocked` is a finding. `unknown` means that the user must say more. */
  result: 'done' | 'blocked' | 'unknown';
  /** All of them or none, since one may hold the restriction on a path of another. */
  exposures: KubeObject[];
  notes: Note[];
}

export interface Job {
  ingresses: OldIngress[];
  namespace: string | undefined;
  choices: Choices;
}

/** Every path is compared with every other. */
const MAX_PATHS = 500;

export function migrate({ ingresses, namespace, choices }: Job, view: ClusterView): Migration {
  const account = new Account();
  const context = { namespace, view, choices, account, decisions: new Decisions(choices.decisions) };
  const migrated = argoCdsAmong(ingresses, context);
  if (migrated.flatMap(({ entries }) => entries).length > MAX_PATHS) {
    const text = `there are more than ${MAX_PATHS}; migrate fewer Ingresses at a time`;
    return { result: 'unknown', exposures: [], notes: [{ subject: 'paths', ...unknown(text) }] };
  }
  const names = new Set(migrated.map(({ name }) => name));
  const neighbours = view.list(INGRESS).map(readOldIngress);

  const drafts = migrated.flatMap((ingress) => {
    const source = sourceOf(ingress, context);
    const routes = routesOf(source, context);
    const others = neighbours
      .filter(({ name }) => name !== ingress.name)
      .map((other) => ({ ingress: other, isMigrated: names.has(other.name) }));
    weighNeighbours(source, routes, others, context);
    return shapesOf(source, routes, context).flatMap((shape) => draftOf(source, shape, context) ?? []);
  });
  const exposures = verified(withGrpcMerged(drafts), context);
  weighWhole(migrated, context);
  if (exposures.length === 0 && !account.has('blocked', 'unknown')) {
    account.add(undefined, 'exposures', unknown('no path is left that leads to Argo CD'));
  }

  const result = (['blocked', 'unknown'] as const).find((outcome) => account.has(outcome)) ?? 'done';
  return { result, exposures: result === 'done' ? exposures : [], notes: account.notes };
}

function argoCdsAmong(ingresses: OldIngress[], context: Context): OldIngress[] {
  return ingresses.filter((ingress) => {
    if (leadsToArgoCd(ingress, context)) return true;
    const text =
      "no Service behind it is known to be Argo CD's; if one is, give it and its Deployment with -f";
    context.account.add(ingress.name, 'spec.rules', leftToYou(text));
    return false;
  });
}

function weighWhole(ingresses: OldIngress[], { account, decisions, view }: Context): void {
  const classes = new Set(ingresses.map((it) => classOf(it, view) ?? 'none'));
  if (classes.size > 1) {
    const cause = `they differ (${[...classes].join(', ')}), so one Gateway may make a private Ingress public`;
    account.add(undefined, 'classes', blocked(`${cause}; migrate each class by itself, with --ingress NAME`));
  }
  for (const { name, filter } of decisions.unused) {
    account.add(
      undefined,
      `${filter ? '--filter' : '--drop'} ${name}`,
      unknown('nothing here has that name'),
    );
  }
  if (ingresses.length > 0) {
    const text =
      "its network and its global auth are not in an Ingress; see that the Gateway's are as strict";
    account.add(undefined, 'the old controller', leftToYou(text));
  }
}
