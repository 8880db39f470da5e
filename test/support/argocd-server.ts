import { requestAt } from './http.ts';
import { freePorts, untilReady } from './processes.ts';

/** One argocd-server process. Unless it is `insecure`, it serves TLS with the certificate of its Argo CD. */
export class ArgoCdServer {
  static async start(argo, { insecure = false, rootPath = '', baseHref, args = [], env } = {}) {
    const [port, metricsPort] = await freePorts(2);
    const server = Object.assign(new ArgoCdServer(), { argo, port, insecure, rootPath });
    server.address = `127.0.0.1:${port}`;
    server.url = `${insecure ? 'http' : 'https'}://${server.address}${rootPath}`;
    const flags = [
      ...argo.listenFlags(port, metricsPort),
      ...argo.clientFlags(),
      // No Dex runs. Its default address is a name that would be looked up.
      `--dex-server=http://127.0.0.1:${metricsPort}`,
      ...(insecure ? ['--insecure'] : []),
      ...(rootPath ? [`--rootpath=${rootPath}`] : []),
      ...(baseHref ? [`--basehref=${baseHref}`] : []),
    ];
    server.process = argo.run('argocd-server', [...flags, ...args], env);
    await untilReady(server.process, () => server.send('GET', '/api/version'));
    return server;
  }

  /** Calls the REST API, and resolves with the parsed answer. `path` leaves out the root path. */
  async send(method, path, { token, body } = {}) {
    const answer = await requestAt(this.port, this.url + path, {
      method,
      ca: this.argo.certificate.cert,
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify(body),
    });
    if (answer.code < 300) return JSON.parse(answer.body);
    throw Object.assign(new Error(`${method} ${path}: ${answer.code} ${answer.body}`), { code: answer.code });
  }

  /** Runs the `argocd` CLI straight against this server, as admin unless `token` is given. */
  async cli(args, { token, ...options } = {}) {
    const flags = [
      `--server=${this.address}`,
      `--auth-token=${token ?? (await this.argo.adminToken())}`,
      this.insecure ? '--plaintext' : `--server-crt=${this.argo.certificate.certFile}`,
      ...(this.rootPath ? [`--grpc-web-root-path=${this.rootPath}`] : []),
    ];
    return this.argo.cli([...args, ...flags], options);
  }

  stop() {
    return this.process.stop('SIGKILL');
  }
}
