// The chart's alerts and dashboard, in a real Prometheus that scrapes a leader and its standby.
import { describe, expect, test } from '@jest/globals';
import { exposure, ingressClass, serverService } from '../fixtures/objects.ts';
import { findBinary } from '../support/binaries.ts';
import { useCluster } from '../support/cluster.ts';
import { EXPOSURE_CRD } from '../support/crds.ts';
import { CHART, helmObjects, NAME } from '../support/helm.ts';
import { Prometheus } from '../support/prometheus.ts';
import { refuse } from '../support/proxy.ts';
import { eventually, sleep } from '../support/wait.ts';

const WINDOW = '6s';
const PATIENCE_MS = 60_000;

/** A copy of a rule that waits for seconds where it would wait for minutes. */
function hurried(rule) {
  return { ...rule, expr: rule.expr.replace(/\[\d+m\]/, `[${WINDOW}]`), for: '1s' };
}

(findBinary('helm') && findBinary('prometheus') ? describe : describe.skip)('monitoring', () => {
  const cluster = useCluster([EXPOSURE_CRD]);

  test('each alert fires for its own fault and ends with it, and every dashboard query has data', async () => {
    const { api, ns } = cluster;
    const options = ['--set=prometheusRule.enabled=true', '--set=grafanaDashboard.enabled=true'];
    const objects = await helmObjects(cluster, 'template', NAME, CHART, ...options);
    const chart = Object.fromEntries(objects.map((object) => [object.kind, object]));
    const [shipped] = chart.PrometheusRule.spec.groups;
    // The labels that the Prometheus Operator gives to the targets of a ServiceMonitor.
    const release = { namespace: ns, job: chart.Service.metadata.name };

    const args = [`--namespace=${ns}`, '--leader-elect'];
    const leader = await cluster.start({ args });
    await eventually(() => expect(leader.process.output()).toContain('leading'));
    const standby = await cluster.start({ args });
    const prometheus = await Prometheus.start(
      cluster.plane,
      [shipped, { name: 'hurried', rules: shipped.rules.map(hurried) }],
      Object.entries({ leader, standby }).map(([pod, { metricsPort }]) => ({
        port: metricsPort,
        labels: { ...release, pod },
      })),
    );

    const seenFiring = new Set();
    async function firesExactly(...names) {
      const expected = names.map((name) => `ArgoCDIngress${name}`).sort();
      await eventually(async () => {
        await sleep(200);
        const { groups } = await prometheus.get('rules');
        const alertsOf = (group) =>
          groups.find(({ name }) => name === group).rules.flatMap((it) => it.alerts);
        const alerts = alertsOf('hurried');
        expect(alerts.map(({ labels }) => labels.alertname).sort()).toEqual(expected);
        for (const alert of alerts) expect(alert).toMatchObject({ state: 'firing', labels: release });
        // The rule as it is shipped sees the same fault, and waits.
        for (const { labels } of alerts)
          expect(alertsOf(shipped.name)).toContainEqual(
            expect.objectContaining({ labels, state: 'pending' }),
          );
      }, PATIENCE_MS);
      for (const name of expected) seenFiring.add(name);
    }

    await api.create(ingressClass('edge'));
    await api.create(serverService(ns));
    const service = { name: 'argocd-server', port: 80, tls: false };
    const parent = await api.create(
      exposure(ns, { service, hosts: ['cd.example.com'], ingress: { className: 'edge' } }),
    );
    const ingress = await cluster.sees(cluster.ref('Ingress', parent.metadata.name));
    await firesExactly('NotReady');
    await api.patchStatus(ingress, { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } });
    await firesExactly();

    leader.proxy.intercept = ({ method, url }, response) =>
      method !== 'GET' && url.includes('/ingresses') && refuse(response, 500);
    await api.patch(parent, { spec: { annotations: { team: 'cd' } } });
    await firesExactly('ReconcileErrors', 'OutOfSync', 'NotReady');
    leader.proxy.intercept = undefined;
    await firesExactly();

    const rival = setInterval(
      () => void api.patch(ingress, { metadata: { annotations: { team: 'theirs' } } }, 'rival'),
      100,
    );
    try {
      await firesExactly('Contested', 'OutOfSync', 'NotReady');
      await checkDashboard(JSON.parse(chart.ConfigMap.data[`${NAME}.json`]), prometheus, release);
    } finally {
      clearInterval(rival);
    }
    await firesExactly();

    // A standby that cannot take the Lease is up, and is no leader.
    standby.proxy.intercept = ({ url }, response) => url.includes('/leases') && refuse(response, 500);
    await leader.stop();
    await firesExactly('NoLeader');
    standby.proxy.intercept = undefined;
    await firesExactly();

    expect([...seenFiring].sort()).toEqual(shipped.rules.map(({ alert }) => alert).sort());
  }, 300_000);
});

/** Runs every query as Grafana would, while one exposure's Ingress is contested. */
async function checkDashboard({ templating, panels }, prometheus, release) {
  const variables = { ...release, __rate_interval: '1m' };
  const fill = (text) => text.replace(/\$(\w+)/g, (_, name) => variables[name]);

  for (const { name, query } of templating.list.filter(({ type }) => type === 'query')) {
    const [, series, label] = /^label_values\((.+), (\w+)\)$/.exec(fill(query));
    expect(await prometheus.get(`label/${label}/values`, { 'match[]': series })).toEqual([release[name]]);
  }

  const shown = {};
  for (const { title, targets } of panels) {
    for (const { expr, legendFormat } of targets) {
      const { result } = await prometheus.get('query', { query: fill(expr) });
      const values = result.map(({ value }) => Number(value[1]));
      shown[title] = values;
      expect({ expr, values }).toEqual({ expr, values: expect.arrayContaining([expect.any(Number)]) });
      expect({ expr, values }).toEqual({ expr, values: values.filter(Number.isFinite) });
      for (const [, label] of legendFormat.matchAll(/{{(\w+)}}/g))
        expect(result[0].metric).toHaveProperty(label);
    }
  }
  expect(shown).toMatchObject({
    'Not Ready': [1],
    'Out of sync': [1],
    Contested: [1],
    Refused: [0],
    Leaders: [1],
  });
}
