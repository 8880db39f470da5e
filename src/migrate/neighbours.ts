// What else is served on Argo CD's hosts. It may restrict a path or a whole host, and a route would lose that.
import { INGRESS } from '../api/resources.ts';
import { CONTROLLERS } from '../providers/registry.ts';
import { readAnnotation } from './annotations.ts';
import type { Context } from './context.ts';
import { classOf, controllersOf, coversHost, type Entry, hostsCovering, type OldIngress } from './ingress.ts';
import { leftToYou } from './notes.ts';
import { covers, matchOf } from './paths.ts';
import type { Routing, Rule } from './rules.ts';
import { blockUnlessDropped, type Source, takeAnnotation } from './source.ts';

/** Another Ingress of the namespace. */
export interface Neighbour {
  ingress: OldIngress;
  /** Its entries that get no exposure in this run. */
  unmigrated: Entry[];
}

const ACME_CHALLENGE = '/.well-known/acme-challenge/';

/** The Ingresses that the same controller may serve on one of the rules' hosts. */
export function neighboursOf({ source, rules }: Routing, all: Neighbour[], { view }: Context): Neighbour[] {
  const ownClass = classOf(source.ingress, view);
  const hosts = new Set(rules.flatMap(({ host }) => hostsCovering(host)));
  return all.filter(({ ingress }) => {
    if (ingress.name === source.ingress.name || !ingress.hosts.some((host) => hosts.has(host))) return false;
    const className = classOf(ingress, view);
    return ownClass === undefined || className === undefined || className === ownClass;
  });
}

export function checkSharedHosts(routing: Routing, neighbours: Neighbour[], context: Context): void {
  const { source, rules, foreign } = routing;
  for (const entry of foreign) checkOtherPath(routing, entry, source.ingress, context);
  for (const { ingress, unmigrated } of neighbours) {
    if (ingress.hosts.some((stated) => rules.some((rule) => isOwnHost(stated, rule)))) {
      checkHostWide(source, ingress, context);
    }
    for (const entry of unmigrated) checkOtherPath(routing, entry, ingress, context);
  }
  if (!context.view.knows(INGRESS)) {
    const text = 'they could not be read; one on the same host may restrict a path, so give them all with -f';
    context.notes.add(undefined, 'other Ingresses', leftToYou(text));
  }
}

function checkHostWide(source: Source, { name, annotations }: OldIngress, context: Context): void {
  for (const [key, value] of Object.entries(annotations)) {
    const isHostWide = CONTROLLERS.some(({ hostWide }) => hostWide?.test(key));
    if (!isHostWide || source.ingress.annotations[key] === value) continue;
    const annotation = { key, value, origin: `on Ingress ${name}, for the whole host` };
    takeAnnotation(source, annotation, readAnnotation(key, annotations, true), context);
  }
}

/** A path that is not migrated. If it lies under one that is, its requests would now go straight to Argo CD. */
function checkOtherPath(
  { source, rules }: Routing,
  entry: Entry,
  ingress: OldIngress,
  context: Context,
): void {
  if (entry.path.startsWith(ACME_CHALLENGE)) return;
  const match = matchOf(entry, controllersOf(ingress, context.view));
  const onHost = rules.filter(({ host }) => coversHost(entry.host, host));
  const isTakenOver = onHost.some((rule) => {
    // On the very same path, a rule for the host itself already wins over a wildcard or a catch-all.
    const hadLost = match && covers(match, rule.match) && !isOwnHost(entry.host, rule);
    return !match || (covers(rule.match, match) && !hadLost);
  });
  const isOwn = ingress === source.ingress;
  const name = entry.host + entry.path;
  const subject = isOwn ? name : `${name} of Ingress ${ingress.name}`;
  const goes = `it goes to ${entry.service ? `Service ${entry.service.name}` : 'another backend'}`;
  const cure = `${isOwn ? '' : 'migrate that Ingress in the same run, or '}give it a route of its own`;
  if (isTakenOver) {
    const cause = `${goes}, and this exposure would take its requests; ${cure} and pass`;
    blockUnlessDropped(source, { subject, name, cause }, context);
  } else if (isOwn || onHost.some((rule) => isOwnHost(entry.host, rule))) {
    context.notes.add(source.ingress.name, subject, leftToYou(`${goes}; before DNS moves, ${cure}`));
  }
}

/** Whether a host, as an Ingress states it, is at least as specific as the rule's. */
function isOwnHost(stated: string, { host, statedHost }: Rule): boolean {
  return coversHost(stated, host) && coversHost(statedHost, stated);
}
