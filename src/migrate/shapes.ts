// Groups an Ingress's routes by what one exposure can hold: one endpoint, and the same paths on every host.
import type { EndpointName } from '../api/argocd-exposure.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { carried } from './account.ts';
import type { Context } from './context.ts';
import { covers, type Match, replacementOf } from './paths.ts';
import type { Route } from './routes.ts';
import { isDropped, settingsOf, type Source } from './source.ts';

export interface Shape extends Pick<Route, 'target' | 'port'> {
  endpoint: EndpointName;
  hosts: string[];
  paths: [string, ...string[]];
  grpc: boolean;
  /** What the matched path is replaced by, if by anything else. */
  rewrite?: string;
}

/** Each of these is one URL with nothing below it, so it loses nothing beside a webhook, which is matched exactly. */
const SINGLE_URLS = ['/api/webhook', '/api/dex/callback', '/api/badge', '/auth/callback'];

export function shapesOf(source: Source, routes: Route[], context: Context): Shape[] {
  const perHost = grouped(routes, (route) => [
    route.host,
    route.target.service,
    route.port,
    route.isGrpc,
    settingsOf(source, 'rewrite').length > 0 && route.match,
  ]).flatMap((group) => shapesOnHost(source, group, context));
  return grouped(perHost, ({ endpoint, paths, target, port, grpc, rewrite }) => {
    return [endpoint, paths.toSorted(), target.service, port, grpc, rewrite];
  }).map((group) => ({ ...group[0], hosts: [...new Set(group.flatMap(({ hosts }) => hosts))] }));
}

function shapesOnHost(source: Source, routes: [Route, ...Route[]], context: Context): Shape[] {
  const [{ host, target, port, isGrpc, hasGrpcTwin, match: first }] = routes;
  const rewrite = rewriteOf(source, first, context);
  const shape = (endpoint: EndpointName, matches: Match[]): Shape[] => {
    const [path, ...others] = new Set(matches.map((match) => match.path));
    if (path === undefined) return [];
    const grpc = hasGrpcTwin && endpoint === 'server';
    return [{ endpoint, hosts: [host], paths: [path, ...others], target, port, grpc, rewrite }];
  };
  const all = routes.map(({ match }) => match);
  const matches = all.filter((one) => !all.some((other) => covers(other, one) && !covers(one, other)));
  if (target.component !== 'server') {
    // The controller answers at one URL, so a wider prefix comes to that.
    const webhook = { path: ENDPOINTS.applicationSetWebhook.path, isExact: true };
    const urls = matches.map((match) => (rewrite === undefined && covers(match, webhook) ? webhook : match));
    return shape('applicationSetWebhook', urls);
  }

  const webhook = isGrpc ? undefined : matches.find(({ path }) => path.endsWith(ENDPOINTS.webhook.path));
  const goesWithWebhook = ({ path, isExact }: Match): boolean =>
    webhook !== undefined && (isExact || SINGLE_URLS.some((url) => path.endsWith(url)));
  const prefixes = matches.filter((match) => !goesWithWebhook(match));
  for (const { path } of prefixes.filter(({ isExact }) => isExact)) {
    const cause =
      'it is matched exactly, which an exposure does only beside a webhook; to open all below it too, pass';
    isDropped(source, { subject: host + (path || '/'), name: 'pathType', cause }, context);
  }
  if (webhook && !webhook.isExact) {
    const text = 'as an exact match, since below it the server answers its whole API';
    context.account.add(source.ingress.name, host + webhook.path, carried(text));
  }
  return [
    ...(isGrpc ? prefixes.flatMap((match) => shape('grpc', [match])) : shape('server', prefixes)),
    ...shape('webhook', webhook ? [webhook, ...matches.filter(goesWithWebhook)] : []),
  ];
}

function rewriteOf(source: Source, match: Match, context: Context): string | undefined {
  const [setting] = settingsOf(source, 'rewrite');
  if (!setting) return undefined;
  const { key, value } = setting;
  const replacement = replacementOf(value, match);
  if (replacement === undefined) {
    const cause =
      'it does more than replace a prefix, which is all that a route can do; to go without it, pass';
    isDropped(source, { subject: key, name: 'rewrite-target', cause }, context);
  } else {
    const text = replacement === match.path ? 'it leaves the path as it is' : 'as a URLRewrite filter';
    context.account.add(source.ingress.name, key, carried(text));
  }
  return replacement === match.path ? undefined : replacement;
}

function grouped<Item>(items: Item[], keyOf: (item: Item) => unknown[]): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}
