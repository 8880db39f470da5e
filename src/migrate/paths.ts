// What an Ingress's path matches, in terms that a route can repeat without matching more.
import { isPrefixOf } from '../exposure/urls.ts';
import type { Controller } from '../providers/provider.ts';
import type { Entry } from './ingress.ts';

export interface Match {
  /** With no trailing slash, so the root is empty. */
  path: string;
  isExact: boolean;
  /** The regular expression's group that holds the rest of the path. */
  restGroup?: number;
}

/** The endings that mean "and everything below". */
const EVERYTHING_BELOW: [ending: string, restGroup?: number][] = [
  ['(/|$)(.*)', 2],
  ['/?(.*)', 1],
  ['/(.*)', 1],
  ['(.*)', 1],
  ['/.*'],
  ['/*'],
];

/** Any other pattern has no match, since its literal start may be far wider: for `/(api|auth)/.*` it is the root. */
export function matchOf({ path, pathType }: Entry, controllers: Controller[]): Match | undefined {
  const [ending = '', restGroup] =
    (pathType === 'Exact' ? undefined : EVERYTHING_BELOW.find(([end]) => path.endsWith(end))) ?? [];
  const literal = path.slice(0, path.length - ending.length);
  if (!/^(\/[-\w.~]+)*\/?$/.test(literal)) return undefined;
  if (ending === '/*' && pathType === 'Prefix') return undefined;
  const isExact =
    pathType === 'Exact' ||
    (pathType === 'ImplementationSpecific' &&
      !ending &&
      controllers.some(({ exactPaths }) => (exactPaths === 'exceptRoot' ? path !== '/' : exactPaths)));
  return { path: literal.replace(/\/$/, ''), isExact, restGroup };
}

/** Whether every request that `narrow` matches is matched by `wide`. */
export function covers(wide: Match, narrow: Match): boolean {
  return wide.isExact ? narrow.isExact && narrow.path === wide.path : isPrefixOf(wide.path, narrow.path);
}

/**
 * What a rewrite's target puts in place of the matched prefix, or nothing if it does more than that. A target with
 * no capture group sends every request to one URL, so replacing the prefix instead would open all the others.
 */
export function replacementOf(target: string, { path, restGroup }: Match): string | undefined {
  if (restGroup === undefined) return target.replace(/\/$/, '') === path ? path : undefined;
  const [, prefix, group] = /^((?:\/[-\w.~]+)*)\/\$(\d)$/.exec(target) ?? [];
  return Number(group) === restGroup ? prefix : undefined;
}
