import type { V1ServiceSpec } from '@kubernetes/client-node';
import { SERVICE } from '../api/resources.ts';
import { ownServiceTarget } from '../exposure/child-names.ts';
import { valueAt } from '../object/path.ts';
import type { ChildKind } from './child-kind.ts';

export const serviceKind: ChildKind = {
  type: SERVICE,
  render: (exposure) =>
    (['backend', 'grpc'] as const).flatMap((role) => {
      const settings = exposure.ownServices[role];
      if (!settings) return [];
      const { service, port, portName } = ownServiceTarget(exposure, role);
      const { selector, targetPort } = exposure.backend.pods ?? {};
      const spec: V1ServiceSpec = {
        type: settings.type ?? 'ClusterIP',
        selector,
        ports: [{ name: portName, protocol: 'TCP', appProtocol: settings.appProtocol, port, targetPort }],
      };
      return { name: service, spec, annotations: settings.annotations ?? {} };
    }),

  targets(service) {
    const selector = Object.entries(valueAt(service, ['spec', 'selector']) ?? {}).map((label) =>
      label.join('='),
    );
    return [`pods with ${selector.sort().join(',')}`];
  },

  readiness: () => [],

  fields: {
    injected: [
      'clusterIP',
      'clusterIPs',
      'ipFamilies',
      'ipFamilyPolicy',
      'healthCheckNodePort',
      'loadBalancerClass',
      'ports.nodePort',
    ].map((field) => `spec.${field}`),
    derived: ['spec.selector', 'spec.ports'],
    defaults: {
      'spec.sessionAffinity': 'None',
      'spec.internalTrafficPolicy': 'Cluster',
      'spec.externalTrafficPolicy': 'Cluster',
      'spec.allocateLoadBalancerNodePorts': true,
    },
  },
};
