// Groups an Ingress's rules by what one exposure can hold on one host: one endpoint of one Service.
import type { EndpointName } from '../api/argocd-exposure.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { groupBy } from '../object/group.ts';
import type { Context } from './context.ts';
import { carried, notNeeded } from './notes.ts';
import { covers, type Match, replacementOf } from './paths.ts';
import type { Rule } from './rules.ts';
import { blockUnlessDropped, settingOf, type Source } from './source.ts';

export interface PathGroup extends Pick<Rule, 'host' | 'target'> {
  endpoint: EndpointName;
  paths: [string, ...string[]];
  /** Native gRPC is served beside the UI. */
  grpc: boolean;
  /** What the matched path is replaced by, if by anything else. */
  rewrite?: string;
}

/** Each of these is one URL with nothing below it, so it loses nothing beside a webhook, which is matched exactly. */
const SINGLE_URLS = ['/api/webhook', '/api/dex/callback', '/api/badge', '/auth/callback'];

export function groupsOf(source: Source, rules: Rule[], context: Context): PathGroup[] {
  const groups = groupBy(rules, ({ host, target, protocol, match }) =>
    // A rewrite is for one path, so then no two can share an exposure.
    JSON.stringify([host, target.reference, protocol === 'grpc', settingOf(source, 'rewrite') && match]),
  );
  return [...groups.values()].flatMap((group) => splitByEndpoint(source, group, context));
}

function splitByEndpoint(source: Source, rules: Rule[], context: Context): PathGroup[] {
  if (!rules[0]) return [];
  const { host, target, protocol, match: first } = rules[0];
  const rewrite = rewriteOf(source, first, context);
  const group = (endpoint: EndpointName, matches: Match[]): PathGroup[] => {
    const [path, ...others] = new Set(matches.map((match) => match.path));
    if (path === undefined) return [];
    const grpc = endpoint === 'server' && hasGrpcBeside(source, rules, context);
    return [{ endpoint, host, paths: [path, ...others], target, grpc, rewrite }];
  };
  const all = rules.map(({ match }) => match);
  const matches = all.filter((one) => !all.some((other) => covers(other, one) && !covers(one, other)));
  if (target.component !== 'server') {
    // The controller answers at one URL, so a wider prefix comes to that.
    const webhook = { path: ENDPOINTS.applicationSetWebhook.path, isExact: true };
    const urls = matches.map((match) => (rewrite === undefined && covers(match, webhook) ? webhook : match));
    return group('applicationSetWebhook', urls);
  }

  const isGrpc = protocol === 'grpc';
  const webhook = isGrpc ? undefined : matches.find(({ path }) => path.endsWith(ENDPOINTS.webhook.path));
  const goesWithWebhook = ({ path, isExact }: Match): boolean =>
    webhook !== undefined && (isExact || SINGLE_URLS.some((url) => path.endsWith(url)));
  const prefixes = matches.filter((match) => !goesWithWebhook(match));
  for (const { path } of prefixes.filter(({ isExact }) => isExact)) {
    const cause =
      'it is matched exactly, which an exposure does only beside a webhook; to open all below it too, pass';
    blockUnlessDropped(source, { subject: host + (path || '/'), name: 'pathType', cause }, context);
  }
  if (webhook && !webhook.isExact) {
    const text = 'as an exact match, since below it the server answers its whole API';
    context.notes.add(source.ingress.name, host + webhook.path, carried(text));
  }
  return [
    ...(isGrpc ? prefixes.flatMap((match) => group('grpc', [match])) : group('server', prefixes)),
    ...group('webhook', webhook ? [webhook, ...matches.filter(goesWithWebhook)] : []),
  ];
}

/** Native gRPC has no path prefix, so a second Service for it is of use only at the root. */
function hasGrpcBeside(source: Source, rules: Rule[], { notes }: Context): boolean {
  const paths = rules.filter(({ protocol }) => protocol === 'both').map(({ match }) => match.path);
  const condition = settingOf(source, 'grpcCondition');
  if (condition && paths.length > 0 && !paths.includes('')) {
    notes.add(source.ingress.name, condition.key, notNeeded('native gRPC never arrives under a path'));
  }
  return paths.includes('');
}

function rewriteOf(source: Source, match: Match, context: Context): string | undefined {
  const setting = settingOf(source, 'rewrite');
  if (!setting) return undefined;
  const { key, value } = setting;
  const replacement = replacementOf(value, match);
  if (replacement === undefined) {
    const cause =
      'it does more than replace a prefix, which is all that a route can do; to go without it, pass';
    blockUnlessDropped(source, { subject: key, name: 'rewrite-target', cause }, context);
  } else {
    const text = replacement === match.path ? 'it leaves the path as it is' : 'as a URLRewrite filter';
    context.notes.add(source.ingress.name, key, carried(text));
  }
  return replacement === match.path ? undefined : replacement;
}
