import { ref } from './api.ts';
import { GitRepository } from './git.ts';
import { eventually, sleep } from './wait.ts';

const REFRESH = 'argocd.argoproj.io/refresh';
const PATIENCE_MS = 120_000;
const NUDGE_MS = 10_000;

/** An Application with a git repository of its own, so that several can be worked on side by side. */
export class Application {
  static async create(argo, name, { files, namespace, syncOptions, annotations, labels, source, spec }) {
    const app = Object.assign(new Application(), { api: argo.plane.api, name });
    app.namespace = namespace ?? (await argo.plane.createNamespace());
    app.ref = ref('Application', argo.namespace, name);
    app.repository = await GitRepository.create(argo.plane);
    await app.commit(files);
    await app.api.create({
      ...app.ref,
      metadata: { ...app.ref.metadata, annotations, labels },
      spec: {
        project: 'default',
        source: { repoURL: app.repository.url, path: '.', targetRevision: 'HEAD', ...source },
        destination: { server: 'https://kubernetes.default.svc', namespace: app.namespace },
        syncPolicy: syncOptions && { syncOptions },
        ...spec,
      },
    });
    return app;
  }

  async commit(files) {
    return (this.revision = await this.repository.commit(files));
  }

  get() {
    return this.api.get(this.ref);
  }

  patch(patch) {
    return this.api.patch(this.ref, patch);
  }

  /** Syncs the last commit once, with the Application's own options. Resolves with the operation's final state. */
  async trySync(sync = {}) {
    const { syncOptions } = (await this.get()).spec.syncPolicy ?? {};
    await this.patch({ operation: { sync: { revision: this.revision, syncOptions, ...sync } } });
    return (await this.#until('sync', ({ operation }) => !operation)).status.operationState;
  }

  /** Like `trySync`, for a sync that must succeed. */
  async sync(sync = {}) {
    const state = await this.trySync(sync);
    if (state.phase !== 'Succeeded') throw new Error(`the sync of ${this.name} failed: ${state.message}`);
    return state;
  }

  /** Has Argo CD render and compare again with no cache. Resolves with the Application. */
  async refresh(type = 'hard') {
    await this.patch({ metadata: { annotations: { [REFRESH]: type } } });
    return this.#until('refresh', ({ metadata }) => !metadata.annotations?.[REFRESH]);
  }

  /**
   * What Argo CD says once two refreshes in a row agree. One is not enough: the controller compares
   * with a cache of the cluster, which can be behind a write that has just been made.
   */
  async verdict() {
    const deadline = Date.now() + PATIENCE_MS;
    let last = verdictOf(await this.refresh());
    while (Date.now() < deadline) {
      await sleep(500);
      const next = verdictOf(await this.refresh());
      if (JSON.stringify(next) === JSON.stringify(last)) return next;
      last = next;
    }
    throw new Error(`the verdict on ${this.name} keeps changing: ${JSON.stringify(last)}`);
  }

  #until(what, isDone) {
    let nudgeAt = Date.now() + NUDGE_MS;
    return eventually(async () => {
      const live = await this.get();
      if (isDone(live)) return live;
      // The controller can miss a request that comes while it writes its own status. Any later change shows it again.
      if (Date.now() > nudgeAt) {
        nudgeAt = Date.now() + NUDGE_MS;
        await this.patch({ metadata: { annotations: { 'example.com/nudged': String(nudgeAt) } } });
      }
      await sleep(100);
      throw new Error(`the ${what} of ${this.name} does not end: ${JSON.stringify(live.status)}`);
    }, PATIENCE_MS);
  }
}

function verdictOf({ status: { sync, resources = [], conditions = [] } }) {
  return {
    status: sync.status,
    outOfSync: resources
      .filter(({ status }) => status === 'OutOfSync')
      .map(({ kind, name }) => `${kind}/${name}`)
      .sort(),
    conditions: conditions.map(({ type, message }) => ({ type, message })),
  };
}
