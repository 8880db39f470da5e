import { readServer } from '../api/argocd.ts';
import { NAME_LABEL } from '../api/names.ts';
import type { KubeObject } from '../object/types.ts';
import { type Backend, type Component, portFor, WEBHOOK_SERVER } from './backend.ts';
import type { ClusterView } from './cluster-view.ts';
import { readServerSettings, type ServerSettings } from './server-settings.ts';
import { serviceName, spellings } from './upstream-names.ts';

const SERVER_CONTAINER_PORT = 8080;

/** The Service that argocd-operator puts in front of a component, on the port that fits its TLS mode. */
export function backendOfArgoCD(argocd: KubeObject, component: Component, view: ClusterView): Backend {
  const { name } = argocd.metadata;
  const isServer = component === 'server';
  const server = isServer ? settingsOf(argocd, view) : WEBHOOK_SERVER;
  const port = portFor(component, !server.insecure);
  const service = serviceName(name, component, view);
  return {
    service,
    port: port.number,
    portName: port.name,
    tls: !server.insecure,
    pods: { selector: { [NAME_LABEL]: service }, targetPort: isServer ? SERVER_CONTAINER_PORT : port.number },
    server,
    family: [...spellings(name, 'server'), ...spellings(name, 'applicationset-controller')],
  };
}

/** argocd-operator turns `insecure` into a flag, and passes the rest on to the container. */
function settingsOf(argocd: KubeObject, view: ClusterView): ServerSettings {
  const { insecure, extraCommandArgs = [], env } = readServer(argocd);
  return readServerSettings({ args: [...(insecure ? ['--insecure'] : []), ...extraCommandArgs], env }, view);
}
