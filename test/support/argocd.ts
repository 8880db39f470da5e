import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { ARGO_CD_CRDS } from '../fixtures/crds.ts';
import { ref } from './api.ts';
import { Application } from './argocd-application.ts';
import { ArgoCdServer } from './argocd-server.ts';
import { findBinary } from './binaries.ts';
import { selfSigned, tlsSecret } from './certificates.ts';
import { installCrds, withReal } from './crds.ts';
import { canIsolate, startIsolated } from './network-namespace.ts';
import { accepts, freePorts, runProcess, startProcess, untilReady } from './processes.ts';
import { eventually } from './wait.ts';

const RENDERERS = ['helm', 'kustomize'];
const SERVER_PROGRAMS = ['argocd', 'redis-server'];
export const CONTROLLER_PROGRAMS = [...SERVER_PROGRAMS, ...RENDERERS];

const haveAll = (programs) => programs.every((program) => findBinary(program));
export const canRunServer = () => haveAll(SERVER_PROGRAMS);
export const canRunController = () => haveAll(CONTROLLER_PROGRAMS) && canIsolate();

/** A real Argo CD on a test control plane. Its processes stop with the control plane. */
export class ArgoCd {
  servers = [];
  #adminToken;

  /**
   * Installs Argo CD's CRDs and settings, and starts Redis. `controller` adds the repo server and the
   * application controller. `settings` goes in argocd-cm. `accounts` maps a name to its RBAC permissions.
   * `remotePorts` are those of the other API servers that the controller may reach.
   */
  static async start(
    plane,
    { namespace = 'argocd', controller = false, settings, accounts = {}, remotePorts = [] } = {},
  ) {
    const argo = Object.assign(new ArgoCd(), { plane, namespace, home: mkdtempSync(plane.file('argocd-')) });
    argo.kubeconfig = plane.writeKubeconfig({ namespace });
    [argo.redisPort, argo.repoPort] = await freePorts(2);
    await Promise.all([argo.#install(settings, accounts), argo.#startRedis()]);
    if (controller) await argo.#startController(remotePorts);
    return argo;
  }

  async #install(settings, accounts) {
    const { plane, namespace } = this;
    // The real ones replace ours, where they are at hand. They do not include ApplicationSet.
    await installCrds(plane.api, ...withReal(ARGO_CD_CRDS, 'argo-cd-v3.4.3').map(([, source]) => source));
    await plane.api.apply(ref('Namespace', undefined, namespace));
    this.certificate = await selfSigned(plane, ['localhost', 'argocd-server', '*.example.com']);

    const part = (kind, name, fields) => ({
      ...ref(kind),
      metadata: { namespace, name, labels: { 'app.kubernetes.io/part-of': 'argocd' } },
      ...fields,
    });
    const logins = Object.keys(accounts).map((name) => [`accounts.${name}`, 'apiKey']);
    const policy = Object.entries(accounts).flatMap(([name, permissions]) =>
      permissions.map((permission) => `p, ${name}, ${permission}, allow`),
    );
    const anything = {
      sourceRepos: ['*'],
      destinations: [{ server: '*', namespace: '*' }],
      clusterResourceWhitelist: [{ group: '*', kind: '*' }],
    };
    for (const object of [
      part('ConfigMap', 'argocd-cm', { data: { ...Object.fromEntries(logins), ...settings } }),
      part('ConfigMap', 'argocd-rbac-cm', { data: { 'policy.csv': policy.join('\n') } }),
      part('Secret', 'argocd-secret', { stringData: { 'server.secretkey': randomUUID() } }),
      part('AppProject', 'default', { apiVersion: 'argoproj.io/v1alpha1', spec: anything }),
      tlsSecret(namespace, 'argocd-server-tls', this.certificate),
    ]) {
      await plane.api.create(object);
    }
  }

  async #startRedis() {
    const flags = ['--bind', '127.0.0.1', '--port', `${this.redisPort}`, '--save', '', '--dir', this.home];
    await untilReady(this.plane.run(findBinary('redis-server'), flags), () => accepts(this.redisPort));
  }

  async #startController(remotePorts) {
    const [metricsPort] = await freePorts(1);
    this.repoServer = this.run('argocd-repo-server', [
      ...this.listenFlags(this.repoPort, metricsPort),
      `--redis=127.0.0.1:${this.redisPort}`,
    ]);
    await untilReady(this.repoServer, () => accepts(this.repoPort));

