import * as z from 'zod';
import { endpoint } from './argocd-exposure.ts';

export const exposureStatus = z.strictObject({
  observedGeneration: z.int().optional().describe('The generation that this status is about.'),
  endpoint: endpoint.optional().describe('What the live children expose.'),
  url: z.string().optional().describe('Where users reach it.'),
  address: z.string().optional().describe("The load balancer's or router's own address, for DNS."),
  rootPath: z
    .string()
    .optional()
    .describe(
      'The root path last discovered behind spec.service. It is kept while the server cannot be seen.',
    ),
  rootPathService: z.string().optional().describe('The Service behind which rootPath was discovered.'),
  conditions: z
    .array(
      z.strictObject({
        type: z.string().describe('Synced or Ready.'),
        status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
        reason: z.string().describe('Why, in one word.'),
        message: z.string().describe('Why, and what to change.'),
        observedGeneration: z.int().optional().describe('The generation that this condition is about.'),
        lastTransitionTime: z
          .string()
          .optional()
          .meta({ description: 'When status changed.', format: 'date-time' }),
      }),
    )
    .optional()
    .meta({
      description:
        'Synced: the children are as asked. Ready: the edge has accepted them, and nothing known stops a request.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
    }),
});

export type ExposureStatus = z.infer<typeof exposureStatus>;
