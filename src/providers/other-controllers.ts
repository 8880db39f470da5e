// Controllers that get the plain output. They are listed so that another's access control is refused on them.
import type { Controller } from './provider.ts';

export const OTHER_CONTROLLERS: Controller[] = [
  {
    name: 'HAProxy Kubernetes Ingress',
    controllers: ['haproxy.org/ingress-controller', 'haproxy.org/ingress-controller/haproxy'],
    accessControl:
      /^(haproxy\.(org|com)|ingress\.kubernetes\.io)\/((allow|deny)-list|(white|black)list|auth-(type|secret)|client-ca|.*config-snippet)$/,
  },
  {
    name: 'HAProxy Ingress',
    controllers: ['haproxy-ingress.github.io/controller'],
    accessControl:
      /^(haproxy-ingress\.github\.io|ingress\.kubernetes\.io)\/((allow|white|deny)list-source-range|auth-(type|secret|url|tls-secret)|oauth|config-backend)$/,
  },
  {
    name: 'F5 NGINX',
    controllers: ['nginx.org/ingress-controller'],
    accessControl: /^nginx\.(org|com)\/(basic-auth-secret|jwt-key|policies|(server|location)-snippets)$/,
  },
  { name: 'Cilium', controllers: ['cilium.io/ingress-controller'] },
  { name: 'Contour', controllers: ['projectcontour.io/ingress-controller'] },
  { name: 'Istio', controllers: ['istio.io/ingress-controller'] },
  { name: 'Kong', controllers: ['ingress-controllers.konghq.com/kong'] },
  { name: 'Azure Application Gateway', controllers: ['azure/application-gateway'] },
];
