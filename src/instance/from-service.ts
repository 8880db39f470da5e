// Discovery: an Argo CD with no ArgoCD resource is known by its Service and the Deployment behind it.
import type { V1Container, V1PodTemplateSpec, V1ServicePort } from '@kubernetes/client-node';
import { isDeepStrictEqual } from 'node:util';
import type { ExposureSpec } from '../api/argocd-exposure.ts';
import { Refusal } from '../api/problem.ts';
import { DEPLOYMENT, SERVICE } from '../api/resources.ts';
import { valueAt } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { KubeObject, StringMap } from '../object/types.ts';
import { type Backend, type Component, type Port, portFor, portsOf, WEBHOOK_SERVER } from './backend.ts';
import type { ClusterView } from './cluster-view.ts';
import { selectedBy } from './pod-selector.ts';
import { readServerSettings, type ServerSettings, settingVariables, wordsOf } from './server-settings.ts';

const AT = ['spec', 'service'];

export function backendOfService(
  named: NonNullable<ExposureSpec['service']>,
  component: Component,
  view: ClusterView,
): Backend {
  const service = view.find(SERVICE, named.name);
  const selector = valueAt(service, ['spec', 'selector']) as StringMap | undefined;
  const servers = component === 'server' ? discover(selector, view) : [WEBHOOK_SERVER];
  const [server = {}] = allAgree(servers) ? servers : [];
  const isTlsUnknown = (named.tls ?? server.insecure) === undefined;
  if (!service && (named.port === undefined || isTlsUnknown)) {
    throw new Refusal(AT, 'ServiceNotFound', whyMissing(named.name, view));
  }
  if (isTlsUnknown) {
    const cure = 'set tls to false if the server runs with --insecure, and to true if not';
    throw new Refusal(
      [...AT, 'tls'],
      'ServerSettingsUnknown',
      `${whyUnknown(named.name, servers, view)}; ${cure}`,
    );
  }
  const tls = named.tls ?? !server.insecure;
  const number = named.port ?? pickPort(named.name, portsOf(service), portFor(component, tls));
  const port = portsOf(service).find((candidate) => candidate.port === number);
  return {
    service: named.name,
    port: number,
    portName: port?.name,
    tls,
    pods: port && selector && { selector, targetPort: port.targetPort ?? port.port },
    server,
    family: [named.name],
  };
}

/** The pod template of a Deployment that runs argocd-server, cut down to what discovery reads. */
export function serverTemplateOf(deployment: KubeObject): V1PodTemplateSpec | undefined {
  const template = valueAt(deployment, ['spec', 'template']) as V1PodTemplateSpec | undefined;
  const containers = template?.spec?.containers ?? [];
  const container = containers.find(runsServer) ?? containers.find(looksLikeServer);
  if (!container) return undefined;
  const { command, args, env, envFrom } = container;
  return {
    metadata: { labels: template?.metadata?.labels },
    spec: { containers: [{ name: 'argocd-server', command, args, env: settingVariables(env), envFrom }] },
  };
}

function runsServer(container: V1Container): boolean {
  return wordsOf(container).some((word) => /(^|\/)argocd-server$/.test(word));
}

/** For an image whose entry point is the server. */
function looksLikeServer({ name, env }: V1Container): boolean {
  return name === 'argocd-server' || Boolean(settingVariables(env)?.length);
}

/** The settings of each argocd-server that a Service selects. */
function discover(selector: StringMap | undefined, view: ClusterView): ServerSettings[] {
  return selectedBy(selector ?? {}, view.list(DEPLOYMENT))
    .flatMap((deployment) => serverTemplateOf(deployment)?.spec?.containers ?? [])
    .map((container) => readServerSettings(container, view));
}

function allAgree([first, ...others]: ServerSettings[]): boolean {
  return others.every((other) => isDeepStrictEqual(other, first));
}

/** `render` cannot see the cluster, so there the Service may exist, and stating `port` and `tls` is a cure. */
function whyMissing(service: string, view: ClusterView): string {
  const cure = view.knows(SERVICE)
    ? 'create it, or correct the name'
    : 'correct the name, or set port and tls';
  return `Service ${service} was not found in this namespace; ${cure}`;
}

function whyUnknown(service: string, servers: ServerSettings[], view: ClusterView): string {
  if (!allAgree(servers)) return `Service ${service} selects several Deployments whose settings differ`;
  if (servers.length > 0) return 'the server takes its TLS mode from a source that cannot be read';
  return view.knows(DEPLOYMENT)
    ? `Service ${service} selects no Deployment of argocd-server`
    : `the Deployment behind Service ${service} cannot be read`;
}

function pickPort(service: string, ports: V1ServicePort[], usual: Port): number {
  // The server speaks both protocols on one container port, so any Service port that leads there will do.
  const hasOneTarget = new Set(ports.map(({ port, targetPort = port }) => targetPort)).size === 1;
  const picked =
    ports.find(({ name }) => name === usual.name) ??
    ports.find(({ port }) => port === usual.number) ??
    (hasOneTarget ? ports[0] : undefined);
  if (picked) return picked.port;
  const cause = `Service ${service} has no port named ${usual.name}; set one of ${quote(ports.map(({ port }) => port))}`;
  throw new Refusal([...AT, 'port'], 'ServicePortNotFound', cause);
}
