// Which part of which Argo CD a Service leads to.
import type { V1ServicePort } from '@kubernetes/client-node';
import type { ExposureSpec } from '../api/argocd-exposure.ts';
import { NAME_LABEL } from '../api/names.ts';
import { ARGOCD, DEPLOYMENT, SERVICE } from '../api/resources.ts';
import { type Component, PORTS, portsOf, WEBHOOK_SERVER } from '../instance/backend.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { backendOfArgoCD } from '../instance/from-argocd.ts';
import { backendOfService, serverTemplateOf } from '../instance/from-service.ts';
import type { ServerSettings } from '../instance/server-settings.ts';
import { spellings } from '../instance/upstream-names.ts';
import { textAt, valueAt } from '../object/path.ts';
import { apiVersionOf, isOfType, type KubeObject } from '../object/types.ts';
import { unknown } from './account.ts';
import type { Context } from './context.ts';
import type { OldIngress } from './ingress.ts';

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

/** Nothing, if the Service is not known to be Argo CD's. */
export function targetOf(service: string, ingress: OldIngress, context: Context): Target | undefined {
  const inArgoCD = targetInArgoCD(service, ingress, context);
  if (inArgoCD) return inArgoCD;
  const component = componentOf(service, context.view);
  return component && plainTarget(service, component, context);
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
      return server.insecure === undefined ? plainTarget(service, component, context) : { ...target, server };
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

function plainTarget(name: string, component: Component, { view, choices, namespace }: Context): Target {
  const service = view.find(SERVICE, name);
  // With a port and a mode stated, discovery refuses nothing.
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
  const selector = Object.entries(valueAt(service, ['spec', 'selector']) ?? {});
  const isSelected = (deployment: KubeObject): boolean => {
    const labels = serverTemplateOf(deployment)?.metadata?.labels;
    return selector.length > 0 && selector.every(([key, value]) => labels?.[key] === value);
  };
  if (view.list(DEPLOYMENT).some(isSelected)) return 'server';
  const names = [name, textAt(service, ['spec', 'selector', NAME_LABEL]) ?? ''];
  return COMPONENTS.find((component) => names.some((each) => USUAL_NAMES[component].test(each)));
}

/**
 * The port that an Ingress names, if an exposure might pick one that leads elsewhere. It may be an auth proxy
 * in the server's pod, which must not be bypassed.
 */
export function unusualPort(
  { component, service: name }: Target,
  wanted: { name?: string; number?: number },
  { view, account }: Context,
): number | undefined {
  const ports = portsOf(view.find(SERVICE, name));
  const named = ports.find(
    (port) => port.port === wanted.number || (wanted.name && port.name === wanted.name),
  );
  const usual = component === 'server' ? [PORTS.http, PORTS.https] : [PORTS.webhook];
  const rivals = ports.filter((port) => usual.some((it) => it.name === port.name || it.number === port.port));
  if (ports.length === 0) {
    if (usual.some((port) => port.number === wanted.number || port.name === wanted.name)) return undefined;
    const text = `the number of its port ${wanted.name ?? ''} cannot be seen; give the Service with -f`;
    if (wanted.number === undefined) account.add(undefined, `Service ${name}`, unknown(text));
    return wanted.number;
  }
  const podPortOf = ({ port, targetPort = port }: V1ServicePort): unknown => targetPort;
  return named && rivals.some((rival) => podPortOf(rival) !== podPortOf(named)) ? named.port : undefined;
}
