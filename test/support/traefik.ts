import { writeFileSync } from 'node:fs';
import { ingressClass } from '../fixtures/objects.ts';
import { ref } from './api.ts';
import { findBinary } from './binaries.ts';
import { selfSigned, tlsSecret } from './certificates.ts';
import { requestAt } from './http.ts';
import { accepts, freePorts, untilReady } from './processes.ts';

export const canRunTraefik = () => Boolean(findBinary('traefik'));

/** A real Traefik on loopback, as an Ingress controller and as the Gateway `default/edge`. */
export class Traefik {
  /**
   * The Gateway has the listeners `web` (HTTP), `websecure` (HTTPS) and `passthrough` (TLS). It needs the Gateway
   * API's CRDs, unless `gateway` is false. The certificate is for `names`.
   */
  static async start(
    plane,
    { className = 'traefik', gateway = true, names = ['localhost', '*.example.com'], args = [] } = {},
  ) {
    const [httpPort, httpsPort, passthroughPort] = await freePorts(3);
    const traefik = Object.assign(new Traefik(), { plane, className, httpPort, httpsPort, passthroughPort });
    traefik.certificate = await selfSigned(plane, names);
    await plane.api.create(ingressClass(className, false, 'traefik.io/ingress-controller'));
    if (gateway) await traefik.#createGateway();

    // The default certificate serves Ingresses that name no Secret.
    const { certFile, keyFile } = traefik.certificate;
    const config = plane.file(`traefik-${httpPort}.yaml`);
    writeFileSync(
      config,
      JSON.stringify({ tls: { stores: { default: { defaultCertificate: { certFile, keyFile } } } } }),
    );
    traefik.process = plane.run(findBinary('traefik'), [
      '--global.checkNewVersion=false',
      '--global.sendAnonymousUsage=false',
      `--entryPoints.web.address=127.0.0.1:${httpPort}`,
      `--entryPoints.websecure.address=127.0.0.1:${httpsPort}`,
      // As in Traefik's Helm chart.
      '--entryPoints.websecure.http.tls=true',
      `--entryPoints.passthrough.address=127.0.0.1:${passthroughPort}`,
      '--providers.providersThrottleDuration=100ms',
      `--providers.file.filename=${config}`,
      `--providers.kubernetesIngress.ingressClass=${className}`,
      '--providers.kubernetesIngress.ingressEndpoint.ip=127.0.0.1',
      ...(gateway ? ['--providers.kubernetesGateway.statusAddress.ip=127.0.0.1'] : []),
      ...args,
    ]);
    await untilReady(traefik.process, () => accepts(httpsPort));
    return traefik;
  }

  async #createGateway() {
    const { api } = this.plane;
    await api.create(tlsSecret('default', 'edge', this.certificate));
    await api.create({
      ...ref('GatewayClass', undefined, 'traefik'),
      spec: { controllerName: 'traefik.io/gateway-controller' },
    });
    const terminate = { mode: 'Terminate', certificateRefs: [{ group: '', kind: 'Secret', name: 'edge' }] };
    const listeners = [
      { name: 'web', port: this.httpPort, protocol: 'HTTP' },
      { name: 'websecure', port: this.httpsPort, protocol: 'HTTPS', tls: terminate },
      { name: 'passthrough', port: this.passthroughPort, protocol: 'TLS', tls: { mode: 'Passthrough' } },
    ].map((listener) => ({ ...listener, allowedRoutes: { namespaces: { from: 'All' } } }));
    await api.create({
      ...ref('Gateway', 'default', 'edge'),
      spec: { gatewayClassName: 'traefik', listeners },
    });
  }

  /** A route's `parentRefs` for one listener. */
  parentRefs(sectionName) {
    return [{ name: 'edge', namespace: 'default', sectionName }];
  }

  /** Sends a request to the listener for the scheme of `url`, and verifies the certificate. */
  request(url, options) {
    const port = url.startsWith('https:') ? this.httpsPort : this.httpPort;
    return requestAt(port, url, { ca: this.certificate.cert, ...options });
  }
}

/** Leads the named ports of a Service to `port` on loopback, as a Pod behind it would. */
export function backService(api, namespace, service, port, portNames = ['http', 'https']) {
  return api.apply({
    ...ref('EndpointSlice'),
    metadata: { namespace, name: service, labels: { 'kubernetes.io/service-name': service } },
    // The API server refuses a loopback address of the type IPv4.
    addressType: 'FQDN',
    endpoints: [{ addresses: ['127.0.0.1'], conditions: { ready: true, serving: true } }],
    ports: portNames.map((name) => ({ name, port })),
  });
}
