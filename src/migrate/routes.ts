// The paths at which an Ingress leads to Argo CD, and what else on those hosts bears on them.
import { INGRESS, SERVICE } from '../api/resources.ts';
import { hasCertificate } from '../exposure/urls.ts';
import { portsOf } from '../instance/backend.ts';
import { leftToYou, unknown } from './account.ts';
import { HOST_WIDE, readAnnotation, RESTRICTS_ON_SERVICE } from './annotations.ts';
import type { Context } from './context.ts';
import { classOf, providerNameOf, type Entry, type OldIngress } from './ingress.ts';
import { covers, type Match, matchOf } from './paths.ts';
import { isDropped, settingsOf, settle, type Source } from './source.ts';
import { type Target, targetOf, unusualPort } from './targets.ts';

/** One host and path of an Ingress that leads to Argo CD. */
export interface Route {
  host: string;
  match: Match;
  target: Target;
  /** Set where the exposure must name the Service's port. */
  port?: number;
  /** The proxy speaks nothing but gRPC to it. */
  isGrpc: boolean;
  /** Native gRPC on this host and path goes to the server by a second Service. */
  hasGrpcTwin: boolean;
}

const ALB_CONDITIONS = 'alb.ingress.kubernetes.io/conditions.';
const ACME_CHALLENGE = '/.well-known/acme-challenge/';

export function leadsToArgoCd(ingress: OldIngress, context: Context): boolean {
  return ingress.entries.some(({ service }) => service && targetOf(service.name, ingress, context));
}

export function routesOf(source: Source, context: Context): Route[] {
  const { ingress, provider } = source;
  const twins = ingress.entries.filter((entry) => isGrpcTwin(entry, source));
  const twinHosts = new Set(settingsOf(source, 'grpcTwin').length > 0 ? twins.map(({ host }) => host) : []);
  const targets = new Map<string, Target | undefined>();
  for (const name of new Set(ingress.entries.flatMap(({ service }) => service?.name ?? []))) {
    targets.set(name, targetOf(name, ingress, context));
  }
  const foreign: Entry[] = [];
  const routes = ingress.entries.flatMap((entry) => {
    if (twins.includes(entry)) return [];
    const target = entry.service && targets.get(entry.service.name);
    if (!entry.service || !target) {
      foreign.push(entry);
      return [];
    }
    const match = matchOf(entry, provider);
    if (!match) {
      const cause = 'a route cannot repeat this pattern; list plain paths in its place, or leave it out with';
      isDropped(source, { subject: entry.host + entry.path, cause }, context);
      return [];
    }
    const port = unusualPort(target, entry.service.port, context);
    const isGrpc = target.component === 'server' && speaksGrpc(entry, source, context);
    const hasGrpcTwin = twinHosts.has(entry.host);
    return hostsFor(entry, source, context).map((host) => ({
      host,
      match,
      target,
      port,
      isGrpc,
      hasGrpcTwin,
    }));
  });
  for (const entry of foreign) weighOtherPath(source, routes, { entry, ingress }, context);
  for (const target of targets.values()) if (target) weighService(source, target.service, context);
  return routes;
}

/** A route's wildcard covers any depth of subdomain and an Ingress's only one, so neither is repeated. */
function hostsFor({ host }: Entry, { ingress }: Source, { choices, account }: Context): string[] {
  if (host !== '' && !host.startsWith('*')) return [host];
  const hosts = choices.hosts.filter((name) => host === '' || name.replace(/^[^.]+/, '*') === host);
  if (hosts.length === 0) {
    account.add(
      ingress.name,
      host || 'a rule with no host',
      unknown("name Argo CD's host there with --host"),
    );
  }
  return hosts;
}

/** On an ALB, a second Service with a condition on the content type takes native gRPC. */
function isGrpcTwin({ service }: Entry, { ingress, provider }: Source): boolean {
  const key = ALB_CONDITIONS + (service?.name ?? '');
  return (
    key in ingress.annotations && readAnnotation(key, ingress.annotations, provider).outcome === 'setting'
  );
}

