// From Ingresses to the exposures that replace them on a Gateway. Pure: all that it knows comes from the view.
import { INGRESS } from '../api/resources.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import type { KubeObject } from '../object/types.ts';
import { type Choices, Decisions } from './choices.ts';
import type { Context } from './context.ts';
import { type Draft, draftOf } from './drafts.ts';
import { groupsOf } from './groups.ts';
import { classOf, type OldIngress, readOldIngress } from './ingress.ts';
import { merge } from './merge.ts';
import { checkSharedHosts, neighboursOf } from './neighbours.ts';
import { blocked, leftToYou, type Note, Notes, notNeeded, unknown } from './notes.ts';
import { leadsToArgoCd, routingOf } from './rules.ts';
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

/** Every path is compared with every other, so their number is limited. */
const MAX_PATHS = 500;

const NOT_ARGO_CD =
  "no Service behind the Ingress is known to be Argo CD's; if one is, give it and its Deployment with -f";

export function migrate({ ingresses, namespace, choices }: Job, view: ClusterView): Migration {
  const notes = new Notes();
  const context = { namespace, view, choices, notes, decisions: new Decisions(choices.decisions) };
  const migrated = argoCdsAmong(ingresses, context);
  if (migrated.flatMap(({ entries }) => entries).length > MAX_PATHS) {
    const text = `there are more than ${MAX_PATHS}; migrate fewer Ingresses at a time`;
    return { result: 'unknown', exposures: [], notes: [{ subject: 'paths', ...unknown(text) }] };
  }
  const drafts = draftsOf(migrated, context);
  const exposures = verified(merge(drafts), context);
  checkClasses(migrated, context);
  checkPassthroughHosts(drafts, context);
  checkUnusedFlags(drafts, context);
  if (migrated.length > 0) {
    const text =
      'its own settings, such as an internal load balancer or global auth, cannot be seen; make the Gateway as strict';
    notes.add(undefined, 'the old controller', leftToYou(text));
  }
  if (exposures.length === 0 && !notes.has('blocked', 'unknown')) {
    notes.add(
      undefined,
      'exposures',
      unknown(migrated.length > 0 ? 'no path is left that leads to Argo CD' : NOT_ARGO_CD),
    );
  }

  const result = (['blocked', 'unknown'] as const).find((outcome) => notes.has(outcome)) ?? 'done';
  return { result, exposures: result === 'done' ? exposures : [], notes: notes.all };
}

function draftsOf(ingresses: OldIngress[], context: Context): Draft[] {
  const routings = ingresses.map((ingress) => routingOf(sourceOf(ingress, context), context));
  const unmigrated = new Map(
    routings.map(({ source, foreign, patterns }) => [source.ingress.name, [...foreign, ...patterns]]),
  );
  const all = context.view
    .list(INGRESS)
    .map(readOldIngress)
    .map((ingress) => ({ ingress, unmigrated: unmigrated.get(ingress.name) ?? ingress.entries }));

  return routings.flatMap((routing) => {
    const { source, rules } = routing;
    const neighbours = neighboursOf(routing, all, context);
    checkSharedHosts(routing, neighbours, context);
    return groupsOf(source, rules, context).flatMap(
      (group) => draftOf(source, group, neighbours, context) ?? [],
    );
  });
}

function argoCdsAmong(ingresses: OldIngress[], context: Context): OldIngress[] {
  return ingresses.filter((ingress) => {
    if (leadsToArgoCd(ingress, context)) return true;
    context.notes.add(ingress.name, 'spec.rules', leftToYou(NOT_ARGO_CD));
    return false;
  });
}

function checkClasses(ingresses: OldIngress[], { notes, view }: Context): void {
  const classes = new Set(ingresses.map((it) => classOf(it, view) ?? 'none'));
  if (classes.size < 2) return;
  const cause = `they differ (${[...classes].join(', ')}), so one Gateway may make a private Ingress public`;
  notes.add(undefined, 'classes', blocked(`${cause}; migrate each class by itself, with --ingress NAME`));
}

/** Passthrough takes every request for a host, so nothing else there would be reached at its old URL. */
function checkPassthroughHosts(drafts: Draft[], { notes }: Context): void {
  const passed = new Set(drafts.flatMap(({ spec }) => (spec.gateway.passthrough ? spec.hosts : [])));
  const text =
    "passthrough sends all of this host to the server, so this Ingress's paths would get no request; give them a host of their own, or end TLS at the gateway";
  for (const { ingress, spec } of drafts.filter((draft) => !draft.spec.gateway.passthrough)) {
    for (const host of spec.hosts) if (passed.has(host)) notes.add(ingress, host, blocked(text));
  }
}

function checkUnusedFlags(drafts: Draft[], { notes, decisions, choices }: Context): void {
  for (const { name, filter } of decisions.unused) {
    notes.add(undefined, `${filter ? '--filter' : '--drop'} ${name}`, unknown('nothing here has that name'));
  }
  if (notes.has('blocked', 'unknown')) return;
  const served = new Set(drafts.flatMap(({ spec }) => spec.hosts));
  for (const host of choices.hosts.filter((it) => !served.has(it))) {
    notes.add(
      undefined,
      `--host ${host}`,
      notNeeded('it is not served, since no wildcard or rule without a host covers it'),
    );
  }
}
