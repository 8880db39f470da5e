// Picks the Gateway's listeners for an exposure.
import type { ParentRef } from '../api/argocd-exposure.ts';
import { GATEWAY } from '../api/resources.ts';
import { type Listener, listenersOf, parentName, servesHost } from '../exposure/listeners.ts';
import { listAt, textAt, valueAt } from '../object/path.ts';
import type { ResourceType, StringMap } from '../object/types.ts';
import { blocked, leftToYou, unknown, type Verdict } from './account.ts';
import type { Context } from './context.ts';

/** What plain HTTP gets: a redirect, Argo CD itself, or nothing. */
export type PlainHttp = 'redirect' | 'serve' | 'none';

export interface Wanted {
  hosts: string[];
  kind: 'HTTPRoute' | 'GRPCRoute' | 'TLSRoute';
  plainHttp: PlainHttp;
  /** The Ingress serves HTTPS, so a plain listener alone will not do unless the user names it. */
  hasTls: boolean;
}

export interface Attachment {
  parentRefs: ParentRef[];
  redirectRefs: ParentRef[];
  servesPlainHttp: boolean;
}

const NAMESPACE: ResourceType = {
  group: '',
  versions: ['v1'],
  kind: 'Namespace',
  plural: 'namespaces',
  isClusterScoped: true,
};

export function attach(wanted: Wanted, context: Context): Attachment | Verdict {
  const { gateway, listeners: named, redirectListener } = context.choices;
  const refsTo = (names: string[]): ParentRef[] =>
    [...new Set(names)].map((sectionName) => ({ ...gateway, sectionName }));
  const mayRedirect = wanted.plainHttp !== 'none';

  const all = listenersOf(gateway, context.view);
  if (!all) {
    if (context.view.knows(GATEWAY, gateway.namespace)) {
      return blocked('it does not exist; create it, correct --gateway, or give it with -f');
    }
    if (named.length === 0) {
      return unknown(
        'it cannot be seen; give it with -f, or name its listeners with --listener and --redirect-listener',
      );
    }
    context.account.add(
      undefined,
      parentName(gateway, context.namespace),
      leftToYou('it was not seen, so check that the listeners serve the host and admit routes from here'),
    );
    const redirectRefs = refsTo(mayRedirect && redirectListener ? [redirectListener] : []);
    return { parentRefs: refsTo(named), redirectRefs, servesPlainHttp: false };
  }

  const absent = [...named, redirectListener].find((name) => name && !all.some((it) => it.name === name));
  if (absent) return blocked(`it has no listener ${absent}, only ${namesOf(all).join(', ')}`);

  const picks = wanted.hosts.map((host) => pickFor(host, wanted, all, context));
  const failure = picks.find((pick) => 'outcome' in pick);
  if (failure) return failure;
  const found = picks.filter((pick) => 'main' in pick);
  const main = found.flatMap((pick) => pick.main);
  return {
    parentRefs: refsTo(namesOf(main)),
    redirectRefs: refsTo(namesOf(found.flatMap((pick) => pick.redirect).filter((it) => !main.includes(it)))),
    servesPlainHttp: main.some(({ protocol }) => protocol === 'HTTP'),
  };
}

