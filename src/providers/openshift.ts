import { literalPrefix } from '../exposure/urls.ts';
import { generic } from './generic.ts';
import type { Provider } from './provider.ts';

const TERMINATION = 'route.openshift.io/termination';
const REWRITE = 'haproxy.router.openshift.io/rewrite-target';

export const openshift: Provider = {
  name: 'openshift',
  controllers: ['openshift.io/ingress-to-route'],
  classNames: ['openshift-default'],
  accessControl: /^haproxy\.router\.openshift\.io\/ip_(allow|white)list$/,
  readIngress: ({ [TERMINATION]: termination, [REWRITE]: target }) => ({
    passthrough: termination === 'passthrough',
    endsTls: termination === 'edge' || termination === 'reencrypt',
    rewrite: target ? { annotation: REWRITE, to: literalPrefix(target) } : undefined,
  }),
  validate: (exposure, view) => generic.validate?.(exposure, view) ?? [],
};
