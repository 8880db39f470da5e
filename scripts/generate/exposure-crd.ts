import * as z from 'zod';
import { exposureSpec } from '../../src/api/argocd-exposure.ts';
import { exposureStatus } from '../../src/api/exposure-status.ts';
import { EXPOSURE } from '../../src/api/resources.ts';

/** Cuts JSON Schema down to the structural schemas that a CRD may have. */
function structural(schema: z.ZodType): object {
  const json = JSON.stringify(z.toJSONSchema(schema), (key, value) => {
    const isUnsupported =
      key === '$schema' || key === 'propertyNames' || (key === 'additionalProperties' && !value.type);
    const isSafeIntegerBound = typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER;
    // The server drops an empty map, and Argo CD would then show the CRD as OutOfSync for ever.
    const isEmpty = key === 'properties' && Object.keys(value).length === 0;
    if (isUnsupported || isSafeIntegerBound || isEmpty) return undefined;
    return key === 'pattern' ? value.replaceAll('\\/', '/') : value;
  });
  return JSON.parse(json);
}

const column = (name: string, jsonPath: string, more = {}) => ({ name, type: 'string', jsonPath, ...more });
const condition = (type: string, field: string) => `.status.conditions[?(@.type=="${type}")].${field}`;

export const EXPOSURE_DESCRIPTION =
  'Exposes one endpoint of Argo CD through Gateway API, an Ingress or OpenShift Routes.';

/** Deleting a CRD deletes all its objects, so Argo CD must not do that along with the operator. */
export const KEPT_BY_ARGO_CD = { 'argocd.argoproj.io/sync-options': 'Delete=false,Prune=false' };

export const exposureCrd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${EXPOSURE.plural}.${EXPOSURE.group}`, annotations: KEPT_BY_ARGO_CD },
  spec: {
    group: EXPOSURE.group,
    scope: 'Namespaced',
    names: {
      kind: EXPOSURE.kind,
      listKind: `${EXPOSURE.kind}List`,
      plural: EXPOSURE.plural,
      singular: EXPOSURE.kind.toLowerCase(),
    },
    versions: [
      {
        name: EXPOSURE.versions[0],
        served: true,
        storage: true,
        subresources: { status: {} },
        additionalPrinterColumns: [
          column('Endpoint', '.status.endpoint'),
          column('URL', '.status.url'),
          column('Ready', condition('Ready', 'status')),
          column('Reason', condition('Ready', 'reason')),
          column('Synced', condition('Synced', 'status'), { priority: 1 }),
          column('Address', '.status.address', { priority: 1 }),
          column('Age', '.metadata.creationTimestamp', { type: 'date' }),
        ],
        schema: {
          openAPIV3Schema: {
            description: EXPOSURE_DESCRIPTION,
            type: 'object',
            required: ['spec'],
            properties: {
              apiVersion: { type: 'string' },
              kind: { type: 'string' },
              metadata: { type: 'object' },
              spec: { description: 'What to expose, and how.', ...structural(exposureSpec) },
              status: {
                description: 'What the operator last found.',
                // kstatus and `helm install --wait` take an object with no status at all for ready.
                default: { observedGeneration: -1 },
                ...structural(exposureStatus),
              },
            },
          },
        },
      },
    ],
  },
};