function pickFor(
  host: string,
  { kind, plainHttp, hasTls }: Wanted,
  all: Listener[],
  context: Context,
): { main: Listener[]; redirect: Listener[] } | Verdict {
  const { listeners: named, redirectListener } = context.choices;
  const usable = (protocol: string, routeKind: string, names: string[]): Listener[] => {
    const serving = winnersFor(
      host,
      all.filter((listener) => protocolOf(listener) === protocol),
    );
    const admitting = serving.filter((listener) => admits(listener, routeKind, context));
    if (names.length > 0) return admitting.filter(({ name }) => names.includes(name));
    const usual = admitting.filter(({ port }) => port === 443 || port === 80);
    return usual.length > 0 ? usual : admitting;
  };
  const protocol = kind === 'TLSRoute' ? 'TLS passthrough' : 'HTTPS';
  const secure = usable(protocol, kind, named);
  const servesPlain =
    kind !== 'TLSRoute' && (named.length > 0 || (plainHttp === 'serve' && !redirectListener));
  const plain = servesPlain ? usable('HTTP', kind, named) : [];
  const redirect =
    plainHttp === 'none' || plain.length > 0
      ? []
      : usable(
          'HTTP',
          'HTTPRoute',
          [redirectListener].filter((name) => name !== undefined),
        );

  if (secure.length === 0 && (plain.length === 0 || (hasTls && named.length === 0))) {
    return noListener(`${protocol} listener that serves ${host} and admits ${kind}s`, context);
  }
  const choice =
    (named.length === 0 && [secure, plain].map((each) => askWhich(each, host, '--listener')).find(Boolean)) ||
    askWhich(redirect, host, '--redirect-listener');
  return choice ?? { main: [...secure, ...plain], redirect };
}

function noListener(wanted: string, { choices: { listeners }, namespace }: Context): Verdict {
  const among = listeners.length > 0 ? `, among ${listeners.join(', ')},` : '';
  const from = namespace ? ` from namespace ${namespace}` : '';
  return blocked(`it has${among} no ${wanted}${from}; add one, or see its hostname and allowedRoutes`);
}

/** Another port is often another network, so the choice is the user's. */
function askWhich(listeners: Listener[], host: string, flag: string): Verdict | undefined {
  if (listeners.length < 2) return undefined;
  return unknown(`${namesOf(listeners).join(' and ')} all fit ${host}; choose with ${flag}`);
}

function protocolOf(listener: Listener): string {
  return textAt(listener, ['tls', 'mode']) === 'Passthrough' ? 'TLS passthrough' : listener.protocol;
}

/** On each port, the listener with the most specific host name gets the requests, whatever the others admit. */
function winnersFor(host: string, listeners: Listener[]): Listener[] {
  const rank = ({ hostname = '' }: Listener): number => (hostname === host ? Infinity : hostname.length);
  const serving = listeners.filter((listener) => servesHost(listener, host));
  return serving.filter(
    (one) => !serving.some((other) => other.port === one.port && rank(other) > rank(one)),
  );
}

/** What cannot be seen is taken to admit the route. The gateway has the last word, in the exposure's status. */
function admits(listener: Listener, kind: string, { view, namespace, choices }: Context): boolean {
  const kinds = listAt(listener, ['allowedRoutes', 'kinds']);
  if (kinds.length > 0 && !kinds.some((each) => textAt(each, ['kind']) === kind)) return false;
  const rule = valueAt(listener, ['allowedRoutes', 'namespaces']);
  const from = textAt(rule, ['from']) ?? 'Same';
  if (from === 'All' || namespace === undefined) return true;
  if (from === 'Same') return (choices.gateway.namespace ?? namespace) === namespace;
  const seen = view.find(NAMESPACE, namespace);
  const labels = { ...seen?.metadata.labels, 'kubernetes.io/metadata.name': namespace };
  return !seen || selects(valueAt(rule, ['selector']), labels);
}

function selects(selector: unknown, labels: StringMap): boolean {
  const holds = (expression: unknown): boolean => {
    const value = textAt(labels, [textAt(expression, ['key']) ?? '']);
    const operator = textAt(expression, ['operator']) ?? '';
    const isFound = operator.endsWith('In')
      ? listAt(expression, ['values']).includes(value)
      : value !== undefined;
    return isFound === ['In', 'Exists'].includes(operator);
  };
  return (
    Object.entries(valueAt(selector, ['matchLabels']) ?? {}).every(([key, value]) => labels[key] === value) &&
    listAt(selector, ['matchExpressions']).every(holds)
  );
}

function namesOf(listeners: Listener[]): string[] {
  return listeners.map(({ name }) => name);
}
