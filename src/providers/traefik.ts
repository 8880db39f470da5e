import { generic } from './generic.ts';
import type { Provider } from './provider.ts';

const PREFIX = 'traefik.ingress.kubernetes.io/';
const MIDDLEWARES = `${PREFIX}router.middlewares`;

export const traefik: Provider = {
  name: 'traefik',
  controllers: ['traefik.io/ingress-controller', 'traefik.io/gateway-controller'],
  classNames: ['traefik'],
  // A Middleware may be an allow-list or auth, and a TLSOption may ask for client certificates.
  accessControl: /^traefik\.ingress\.kubernetes\.io\/router\.(middlewares|tls\.options)$/,
  readIngress: (annotations) => ({
    endsTls:
      annotations[`${PREFIX}router.tls`] === 'true' || `${PREFIX}router.tls.certresolver` in annotations,
    rewrite: annotations[MIDDLEWARES] ? { annotation: MIDDLEWARES } : undefined,
  }),
  validate: (exposure, view) => generic.validate?.(exposure, view) ?? [],
};
