// Which part of which Argo CD a Service leads to.
import type { V1ServicePort } from '@kubernetes/client-node';
import type { ExposureSpec } from '../api/argocd-exposure.ts';
import { NAME_LABEL } from '../api/names.ts';
import { ARGOCD, DEPLOYMENT, SERVICE } from '../api/resources.ts';
import { type Component, PORTS, portsOf, WEBHOOK_SERVER } from '../instance/backend.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { backendOfArgoCD } from '../instance/from-argocd.ts';
import { backendOfService, serverTemplateOf } from '../instance/from-service.ts';
import { selectedBy } from '../instance/pod-selector.ts';
import type { ServerSettings } from '../instance/server-settings.ts';
import { spellings } from '../instance/upstream-names.ts';
import { textAt, valueAt } from '../object/path.ts';
import { apiVersionOf, isOfType, type KubeObject, type StringMap } from '../object/types.ts';
import { blocked, unknown } from './notes.ts';
import type { Context } from './context.ts';
import type { Entry, OldIngress } from './ingress.ts';

export interface Target {
  service: string;
  component: Component;
  /** How an exposure names it. */
  reference: Pick<ExposureSpec, 'argocd' | 'service'>;
  /** What is seen of the server, or else what the user says. */
  server: ServerSettings;
  /** What an exposure is evaluated with in place of an object that cannot be seen. */
  standIn?: KubeObject;
}

const COMPONENTS: Component[] = ['server', 'applicationset-controller'];
const USUAL_NAMES: Record<Component, RegExp> = {
  server: /argo-?cd(?!.*-(repo|dex|commit)-server)(-.*)?-server$/,
  'applicationset-controller': /-applicationset-controller$/,
};

/** Nothing, if the entry's backend is not known to be Argo CD's. */
export function targetOf(entry: Entry, ingress: OldIngress, context: Context): Target | undefined {
  if (!entry.service) return undefined;
  const service = entry.service.name;
  const inArgoCD = targetInArgoCD(service, ingress, context);
  if (inArgoCD) return inArgoCD;
  const component = componentOf(service, context.view);
  return component && serviceTarget(service, component, context);
}

function targetInArgoCD(service: string, ingress: OldIngress, context: Context): Target | undefined {
  const { view, choices, namespace } = context;
  const owners = ingress.owners.filter((owner) => isOfType(owner, ARGOCD)).map(({ name }) => name);
  for (const name of [...owners, ...view.list(ARGOCD).map(({ metadata }) => metadata.name)]) {
    const component = COMPONENTS.find((each) => spellings(name, each).includes(service));
    if (!component) continue;
    const target = { service, component, reference: { argocd: name } };
    const argocd = view.find(ARGOCD, name);
    if (argocd) {
      const { server } = backendOfArgoCD(argocd, component, view);
      // Only an exposure of a Service can state a mode that the ArgoCD does not show.
      return server.insecure === undefined
        ? serviceTarget(service, component, context)
        : { ...target, server };
    }
    const server = component === 'server' ? stated(choices.serverMode) : WEBHOOK_SERVER;
    const standIn = {
      apiVersion: apiVersionOf(ARGOCD.group, ARGOCD.versions[0]),
      kind: ARGOCD.kind,
      metadata: { name, namespace },
      spec: { server: { insecure: server.insecure, env: UNSEEN_PATHS } },
    };
    return { ...target, server, standIn: view.knows(ARGOCD) ? undefined : standIn };
  }
  return undefined;
}

/** Makes the stand-in's root path unknown, and not empty. */
const UNSEEN_PATHS = [{ name: 'ARGOCD_SERVER_ROOTPATH', valueFrom: {} }];

function serviceTarget(name: string, component: Component, { view, choices, namespace }: Context): Target {
  const service = view.find(SERVICE, name);
  // Only the server's settings are wanted. A placeholder port and mode keep discovery from refusing.
  const seen = backendOfService({ name, port: 1, tls: true }, component, view).server;
  const server = seen.insecure === undefined ? { ...seen, ...stated(choices.serverMode) } : seen;
  const tls = server.insecure === seen.insecure ? undefined : !server.insecure;
  const standIn = {
    apiVersion: 'v1',
    kind: SERVICE.kind,
    metadata: { name, namespace },
    spec: { selector: {}, ports: Object.values(PORTS).map(({ name, number }) => ({ name, port: number })) },
  };
  return {
    service: name,
    component,
    reference: { service: { name, tls } },
    server,
    standIn: service || view.knows(SERVICE) ? undefined : standIn,
  };
}

function stated(mode: Context['choices']['serverMode']): ServerSettings {
  return { insecure: mode && mode === 'insecure' };
}

function componentOf(name: string, view: ClusterView): Component | undefined {
  const service = view.find(SERVICE, name);
  const selector = (valueAt(service, ['spec', 'selector']) ?? {}) as StringMap;
  if (selectedBy(selector, view.list(DEPLOYMENT)).some(serverTemplateOf)) return 'server';
  const names = [name, textAt(service, ['spec', 'selector', NAME_LABEL]) ?? ''];
  return COMPONENTS.find((component) => names.some((each) => USUAL_NAMES[component].test(each)));
}

export function servicePortOf({ service }: Entry, view: ClusterView): V1ServicePort | undefined {
  const { name, number } = service?.port ?? {};
  const ports = portsOf(service && view.find(SERVICE, service.name));
  return ports.find((port) => (name ? port.name === name : port.port === number));
}

/**
 * The target with the entry's port, if an exposure might otherwise pick one that leads elsewhere. That port may be
 * an auth proxy in the server's pod, which must not be bypassed.
 */
export function atPort(target: Target, entry: Entry, context: Context): Target {
  const port = portToState(target, entry, context);
  if (port === undefined) return target;
  // Only an exposure of a Service can state a port.
  const ofService = target.reference.service
    ? target
    : serviceTarget(target.service, target.component, context);
  return {
    ...ofService,
    reference: { service: { name: target.service, ...ofService.reference.service, port } },
  };
}

function portToState(
  { component, service }: Target,
  entry: Entry,
  { view, notes }: Context,
): number | undefined {
  const { name, number } = entry.service?.port ?? {};
  const usual = component === 'server' ? [PORTS.http, PORTS.https] : [PORTS.webhook];
  const isUsual = (port: Partial<V1ServicePort>): boolean =>
    usual.some((it) => it.name === port.name || it.number === port.port);
  const ports = portsOf(view.find(SERVICE, service));
  if (ports.length === 0) {
    if (isUsual({ name, port: number })) return undefined;
    const text = `the number of its port ${name ?? ''} cannot be seen; give the Service with -f`;
    if (number === undefined) notes.add(undefined, `Service ${service}`, unknown(text));
    return number;
  }
  const used = servicePortOf(entry, view);
  if (!used) {
    const text = `it has no port ${name ?? number ?? ''}, so the Ingress serves nothing there; correct the Ingress`;
    notes.add(undefined, `Service ${service}`, blocked(text));
    return undefined;
  }
  const podPortOf = ({ port, targetPort = port }: V1ServicePort): unknown => targetPort;
  const candidates = ports.some(isUsual) ? ports.filter(isUsual) : ports;
  return candidates.some((port) => podPortOf(port) !== podPortOf(used)) ? used.port : undefined;
}
