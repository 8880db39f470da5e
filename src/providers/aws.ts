import { generic } from './generic.ts';
import type { Provider } from './provider.ts';

const PREFIX = 'alb.ingress.kubernetes.io/';

export const aws: Provider = {
  name: 'aws',
  controllers: ['ingress.k8s.aws/alb', 'eks.amazonaws.com/alb'],
  classNames: ['alb'],
  accessControl:
    /^alb\.ingress\.kubernetes\.io\/(inbound-cidrs|security-groups|security-group-prefix-lists|auth-type|mutual-authentication|waf(v2)?-acl-.*|conditions\..*)$/,
  readIngress: (annotations) => ({
    endsTls:
      annotations[`${PREFIX}listen-ports`]?.includes('HTTPS') ??
      Boolean(annotations[`${PREFIX}certificate-arn`]),
  }),
  validate: (exposure, view) => generic.validate?.(exposure, view) ?? [],
};
