// The Grafana dashboard. test/cluster/monitoring.test.ts runs each of its queries in a real Prometheus.
import { NAME } from './chart.ts';

const GRID_WIDTH = 24;
const datasource = { type: 'prometheus', uid: '${datasource}' };

const ours = (metric: string) => `${metric}{namespace=~"$namespace",job=~"$job"}`;
const rate = (metric: string, by: string) => `sum by (${by}) (rate(${ours(metric)}[$__rate_interval]))`;
const increase = (metric: string, by: string) =>
  `sum by (${by}) (increase(${ours(metric)}[$__rate_interval]))`;
const quantile = (q: number, metric: string) => `histogram_quantile(${q}, ${rate(`${metric}_bucket`, 'le')})`;
/** Only the leader counts parents, and during a handover two replicas do. Shards are added up. */
const total = (metric: string, by = '') => `sum by (${by}) (max by (namespace, job, kind) (${ours(metric)}))`;

/** `queries` maps each legend to its PromQL. */
function panel(type: string, title: string, description: string, defaults: object, queries: object) {
  const targets = Object.entries(queries).map(([legendFormat, expr], index) => ({
    refId: 'ABCD'[index],
    expr,
    legendFormat,
    instant: type === 'stat',
  }));
  return { type, title, description, datasource, fieldConfig: { defaults, overrides: [] }, targets };
}

/** A number that has one colour at zero, and another above it. */
function stat(title: string, description: string, expr: string, [atZero, above] = ['green', 'red']) {
  const steps = [
    { color: atZero, value: null },
    { color: above, value: 1 },
  ];
  const defaults = { color: { mode: 'thresholds' }, thresholds: { mode: 'absolute', steps } };
  return panel('stat', title, description, defaults, { [title]: expr });
}

function graph(title: string, description: string, unit: string, queries: object) {
  return panel('timeseries', title, description, { unit, min: 0 }, queries);
}

const ROWS = [
  [
    stat(
      'Not Ready',
      'ArgoCDs and ArgoCDExposures at which Argo CD may be unreachable. The Ready condition says why.',
      total('argocd_ingress_parents_not_ready'),
    ),
    stat(
      'Out of sync',
      'Parents whose children are not as asked. The Synced condition says why.',
      total('argocd_ingress_parents_out_of_sync'),
    ),
    stat(
      'Contested',
      'Children that another writer keeps changing.',
      total('argocd_ingress_contested_children'),
    ),
    stat('Refused', 'Children that may not or cannot be written.', total('argocd_ingress_refused_children')),
    stat(
      'Leaders',
      'There should be one for each release. With none, drift is not repaired.',
      `sum(${ours('leader_election_master_status')}) or vector(0)`,
      ['red', 'green'],
    ),
  ],
  [
    graph('Parents that need attention', 'By kind of parent.', 'short', {
      '{{kind}} not Ready': total('argocd_ingress_parents_not_ready', 'kind'),
      '{{kind}} out of sync': total('argocd_ingress_parents_out_of_sync', 'kind'),
    }),
    graph('Drift repaired', 'Changes by others that were undone.', 'short', {
      '{{kind}}': increase('argocd_ingress_repairs_total', 'kind'),
    }),
    graph('Writes to children', 'There are none while nothing changes.', 'short', {
      '{{reason}}': increase('argocd_ingress_child_writes_total', 'reason'),
    }),
  ],
  [
    graph('Passes', 'One pass reconciles one parent.', 'ops', {
      '{{result}}': rate('controller_runtime_reconcile_total', 'result'),
    }),
    graph('Latency', 'How long a pass waits in the queue, and how long it takes.', 's', {
      'pass, median': quantile(0.5, 'controller_runtime_reconcile_time_seconds'),
      'pass, 99th percentile': quantile(0.99, 'controller_runtime_reconcile_time_seconds'),
      'wait, 99th percentile': quantile(0.99, 'workqueue_queue_duration_seconds'),
    }),
    graph('Queue depth', 'A standby keeps its work queued until it leads.', 'short', {
      '{{pod}}': `sum by (pod) (${ours('workqueue_depth')})`,
    }),
  ],
  [
    graph('API requests', 'By status code. 403 points at RBAC.', 'reqps', {
      '{{code}}': rate('rest_client_requests_total', 'code'),
    }),
    graph('Memory', 'Resident set size.', 'bytes', { '{{pod}}': ours('process_resident_memory_bytes') }),
    graph('CPU', 'In cores.', 'short', { '{{pod}}': rate('process_cpu_seconds_total', 'pod') }),
  ],
];

function layOut(rows: ReturnType<typeof panel>[][]) {
  let y = 0;
  return rows.flatMap((row) => {
    const h = row[0].type === 'stat' ? 4 : 8;
    const edge = (index: number) => Math.round((index * GRID_WIDTH) / row.length);
    const placed = row.map((it, i) => ({ ...it, gridPos: { x: edge(i), y, w: edge(i + 1) - edge(i), h } }));
    y += h;
    return placed;
  });
}

/** Offers only this operator's values, since other controllers have the controller-runtime metrics too. */
function variable(name: string, selector = '') {
  const query = `label_values(argocd_ingress_contested_children${selector}, ${name})`;
  const current = { text: 'All', value: '$__all' };
  return { type: 'query', name, datasource, query, current, refresh: 2, multi: true, includeAll: true };
}

export const dashboard = {
  uid: NAME,
  title: 'Argo CD Ingress Operator',
  description: 'Generated by `npm run generate`.',
  tags: ['argocd', 'ingress'],
  schemaVersion: 39,
  graphTooltip: 1,
  refresh: '1m',
  time: { from: 'now-6h', to: 'now' },
  templating: {
    list: [
      { type: 'datasource', name: 'datasource', query: 'prometheus' },
      variable('namespace'),
      variable('job', '{namespace=~"$namespace"}'),
    ],
  },
  panels: layOut(ROWS).map((it, index) => ({ id: index + 1, ...it })),
};
