import { generic } from './generic.ts';
import type { Provider } from './provider.ts';

const PREFIX = 'nginx.ingress.kubernetes.io/';
const REWRITE = `${PREFIX}rewrite-target`;

export const ingressNginx: Provider = {
  name: 'ingress-nginx',
  controllers: ['k8s.io/ingress-nginx'],
  classNames: ['nginx'],
  accessControl:
    /^nginx\.ingress\.kubernetes\.io\/((allow|white|deny)list-source-range|auth-(type|secret|url|tls-secret|tls-match-cn)|.*-snippet)$/,
  readIngress(annotations) {
    const target = annotations[REWRITE];
    return {
      passthrough: /^(1|t|true)$/i.test(annotations[`${PREFIX}ssl-passthrough`] ?? ''),
      // What follows the first `$` is the rest of the request's path.
      rewrite: target ? { annotation: REWRITE, to: target.replace(/\/*(\$.*)?$/, '') } : undefined,
    };
  },
  validate: (exposure, view) => generic.validate?.(exposure, view) ?? [],
};
