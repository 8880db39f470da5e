import { kindName } from '../object/keys.ts';
import { groupOf } from '../object/types.ts';

const BUILT_IN_GROUPS = new Set([
  ...['', 'apps', 'autoscaling', 'batch', 'policy'],
  ...[
    ...['admissionregistration', 'apiextensions', 'apiregistration', 'certificates', 'coordination'],
    ...['discovery', 'events', 'flowcontrol.apiserver', 'networking', 'node', 'rbac.authorization'],
    ...['resource', 'scheduling', 'storage'],
  ].map((name) => `${name}.k8s.io`),
]);

/** The server passes a built-in kind through a Go type, and stores a custom resource as it was sent. */
export function isBuiltIn({ apiVersion }: { apiVersion: string }): boolean {
  return BUILT_IN_GROUPS.has(groupOf(apiVersion));
}

/** As in `Deployment.apps` and `Service`. */
export function groupKindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return kindName({ kind, group: groupOf(apiVersion) });
}
