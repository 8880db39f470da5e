import { writeFileSync } from 'node:fs';
import { findBinary } from './binaries.ts';
import { freePorts, untilReady } from './processes.ts';

/** A real Prometheus on loopback that scrapes every second. It stops with the control plane. */
export class Prometheus {
  /** `groups` are rule groups. Each target is `{ port, labels }`. */
  static async start(plane, groups, targets) {
    const prometheus = new Prometheus();
    [prometheus.port] = await freePorts(1);
    const [config, rules] = ['prometheus.yaml', 'rules.yaml'].map((name) => plane.file(name));
    const static_configs = targets.map(({ port, labels }) => ({ targets: [`127.0.0.1:${port}`], labels }));
    writeFileSync(rules, JSON.stringify({ groups }));
    writeFileSync(
      config,
      JSON.stringify({
        global: { scrape_interval: '1s', evaluation_interval: '250ms' },
        rule_files: [rules],
        scrape_configs: [{ job_name: 'operator', static_configs }],
      }),
    );
    const started = plane.run(findBinary('prometheus'), [
      `--config.file=${config}`,
      `--storage.tsdb.path=${plane.file('prometheus')}`,
      `--web.listen-address=127.0.0.1:${prometheus.port}`,
    ]);
    await untilReady(started, () => prometheus.get('rules'));
    return prometheus;
  }

  async get(path, parameters = {}) {
    const url = `http://127.0.0.1:${this.port}/api/v1/${path}?${new URLSearchParams(parameters)}`;
    const { status, error, data } = await (await fetch(url)).json();
    if (status !== 'success') throw new Error(`${JSON.stringify(parameters)}: ${error}`);
    return data;
  }
}
