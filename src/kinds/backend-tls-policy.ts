import { currentConditions, quoteCondition } from '../api/conditions.ts';
import { BACKEND_TLS_POLICY } from '../api/resources.ts';
import { mainTarget } from '../exposure/child-names.ts';
import { isThrough } from '../exposure/model.ts';
import { listAt } from '../object/path.ts';
import { type ChildKind, targetOf } from './child-kind.ts';

export const backendTlsPolicyKind: ChildKind = {
  type: BACKEND_TLS_POLICY,
  render(exposure) {
    const settings = isThrough(exposure, 'gateway') && exposure.backend.tls && exposure.carrier.backendTLS;
    if (!settings) return [];
    const validation = {
      hostname: settings.hostname,
      caCertificateRefs: settings.caCertificateRefs?.map(({ kind = 'ConfigMap', name }) => ({
        group: '',
        kind,
        name,
      })),
      wellKnownCACertificates: settings.wellKnownCACertificates,
    };
    const { service, portName } = mainTarget(exposure);
    const target = { group: '', kind: 'Service', name: service, sectionName: portName };
    return [{ name: exposure.name, spec: { targetRefs: [target], validation }, annotations: {} }];
  },

  targets: (policy) => listAt(policy, ['spec', 'targetRefs']).map((reference) => targetOf(reference, policy)),

  // Only objections count, since not every gateway reports on policies.
  readiness: (policy) =>
    listAt(policy, ['status', 'ancestors'])
      .map((entry) => currentConditions(entry, policy.metadata.generation))
      // In a conflict an older policy does the job, whatever else is said of this one.
      .filter((conditions) => conditions.every(({ reason }) => reason !== 'Conflicted'))
      .flatMap((conditions) => conditions.filter(({ status }) => status === 'False'))
      .map((condition) => quoteCondition(condition, 'the gateway')),

  fields: {
    derived: [
      'spec.targetRefs',
      'spec.validation.caCertificateRefs',
      'spec.validation.wellKnownCACertificates',
    ],
  },
};
