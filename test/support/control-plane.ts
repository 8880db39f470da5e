import { spawnSync } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Api, ref } from './api.ts';
import { installBinary } from './binaries.ts';
import { freePorts, runProcess, startProcess } from './processes.ts';
import { eventually } from './wait.ts';

/** A real etcd and kube-apiserver on loopback, with RBAC on and all of their state in a temporary folder. */
export class ControlPlane {
  folder = mkdtempSync(join(tmpdir(), 'argocd-ingress-'));
  token = randomUUID();
  #processes = [];
  #serial = 0;
  #removeFolder = () => {
    // Argo CD's repo server takes the read permission off its checkouts while it is not using them.
    spawnSync('chmod', ['-R', 'u+rwX', this.folder]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };

  static async start(apiServerFlags = []) {
    const plane = new ControlPlane();
    process.once('exit', plane.#removeFolder);
    try {
      await plane.#start(apiServerFlags);
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  async #start(apiServerFlags) {
    const [port, etcdPort, peerPort] = await freePorts(3);
    const peerUrl = `http://127.0.0.1:${peerPort}`;
    this.port = port;
    this.etcdUrl = `http://127.0.0.1:${etcdPort}`;
    this.run(await installBinary('etcd'), [
      `--data-dir=${this.file('etcd')}`,
      `--listen-client-urls=${this.etcdUrl}`,
      `--advertise-client-urls=${this.etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
    ]);

    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.file('sa.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.file('tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    this.apiServerFlags = [
      `--etcd-servers=${this.etcdUrl}`,
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--cert-dir=${this.folder}`,
      `--token-auth-file=${this.file('tokens.csv')}`,
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${this.file('sa.key')}`,
      `--service-account-signing-key-file=${this.file('sa.key')}`,
      '--service-cluster-ip-range=10.96.0.0/16',
      ...apiServerFlags,
    ];
    await this.startApiServer();
    this.kubeconfig = this.writeKubeconfig();
  }

  async startApiServer() {
    this.apiServer = this.run(await installBinary('kube-apiserver'), this.apiServerFlags);
    await eventually(async () => {
      if (!this.apiServer.isRunning()) return;
      this.ca = readFileSync(this.file('apiserver.crt'));
      this.api = new Api(this);
      await this.api.send('GET', '/readyz');
    }, 80_000);
    if (!this.apiServer.isRunning()) throw new Error(`kube-apiserver ended:\n${this.apiServer.output()}`);
  }

  /** Runs kube-controller-manager, with only the controllers that delete things. */
  async startGarbageCollector() {
    return this.run(await installBinary('kube-controller-manager'), [
      `--kubeconfig=${this.kubeconfig}`,
      '--controllers=garbage-collector-controller,namespace-controller',
      '--leader-elect=false',
      '--secure-port=0',
    ]);
  }

  /** Starts a program that stops with the control plane. */
  run(command, args, env = {}) {
    // etcd 3.4 reports no watch progress, which the streaming lists of Go clients wait for.
    const settings = { KUBECONFIG: this.kubeconfig, KUBE_FEATURE_WatchListClient: 'false', ...env };
    return this.own(startProcess(command, args, { env: { ...process.env, ...settings } }));
  }

  /** Makes a started process stop with the control plane. */
  own(started) {
    this.#processes.push(started);
    return started;
  }

  async kubectl(args, input) {
    const flags = [`--kubeconfig=${this.kubeconfig}`, `--cache-dir=${this.file('kubectl-cache')}`];
    return runProcess(await installBinary('kubectl'), [...flags, ...args], { input });
  }

  file(name) {
    return join(this.folder, name);
  }

  writeKubeconfig({ port = this.port, user = { token: this.token }, namespace, cluster: more } = {}) {
    const file = this.file(`kubeconfig-${this.#serial++}`);
    const cluster = {
      server: `https://127.0.0.1:${port}`,
      'certificate-authority': this.file('apiserver.crt'),
      ...more,
    };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'local', cluster }],
      users: [{ name: 'local', user }],
      contexts: [{ name: 'local', context: { cluster: 'local', user: 'local', namespace } }],
      'current-context': 'local',
    };
    writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
    return file;
  }

  async createNamespace(name = `test-${this.#serial++}`) {
    await this.api.create(ref('Namespace', undefined, name));
    return name;
  }

  /** A token for a ServiceAccount, which is created if need be. */
  async tokenFor(namespace, name) {
    const account = ref('ServiceAccount', namespace, name);
    if (!(await this.api.get(account))) await this.api.create(account);
    return (await this.api.send('POST', `${await this.api.path(account)}/token`, { spec: {} })).status.token;
  }

  /** Binds cluster-admin, under the name `binding`. `subject` is kubectl's flag, such as `--user=first`. */
  makeAdmin(binding, subject) {
    return this.kubectl(['create', 'clusterrolebinding', binding, '--clusterrole=cluster-admin', subject]);
  }

  async stop() {
    this.api?.agent.destroy();
    await Promise.all(this.#processes.map((started) => started.stop('SIGKILL')));
    process.off('exit', this.#removeFolder);
    this.#removeFolder();
  }
}
