import { INGRESS } from '../api/resources.ts';
import { listAt, textAt, valueAt } from '../object/path.ts';
import type { ChildKind, Renderer } from './child.ts';

export const CLASS_FIELD = ['spec', 'ingressClassName'];

export const ingressKind: ChildKind = {
  type: INGRESS,
  admitted: [CLASS_FIELD],
  targets: (ingress) =>
    listAt(ingress, ['spec', 'rules'])
      .flatMap((rule) => listAt(rule, ['http', 'paths']).map((path) => valueAt(path, ['backend'])))
      .concat(valueAt(ingress, ['spec', 'defaultBackend']) ?? [])
      .map((backend) => textAt(backend, ['service', 'name']) ?? JSON.stringify(backend)),
};

export const renderIngress: Renderer<'ingress'> = ({ name, hosts, path, backend, carrier }) => {
  const byName = carrier.portBy === 'name';
  const port = { name: byName ? backend.portName : undefined, number: byName ? undefined : backend.port };
  const paths = [
    { path, pathType: carrier.pathType ?? 'Prefix', backend: { service: { name: backend.service, port } } },
  ];
  // The server drops an empty list, so asking for one would look like drift for ever.
  const tls = carrier.tls?.map((entry) => ({
    hosts: entry.hosts?.length ? entry.hosts : undefined,
    secretName: entry.secretName,
  }));
  const spec = {
    ingressClassName: carrier.className,
    defaultBackend: undefined,
    rules: hosts.map((host) => ({ host, http: { paths } })),
    tls: tls?.length ? tls : undefined,
  };
  return [{ kind: ingressKind, name, spec }];
};
