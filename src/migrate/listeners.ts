// Picks the Gateway's listeners for an exposure.
import type { ParentRef } from '../api/argocd-exposure.ts';
import { GATEWAY } from '../api/resources.ts';
import { type Listener, listenersOf, parentName, servesHost } from '../exposure/listeners.ts';
import { listAt, textAt, valueAt } from '../object/path.ts';
import type { ResourceType, StringMap } from '../object/types.ts';
import { publicPortOf } from '../providers/registry.ts';
import { blocked, leftToYou, unknown, type Verdict } from './notes.ts';
import type { Context } from './context.ts';

/** What plain HTTP gets: a redirect, Argo CD itself, or nothing. */
export type PlainHttp = 'redirect' | 'serve' | 'none';

export interface Wanted {
  host: string;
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
  const all = listenersOf(gateway, context.view);
  if (!all) return attachUnseen(wanted, context);
  const absent = [...named, redirectListener].find((name) => name && !all.some((it) => it.name === name));
  if (absent) return unknown(`it has no listener ${absent}, only ${namesOf(all).join(', ')}`);

  const picked = pick(wanted, all, context);
  if ('outcome' in picked) return picked;
  for (const listener of picked.main) noteUnusualPort(listener, context);
  return {
    parentRefs: refsTo(namesOf(picked.main), context),
    redirectRefs: refsTo(namesOf(picked.redirect), context),
    servesPlainHttp: picked.main.some(({ protocol }) => protocol === 'HTTP'),
  };
}

function attachUnseen({ plainHttp }: Wanted, context: Context): Attachment | Verdict {
  const { gateway, listeners, redirectListener } = context.choices;
  if (context.view.knows(GATEWAY, gateway.namespace)) {
    return unknown('it does not exist; create it, correct --gateway, or give it with -f');
  }
  if (listeners.length === 0) {
    return unknown(
      'it cannot be seen; give it with -f, or name its listeners with --listener and --redirect-listener',
    );
  }
  const text = 'it was not seen, so check that the listeners serve the host and admit routes from here';
  context.notes.add(undefined, parentName(gateway, context.namespace), leftToYou(text));
  return {
    parentRefs: refsTo(listeners, context),
    redirectRefs: refsTo(plainHttp !== 'none' && redirectListener ? [redirectListener] : [], context),
    servesPlainHttp: false,
  };
}

function refsTo(names: string[], { choices: { gateway } }: Context): ParentRef[] {
  return [...new Set(names)].map((sectionName) => ({ ...gateway, sectionName }));
}

function pick(
  { host, kind, plainHttp, hasTls }: Wanted,
  all: Listener[],
  context: Context,
): { main: Listener[]; redirect: Listener[] } | Verdict {
  const { listeners: named, redirectListener } = context.choices;
  const usable = (protocol: string, routeKind: string, names: string[]): Listener[] => {
    const ofProtocol = all.filter((listener) => protocolOf(listener) === protocol);
    const admitting = winnersFor(host, ofProtocol).filter((listener) => admits(listener, routeKind, context));
    if (names.length > 0) return admitting.filter(({ name }) => names.includes(name));
    const usual = admitting.filter((listener) => isOnUsualPort(listener, context));
    return usual.length > 0 ? usual : admitting;
  };
  const isNamed = named.length > 0;
  const protocol = kind === 'TLSRoute' ? 'TLS passthrough' : 'HTTPS';
  const secure = usable(protocol, kind, named);
  const mayServePlain = kind !== 'TLSRoute' && (isNamed || (plainHttp === 'serve' && !redirectListener));
  const plain = mayServePlain ? usable('HTTP', kind, named) : [];
  const redirects = plainHttp !== 'none' && plain.length === 0;
  const redirect = redirects ? usable('HTTP', 'HTTPRoute', redirectListener ? [redirectListener] : []) : [];

  const isPlainEnough = plain.length > 0 && (isNamed || !hasTls);
  if (secure.length === 0 && !isPlainEnough) {
    return noListener(`${protocol} listener that serves ${host} and admits ${kind}s`, context);
  }
  return (
    ambiguity(host, isNamed ? [] : [secure, plain], redirect) ?? { main: [...secure, ...plain], redirect }
  );
}

function isOnUsualPort(listener: Listener, { choices, view }: Context): boolean {
  const port = publicPortOf(listener, choices.gateway, view);
  return port === 443 || port === 80;
}

function noteUnusualPort(listener: Listener, context: Context): void {
  if (isOnUsualPort(listener, context)) return;
  const text = `listener ${listener.name} is on port ${listener.port}; see that the port in users' URLs leads there`;
  context.notes.add(undefined, parentName(context.choices.gateway, context.namespace), leftToYou(text));
}

function noListener(wanted: string, { choices: { listeners }, namespace }: Context): Verdict {
  const among = listeners.length > 0 ? `, among ${listeners.join(', ')},` : '';
  const from = namespace ? ` from namespace ${namespace}` : '';
  return blocked(`it has${among} no ${wanted}${from}; add one, or see its hostname and allowedRoutes`);
}

/** Another port is often another network, so the choice is the user's. */
function ambiguity(host: string, mainChoices: Listener[][], redirect: Listener[]): Verdict | undefined {
  const main = mainChoices.find(({ length }) => length > 1);
  const [listeners, flag] = main ? [main, '--listener'] : [redirect, '--redirect-listener'];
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
