import { loadAll } from 'js-yaml';
import { argocd } from '../../test/fixtures/objects.ts';
import { ref } from '../../test/support/api.ts';
import { cli } from '../../test/support/cli.ts';
import { RunningOperator } from '../../test/support/operator.ts';
import { sleep } from '../../test/support/wait.ts';
import { writeCount } from '../bench/measure.ts';

/** A control plane on which either operator can be started for a namespace. */
export class Scene {
  #running = [];

  constructor(plane, command, apiVersion) {
    Object.assign(this, { plane, api: plane.api, command, apiVersion });
  }

  startPeer(namespace) {
    const [program, ...args] = this.command;
    this.peer = this.plane.run(program, args, {
      WATCH_NAMESPACE: namespace,
      ARGOCD_OPERATOR_NAMESPACE: namespace,
    });
    this.#running.push(this.peer);
  }

  async startOurs(namespace) {
    const operator = await RunningOperator.start(this.plane, { args: [`--namespace=${namespace}`] });
    this.#running.push(operator);
    return operator;
  }

  async clear() {
    await Promise.all(this.#running.splice(0).map((running) => running.stop('SIGKILL')));
  }

  create(namespace, spec, name = 'argocd') {
    return this.api.create(argocd(namespace, spec, name, this.apiVersion));
  }

  ingresses(namespace) {
    return this.api.list(ref('Ingress', namespace));
  }

  async rendered(parent) {
    const { namespace } = parent.metadata;
    const objects = [
      await this.api.get(parent),
      ...(await this.api.list(ref('Service', namespace))),
      ...(await this.ingresses(namespace)),
    ];
    return loadAll((await cli(['render', '-f', '-'], { input: JSON.stringify(objects) })).stdout);
  }

  /** Waits until nobody has sent a write for a while. Resolves with whether that happened. */
  async settles(resources = undefined, forMs = 2000) {
    for (let tries = 0; tries < 6; tries++) {
      const before = await writeCount(this.api, resources);
      await sleep(forMs);
      if ((await writeCount(this.api, resources)) === before) return true;
    }
    return false;
  }
}