    // The controller serves metrics on every interface, and exits if it cannot. So it gets a network of its own.
    this.controller = this.plane.own(
      startIsolated(findBinary('argocd'), this.clientFlags(), {
        ports: [this.plane.port, this.redisPort, this.repoPort, ...remotePorts],
        env: this.#environment('argocd-application-controller'),
      }),
    );
    await untilReady(this.controller, async () => {
      if (!this.controller.output().includes('Starting configmap/secret informers'))
        throw new Error('no start');
    });
  }

  /** Starts one more argocd-server. The first becomes `server`. */
  async startServer(options) {
    // The first server writes the admin password. One that starts beside it loses that race and exits.
    const starting = Promise.resolve(this.firstServer).then(() => ArgoCdServer.start(this, options));
    this.firstServer ??= starting;
    const server = await starting;
    this.servers.push(server);
    return server;
  }

  get server() {
    return this.servers.find(({ process }) => process.isRunning());
  }

  createApplication(name, options) {
    return Application.create(this, name, options);
  }

  async adminPassword() {
    const { data } = await this.plane.api.get(ref('Secret', this.namespace, 'argocd-initial-admin-secret'));
    return atob(data.password);
  }

  async adminToken() {
    const body = { username: 'admin', password: await this.adminPassword() };
    return (this.#adminToken ??= (await this.server.send('POST', '/api/v1/session', { body })).token);
  }

  /** A token for one of the `accounts`. */
  async tokenFor(account) {
    const request = { token: await this.adminToken(), body: {} };
    const { token } = await this.server.send('POST', `/api/v1/account/${account}/token`, request);
    // The server accepts the token only once its own watch has seen the write.
    await eventually(async () => {
      const { loggedIn } = await this.server.send('GET', '/api/v1/session/userinfo', { token });
      if (!loggedIn) throw new Error(`the token of ${account} is not accepted`);
    });
    return token;
  }

  /** Runs the `argocd` CLI. `argocd login` writes `cliConfig`. */
  cli(args, { env, ...options } = {}) {
    const settings = { PATH: process.env.PATH, HOME: this.home, ARGOCD_CONFIG_DIR: dirname(this.cliConfig) };
    return runProcess(findBinary('argocd'), args, {
      timeout: 60_000,
      ...options,
      env: { ...settings, ...env },
    });
  }

  get cliConfig() {
    return join(this.home, '.config/argocd/config');
  }

  /** Starts one part of Argo CD. They are all one program, which picks its part by name. */
  run(part, args, env) {
    return this.plane.own(
      startProcess(findBinary('argocd'), args, { env: { ...this.#environment(part), ...env } }),
    );
  }

  listenFlags(port, metricsPort) {
    return [
      '--address=127.0.0.1',
      `--port=${port}`,
      '--metrics-address=127.0.0.1',
      `--metrics-port=${metricsPort}`,
    ];
  }

  clientFlags() {
    return [`--redis=127.0.0.1:${this.redisPort}`, `--repo-server=127.0.0.1:${this.repoPort}`];
  }

  #environment(part) {
    const scratch = (name) => {
      mkdirSync(join(this.home, name), { recursive: true });
      return join(this.home, name);
    };
    const renderers = RENDERERS.map((program) => findBinary(program)).filter(Boolean);
    return {
      PATH: [...renderers.map((file) => dirname(file)), process.env.PATH].join(delimiter),
      HOME: this.home,
      TMPDIR: scratch('tmp'),
      KUBECONFIG: this.kubeconfig,
      KUBE_FEATURE_WatchListClient: 'false',
      ARGOCD_BINARY_NAME: part,
      ARGOCD_FAKE_IN_CLUSTER: 'true',
      ARGOCD_GPG_ENABLED: 'false',
      ARGOCD_ASK_PASS_SOCK: join(this.home, 'askpass.sock'),
      ARGOCD_TLS_DATA_PATH: scratch('tls'),
      ARGOCD_SSH_DATA_PATH: scratch('ssh'),
      ARGOCD_PLUGINSOCKFILEPATH: scratch('plugins'),
    };
  }
}