function speaksGrpc({ service: backend }: Entry, source: Source, { view }: Context): boolean {
  const protocols = settingsOf(source, 'protocol');
  const isGrpc = ({ key, value }: { key: string; value: string }): boolean =>
    key.endsWith('/grpc-services') ? listOf(value).includes(backend?.name) : /^grpcs?$/i.test(value.trim());
  if (protocols.some(isGrpc)) return true;

  const service = view.find(SERVICE, backend?.name ?? '');
  const port = portsOf(service).find(
    ({ name, port }) => port === backend?.port.number || name === backend?.port.name,
  );
  const annotations = service?.metadata.annotations ?? {};
  const contourPorts = listOf(annotations['projectcontour.io/upstream-protocol.h2c']);
  return (
    annotations['traefik.ingress.kubernetes.io/service.serversscheme'] === 'h2c' ||
    (port !== undefined && [port.name, String(port.port)].some((each) => contourPorts.includes(each))) ||
    // The Helm chart's gRPC Ingress says so by its name alone.
    (protocols.length === 0 && source.ingress.name.endsWith('-grpc'))
  );
}

function listOf(text: string | undefined): (string | undefined)[] {
  return text?.split(',').map((item) => item.trim()) ?? [];
}

function weighService(source: Source, name: string, context: Context): void {
  for (const [key, value] of Object.entries(context.view.find(SERVICE, name)?.metadata.annotations ?? {})) {
    if (!RESTRICTS_ON_SERVICE.test(key)) continue;
    const reading = {
      outcome: 'restricts',
      why: 'may put auth or a firewall in front of the Service',
    } as const;
    settle(source, { key, value, on: `Service ${name}` }, reading, context);
  }
}

/** Other Ingresses of the class share the host, and may restrict part or all of it. */
export function weighNeighbours(
  source: Source,
  routes: Route[],
  others: { ingress: OldIngress; isMigrated: boolean }[],
  context: Context,
): void {
  const hosts = new Set(routes.map(({ host }) => host));
  for (const { ingress, isMigrated } of others) {
    const entries = ingress.entries.filter(({ host }) => hosts.has(host));
    const classes = [ingress, source.ingress].map((each) => classOf(each, context.view));
    if (!ingress.hosts.some((host) => hosts.has(host))) continue;
    if (classes.every(Boolean) && classes[0] !== classes[1]) continue;
    source.sharesTls ||= [...hosts].some((host) => hasCertificate(ingress.tls, host));
    for (const [key, value] of Object.entries(ingress.annotations)) {
      if (!HOST_WIDE.test(key) || key in source.ingress.annotations) continue;
      const reading = {
        outcome: 'restricts',
        why: 'applies to the whole host, and may restrict access',
      } as const;
      settle(source, { key, value, on: `Ingress ${ingress.name}` }, reading, context);
    }
    for (const entry of entries) {
      const isCarried = isMigrated && entry.service && targetOf(entry.service.name, ingress, context);
      if (!isCarried) weighOtherPath(source, routes, { entry, ingress }, context);
    }
  }
  if (!context.view.knows(INGRESS)) {
    const text = 'they could not be read; one on the same host may restrict a path, so give them all with -f';
    context.account.add(undefined, 'other Ingresses', leftToYou(text));
  }
}

/** A path that is not migrated. If it lies under one that is, its requests would now go straight to Argo CD. */
function weighOtherPath(
  source: Source,
  routes: Route[],
  { entry, ingress }: { entry: Entry; ingress: OldIngress },
  context: Context,
): void {
  if (entry.path.startsWith(ACME_CHALLENGE)) return;
  const match = matchOf(entry, providerNameOf(ingress, context.view));
  const isShadowing = routes.some(
    (route) => [route.host, ''].includes(entry.host) && (!match || covers(route.match, match)),
  );
  const name = entry.host + entry.path;
  const isOwn = ingress === source.ingress;
  const subject = isOwn ? name : `${name} of Ingress ${ingress.name}`;
  const goes = `it goes to ${entry.service ? `Service ${entry.service.name}` : 'another backend'}`;
  const cure = `${isOwn ? '' : 'migrate that Ingress in the same run, or '}give it a route of its own`;
  if (isShadowing) {
    const cause = `${goes}, and this exposure would take its requests; ${cure} and pass`;
    isDropped(source, { subject, name, cause }, context);
  } else {
    context.account.add(source.ingress.name, subject, leftToYou(`${goes}; before DNS moves, ${cure}`));
  }
}
