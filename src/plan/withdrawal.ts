// Never widen: a host or path that is no longer asked for goes at once.
// Never cut: one that is still asked for stays until its replacement is accepted.
import type { Desired } from '../evaluate/desired.ts';
import { isPrefixOf, literalPrefix } from '../exposure/urls.ts';
import { isAccepted, kindOf, servedBy } from '../kinds/all.ts';
import type { ServedPath } from '../kinds/child-kind.ts';
import { EXPOSURE, GATEWAY } from '../api/resources.ts';
import { listAt, textAt } from '../object/path.ts';
import { isOfType, type KubeObject } from '../object/types.ts';
import { isManaged, neutralManager } from './managers.ts';
import { idOf, type Step, whyUntouchable } from './steps.ts';

/** One intent's children, after the wanted ones have been written. */
export interface Children {
  wanted: Desired[];
  /** Wanted, and as asked. */
  converged: KubeObject[];
  /** Wanted, and not as asked: paused, or a write is still to come. */
  lagging: KubeObject[];
  /** Wanted, and not as asked, and no write will go through until something is changed. */
  stuck: KubeObject[];
  unwanted: KubeObject[];
  /** Something is known to stop requests through the wanted children. */
  isObstructed: boolean;
}

export interface Withdrawal {
  steps: Step[];
  /** The unwanted children that go on serving in place of their replacements. */
  standIns: KubeObject[];
}

export function planWithdrawal(children: Children): Withdrawal {
  const { wanted, lagging, stuck, unwanted } = children;
  const stillAsked = (live: KubeObject): ServedPath[] =>
    pathsOf(live).filter((path) => wanted.some(({ object }) => takesOver(object, live, path)));

  const standIns = unwanted.filter((live) =>
    stillAsked(live).some((path) => path.service !== undefined && !isReplaced(live, path, children)),
  );
  const staying = [...standIns, ...lagging, ...stuck, ...unwanted.filter(whyUntouchable)].filter(
    (live) => servedBy(live).length > 0,
  );
  const isNeeded = (live: KubeObject): boolean => {
    if (servedBy(live).length > 0) return standIns.includes(live);
    // A Service or a policy stays while an old route may use it.
    if (!kindOf(live).traffic) return staying.length > 0;
    // A redirect stays with the route that it belongs to, and until another redirect has taken over its hosts.
    return stillAsked(live).some(({ host }) => standIns.length > 0 || awaitsRedirect(live, host, children));
  };

  const steps = [
    ...unwanted.flatMap((live): Step[] =>
      isNeeded(live) ? narrow(live, stillAsked(live)) : [deletion(live)],
    ),
    // In a child that is not managed yet, what the parent does not ask for may be a person's.
    ...stuck.filter(isManaged).flatMap((live) => narrow(live, stillAsked(live))),
  ];
  return { steps: steps.map(unlessUntouchable), standIns };
}

/** For an exposure that is refused: withdraws the hosts and extra paths that it has stopped listing, unless none would be left. */
export function planRefusedWithdrawal(parent: KubeObject, children: KubeObject[]): Step[] {
  if (!isOfType(parent, EXPOSURE)) return [];
  const hosts = listAt(parent, ['spec', 'hosts']);
  const paths = [textAt(parent, ['spec', 'path']), ...listAt(parent, ['spec', 'extraPaths'])]
    .filter((path) => typeof path === 'string')
    .map(literalPrefix);
  // An extra path may be the default path of a new endpoint.
  const endpoint = textAt(parent, ['spec', 'endpoint']) ?? 'server';
  const isSameEndpoint = (textAt(parent, ['status', 'endpoint']) ?? endpoint) === endpoint;
  const stillListed = (live: KubeObject): ServedPath[] => {
    const served = pathsOf(live);
    const main = kindOf(live).traffic?.isForExtraPath?.(live) ? undefined : served[0]?.path;
    return served
      .filter(({ host }) => hosts.length === 0 || hosts.includes(host))
      .filter(({ path }) => path === main || paths.includes(path) || !isSameEndpoint);
  };
  const carriers = children.filter((live) => pathsOf(live).length > 0 && !live.metadata.deletionTimestamp);
  if (!carriers.some((live) => stillListed(live).length > 0)) return [];
  return carriers
    .filter(isManaged)
    .flatMap((live) => (stillListed(live).length > 0 ? narrow(live, stillListed(live)) : deletion(live)))
    .map(unlessUntouchable);
}

function deletion(live: KubeObject): Step {
  return { action: 'delete', child: idOf(live), live, why: 'which is no longer wanted' };
}

function pathsOf(child: KubeObject): ServedPath[] {
  return kindOf(child).traffic?.paths(child) ?? [];
}

/** Whether `successor` serves a path that `old` has. */
function takesOver(successor: KubeObject, old: KubeObject, { host, path, protocol }: ServedPath): boolean {
  const areRoutes = [successor, old].every((child) => kindOf(child).type.group === GATEWAY.group);
  return servedBy(successor).some((next) => {
    // An HTTPRoute and a GRPCRoute serve different things, and a gateway may refuse one while the other has the host.
    const isOtherProtocol = areRoutes && [next.protocol, protocol].sort().join() === 'grpc,http';
    return (
      next.host === host &&
      !isOtherProtocol &&
      (next.path === path || (!next.isExact && isPrefixOf(next.path, path)))
    );
  });
}

function isReplaced(old: KubeObject, path: ServedPath, { converged, isObstructed }: Children): boolean {
  const isSupported = converged.every((child) => kindOf(child).traffic ?? isAccepted(child));
  return converged
    .filter((child) => takesOver(child, old, path))
    .some((child) => {
      // If the old object was never accepted, its controller may write no status, so the new one is not waited for.
      if (kindOf(child) === kindOf(old) && !isAccepted(old)) return true;
      return !isObstructed && isSupported && isAccepted(child);
    });
}

function awaitsRedirect(old: KubeObject, host: string, { wanted, converged }: Children): boolean {
  const redirects = (child: KubeObject): boolean =>
    pathsOf(child).some((path) => path.host === host && path.service === undefined);
  return (
    wanted.some(({ object }) => redirects(object)) &&
    !converged.some((child) => redirects(child) && (isAccepted(child) || !isAccepted(old)))
  );
}

/** Patches a child down to the paths in `kept`. If none is kept, the child is left as it is. */
function narrow(live: KubeObject, kept: ServedPath[]): Step[] {
  const isKept = ({ host, path }: ServedPath): boolean =>
    kept.some((it) => it.host === host && it.path === path);
  const withdrawn = pathsOf(live).filter((path) => !isKept(path));
  const spec = withdrawn.length > 0 && kept.length > 0 && kindOf(live).traffic?.narrow?.(live, kept);
  if (!spec) return [];
  return [
    {
      action: 'narrow',
      child: idOf(live),
      live,
      withdrawn,
      manager: neutralManager(live),
      patch: { metadata: { resourceVersion: live.metadata.resourceVersion }, spec },
    },
  ];
}

function unlessUntouchable(step: Step): Step {
  const live = 'live' in step ? step.live : undefined;
  const problem = live && whyUntouchable(live);
  return problem ? { action: 'refuse', child: step.child, problem, live } : step;
}
