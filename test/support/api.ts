import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

const GATEWAY = 'gateway.networking.k8s.io/v1';
const API_VERSIONS = {
  ArgoCD: 'argoproj.io/v1beta1',
  ArgoCDExposure: 'argocd-ingress.dev/v1alpha1',
  Ingress: 'networking.k8s.io/v1',
  IngressClass: 'networking.k8s.io/v1',
  HTTPRoute: GATEWAY,
  GRPCRoute: GATEWAY,
  TLSRoute: GATEWAY,
  BackendTLSPolicy: GATEWAY,
  Gateway: GATEWAY,
  Route: 'route.openshift.io/v1',
  GatewayClass: GATEWAY,
  EndpointSlice: 'discovery.k8s.io/v1',
  Application: 'argoproj.io/v1alpha1',
  Lease: 'coordination.k8s.io/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
};

/** Enough of an object to address it. */
export function ref(kind, namespace, name, apiVersion = API_VERSIONS[kind] ?? 'v1') {
  return { apiVersion, kind, metadata: { namespace, name } };
}

/** A bare keep-alive client that shares no code with the product. It writes as the field manager `user`. */
export class Api {
  #resources = new Map();

  constructor({ port, ca, token }) {
    this.agent = new Agent({ keepAlive: true, ca });
    this.port = port;
    this.token = token;
  }

  open(method, path, body, contentType = 'application/json') {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      Authorization: `Bearer ${this.token}`,
      'Content-Type': contentType,
      'Content-Length': Buffer.byteLength(payload),
      'User-Agent': 'user',
    };
    return new Promise((resolve, reject) => {
      request({ host: '127.0.0.1', port: this.port, agent: this.agent, method, path, headers }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  async send(method, path, body, contentType, attempt = 1) {
    const response = await this.open(method, path, body, contentType);
    const answer = await text(response);
    const parsed = response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
    if (response.statusCode < 300) return parsed;
    // A new CRD's handler is replaced once, and a request that meets the old one is turned away unread.
    if (parsed.message === 'apiserver is shutting down' && attempt < 5)
      return this.send(method, path, body, contentType, attempt + 1);
    throw Object.assign(new Error(`${method} ${path}: ${parsed.message ?? parsed}`), {
      code: response.statusCode,
    });
  }

  async collectionPath({ apiVersion, kind, metadata }) {
    const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    if (!this.#resources.has(`${base}/${kind}`)) {
      const { resources } = await this.send('GET', base);
      const found = resources.find((resource) => resource.kind === kind && !resource.name.includes('/'));
      if (!found) throw Object.assign(new Error(`${apiVersion} has no ${kind}`), { code: 404 });
      this.#resources.set(`${base}/${kind}`, found);
    }
    const { name, namespaced } = this.#resources.get(`${base}/${kind}`);
    return namespaced && metadata.namespace
      ? `${base}/namespaces/${metadata.namespace}/${name}`
      : `${base}/${name}`;
  }

  async path(object) {
    return `${await this.collectionPath(object)}/${object.metadata.name}`;
  }

  /** Resolves with nothing if the object does not exist. */
  async get(object) {
    try {
      return await this.send('GET', await this.path(object));
    } catch (error) {
      if (error.code === 404) return undefined;
      throw error;
    }
  }

  async list(object) {
    const { items } = await this.send('GET', await this.collectionPath(object));
    return items.map((item) => ({ apiVersion: object.apiVersion, kind: object.kind, ...item }));
  }

  async create(object, manager = 'user') {
    return this.send('POST', `${await this.collectionPath(object)}?fieldManager=${manager}`, object);
  }

  async apply(object, manager = 'user') {
    const path = `${await this.path(object)}?fieldManager=${manager}&force=true`;
    return this.send('PATCH', path, object, 'application/apply-patch+yaml');
  }

  /** A list is a JSON patch, and anything else a merge patch. */
  async patch(object, patch, manager = 'user', subresource = '') {
    const type = Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json';
    return this.send(
      'PATCH',
      `${await this.path(object)}${subresource}?fieldManager=${manager}`,
      patch,
      type,
    );
  }

  patchStatus(object, status, manager = 'user') {
    return this.patch(object, { status }, manager, '/status');
  }

  async delete(object, options) {
    return this.send('DELETE', await this.path(object), options);
  }
}
