// The hosts and paths at which an Ingress leads to Argo CD.
import { SERVICE } from '../api/resources.ts';
import { groupBy } from '../object/group.ts';
import { serviceAccessControlIn } from '../providers/access-control.ts';
import type { BackendRole } from '../providers/provider.ts';
import { CONTROLLERS } from '../providers/registry.ts';
import { restriction } from './annotations.ts';
import type { Context } from './context.ts';
import { controllerOf, coversHost, type Entry, type OldIngress } from './ingress.ts';
import { leftToYou, unknown } from './notes.ts';
import { type Match, matchOf } from './paths.ts';
import { blockUnlessDropped, settingOf, type Source, takeAnnotation } from './source.ts';
import { atPort, servicePortOf, type Target, targetOf } from './targets.ts';

/** One host and path of an Ingress that leads to Argo CD. */
export interface Rule {
  host: string;
  /** As the Ingress has it: the same, a wildcard, or empty. */
  statedHost: string;
  match: Match;
  target: Target;
  /** `both` is HTTP, with native gRPC beside it through a second Service. */
  protocol: 'http' | 'grpc' | 'both';
}

/** Where an Ingress sends each of its paths. */
export interface Routing {
  source: Source;
  rules: Rule[];
  /** The entries for other backends than Argo CD. */
  foreign: Entry[];
  /** The entries for Argo CD whose path no route can match. */
  patterns: Entry[];
}

type EntryWithProtocol = Pick<Rule, 'protocol'> & { entry: Entry };

const GUARDS_SERVICE = restriction('it may put auth or a firewall in front of the Service');

export function leadsToArgoCd(ingress: OldIngress, context: Context): boolean {
  return ingress.entries.some((entry) => targetOf(entry, ingress, context));
}

export function routingOf(source: Source, context: Context): Routing {
  const { ingress } = source;
  const routing: Routing = { source, rules: [], foreign: [], patterns: [] };
  for (const { entry, protocol } of protocolsOf(source, context)) {
    const target = targetOf(entry, ingress, context);
    const match = matchOf(entry, source.controllers);
    if (!target) {
      routing.foreign.push(entry);
    } else if (!match) {
      routing.patterns.push(entry);
      const cause = 'a route cannot repeat this pattern; list plain paths in its place, or leave it out with';
      blockUnlessDropped(source, { subject: entry.host + entry.path, cause }, context);
    } else {
      checkService(source, entry, context);
      const isGrpc =
        target.component === 'server' && (protocol === 'grpc' || speaksGrpc(entry, source, context));
      const rule: Omit<Rule, 'host'> = {
        statedHost: entry.host,
        match,
        target: atPort(target, entry, context),
        protocol: isGrpc ? 'grpc' : protocol,
      };
      routing.rules.push(...hostsFor(entry, source, context).map((host) => ({ ...rule, host })));
    }
  }
  return routing;
}

/** Leaves out the entries that only add to another: a redirect to HTTPS, and a second Service for native gRPC. */
function protocolsOf(source: Source, context: Context): EntryWithProtocol[] {
  const { ingress } = source;
  const entries = ingress.entries.filter((it) => roleOf(it, source, context) !== 'httpsRedirect');
  // A second Service is still only for gRPC when its condition is dropped.
  const asWritten = { ...source, annotations: ingress.annotations };
  const takesGrpc = (entry: Entry): boolean =>
    roleOf(entry, asWritten, context) === 'grpcRequests' && mayBeArgoCd(entry, ingress, context);
  return [...groupBy(entries, ({ host, path }) => host + path).values()].flatMap<EntryWithProtocol>(
    (onPath) => {
      const forGrpc = onPath.filter(takesGrpc);
      const forHttp = onPath.filter((entry) => !forGrpc.includes(entry));
      if (forHttp.length === 0) return forGrpc.map((entry) => ({ entry, protocol: 'grpc' }));
      for (const entry of forGrpc) checkService(source, entry, context);
      const protocol = forGrpc.length > 0 && settingOf(source, 'grpcCondition') ? 'both' : 'http';
      return forHttp.map((entry) => ({ entry, protocol }));
    },
  );
}

function mayBeArgoCd(entry: Entry, ingress: OldIngress, context: Context): boolean {
  return (
    !context.view.find(SERVICE, entry.service?.name ?? '') || targetOf(entry, ingress, context) !== undefined
  );
}

/** A route's wildcard covers any depth of subdomain and an Ingress's only one, so the user names the hosts. */
function hostsFor({ host }: Entry, { ingress }: Source, { choices, notes }: Context): string[] {
  if (host !== '' && !host.startsWith('*')) return [host];
  const hosts = choices.hosts.filter((name) => coversHost(host, name));
  if (hosts.length === 0) {
    notes.add(ingress.name, host || 'a rule with no host', unknown("name Argo CD's host there with --host"));
  }
  return hosts;
}

function roleOf(entry: Entry, { ingress, annotations }: Source, { view }: Context): BackendRole | undefined {
  if (!entry.service) return undefined;
  const service = view.find(SERVICE, entry.service.name);
  const backend = { annotations, service: entry.service.name, port: servicePortOf(entry, view) };
  const own = controllerOf(ingress, view);
  return CONTROLLERS.map((controller) => {
    // One Service can be set up for several controllers, so only the settings for the Ingress's own count.
    const serviceAnnotations = (own ?? controller) === controller ? service?.metadata.annotations : undefined;
    return controller.roleOf?.({ ...backend, serviceAnnotations: serviceAnnotations ?? {} });
  }).find(Boolean);
}

function speaksGrpc(entry: Entry, source: Source, context: Context): boolean {
  const { ingress } = source;
  if (roleOf(entry, source, context) === 'grpc') return true;
  // The Helm chart's gRPC Ingress says so by its name alone.
  if (settingOf(source, 'backendProtocol') || !ingress.name.endsWith('-grpc')) return false;
  if (!settingOf(source, 'passthrough')) {
    const text = `by its name it is for native gRPC; point "argocd --grpc-web" at the UI's host`;
    context.notes.add(ingress.name, 'metadata.name', leftToYou(text));
  }
  return true;
}

function checkService(source: Source, { service }: Entry, context: Context): void {
  const name = service?.name ?? '';
  const annotations = context.view.find(SERVICE, name)?.metadata.annotations ?? {};
  for (const key of serviceAccessControlIn(annotations)) {
    const annotation = { key, value: annotations[key] ?? '', origin: `on Service ${name}` };
    takeAnnotation(source, annotation, GUARDS_SERVICE, context);
  }
}
