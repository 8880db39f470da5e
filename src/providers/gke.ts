import { generic } from './generic.ts';
import type { Provider } from './provider.ts';

const CERTIFICATES = ['networking.gke.io/managed-certificates', 'ingress.gcp.kubernetes.io/pre-shared-cert'];

export const gke: Provider = {
  name: 'gke',
  controllers: ['k8s.io/ingress-gce'],
  classNames: ['gce', 'gce-internal'],
  readIngress: (annotations) => ({ endsTls: CERTIFICATES.some((key) => annotations[key]) }),
  validate: (exposure, view) => generic.validate?.(exposure, view) ?? [],
};
