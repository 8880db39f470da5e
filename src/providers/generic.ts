// For a controller that has no provider. Only what holds for any controller is checked.
import { NGINX_BACKEND_PROTOCOL } from '../exposure/endpoints.ts';
import { carrierAnnotations, isThrough } from '../exposure/model.ts';
import { inherited, routedService } from './backend-service.ts';
import { SERVICE_ACCESS_CONTROL } from './other-controllers.ts';
import { MAKE_INSECURE, neededHop, protocolProblem } from './protocol.ts';
import type { Provider } from './provider.ts';

/** How the common controllers are asked for TLS to the backend, on the Ingress or on the Service. */
const ASKS_FOR_TLS = [
  /(backend-protocol|konghq\.com\/protocol|serversscheme)=(https|grpcs|h[12]-ssl)$/i,
  /(ssl-passthrough|server-ssl|secure-backends)=true$/i,
  /(termination=(reencrypt|passthrough)|tls-passthrough=enabled)$/,
  /(ssl-services|upstream-protocol\.(tls|h2))=./,
];

const SERVICE_PROTOCOL = /(server-ssl|secure-backends|konghq\.com\/protocol|upstream-protocol\.(tls|h2))$/;

export const generic: Provider = {
  name: 'none',
  controllers: [],
  serviceAnnotations: new RegExp(`${SERVICE_PROTOCOL.source}|${SERVICE_ACCESS_CONTROL.source}`),

  // A copy of Argo CD's Service must not be a way round its access control.
  decorate(exposure, view) {
    const ownServices = { ...exposure.ownServices };
    for (const role of ['backend', 'grpc'] as const) {
      const own = ownServices[role];
      if (!own) continue;
      const annotations = inherited(exposure, role, view, SERVICE_ACCESS_CONTROL);
      ownServices[role] = { ...own, annotations: { ...annotations, ...own.annotations } };
    }
    return { ...exposure, ownServices };
  },

  validate(exposure, view) {
    if (!isThrough(exposure, 'ingress')) return [];
    const needed = neededHop(exposure);
    const service = routedService(exposure, view);
    const asksForTls = (annotations: object): boolean =>
      Object.entries(annotations).some((entry) => ASKS_FOR_TLS.some((form) => form.test(entry.join('='))));
    // The Service may be set up for another controller or port, so it only ever counts in the user's favour.
    const mayHaveTls = needed.http2 || asksForTls(service.annotations) || service.appProtocol === 'https';
    const tls = asksForTls(carrierAnnotations(exposure)) || (needed.tls && mayHaveTls);
    const cure = tls
      ? 'remove the annotation that asks for TLS'
      : `${MAKE_INSECURE}, or add your controller's annotation, such as ${NGINX_BACKEND_PROTOCOL}: HTTPS`;
    return [protocolProblem(exposure, { ...needed, tls }, exposure.fields.annotations, cure)];
  },
};
