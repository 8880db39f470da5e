// What an Ingress's path matches, in terms that a route can repeat without matching more.
import type { ProviderName } from '../api/argocd-exposure.ts';
import { isPrefixOf } from '../exposure/urls.ts';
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

/** These match an ImplementationSpecific path exactly, unless it ends in a wildcard. */
const EXACT_BY_DEFAULT: ProviderName[] = ['aws', 'gke'];

/** Nothing, for any other pattern: the literal start of `/(api|auth)/.*` is the whole server. */
export function matchOf({ path, pathType }: Entry, provider: ProviderName): Match | undefined {
  const [ending = '', restGroup] =
    (pathType === 'Exact' ? undefined : EVERYTHING_BELOW.find(([end]) => path.endsWith(end))) ?? [];
  const literal = path.slice(0, path.length - ending.length);
  if (!/^(\/[-\w.~]+)*\/?$/.test(literal)) return undefined;
  if (ending === '/*' && pathType === 'Prefix') return undefined;
  const isExact =
    pathType === 'Exact' ||
    (pathType === 'ImplementationSpecific' && !ending && EXACT_BY_DEFAULT.includes(provider));
  return { path: literal.replace(/\/$/, ''), isExact, restGroup };
}

/** Whether every request that `narrow` matches is matched by `wide`. */
export function covers(wide: Match, narrow: Match): boolean {
  return wide.isExact ? narrow.isExact && narrow.path === wide.path : isPrefixOf(wide.path, narrow.path);
}

/**
 * What nginx's `rewrite-target` puts in place of the matched prefix. Without the rest of the path, it sends every
 * request to one URL, and replacing the prefix would open the others.
 */
export function replacementOf(target: string, { path, restGroup }: Match): string | undefined {
  if (restGroup === undefined) return target.replace(/\/$/, '') === path ? path : undefined;
  const [, prefix, group] = /^((?:\/[-\w.~]+)*)\/\$(\d)$/.exec(target) ?? [];
  return Number(group) === restGroup ? prefix : undefined;
}
