import type { Problem } from '../api/problem.ts';
import { PARENT_TYPES } from '../api/resources.ts';
import { CHILD_KINDS } from '../render/desired.ts';
import { type ReconcileResult, RuntimeMetrics } from '../runtime/metrics.ts';
import type { Outcome } from './executor.ts';

const REFUSED: Problem['reason'][] = ['NameTaken', 'ImmutableField', 'Rejected', 'ReservedName'];
const TERMINAL: Problem['reason'][] = [
  'InvalidSpec',
  'ReservedName',
  'RedirectLoop',
  'ProtocolMismatch',
  'Rejected',
];

/** No label holds a name from the cluster, so the number of series is fixed. */
export class OperatorMetrics extends RuntimeMetrics {
  readonly #repairs = this.counter(
    'argocd_ingress_repairs_total',
    'Drift that was repaired, by kind of child.',
    ['kind'],
  );
  readonly #writes = this.counter(
    'argocd_ingress_child_writes_total',
    'Writes to children, by kind and reason.',
    ['kind', 'reason'],
  );

  constructor() {
    super('argocd-ingress');
    for (const { type } of CHILD_KINDS) this.#repairs.inc({ kind: type.kind }, 0);
  }

  passed(outcomes: Outcome[], tookMs: number): void {
    for (const { kind, reason } of outcomes.flatMap(({ account }) => account ?? [])) {
      this.#writes.inc({ kind, reason });
      if (reason === 'DriftRepaired') this.#repairs.inc({ kind });
    }
    this.reconciled(
      resultOf(outcomes),
      tookMs,
      outcomes.some(({ problem }) => problem && TERMINAL.includes(problem.reason)),
    );
  }

  exposeProblems(outOfSync: ReadonlyMap<string, Problem['reason'][]>): void {
    const count = (wanted: Problem['reason'][]): number =>
      [...outOfSync.values()].flat().filter((reason) => wanted.includes(reason)).length;
    this.gauge(
      'argocd_ingress_contested_children',
      'Children that another writer keeps changing.',
      [],
      () => [[{}, count(['Contested'])]],
    );
    this.gauge('argocd_ingress_refused_children', 'Children that may not or cannot be written.', [], () => [
      [{}, count(REFUSED)],
    ]);
    this.gauge(
      'argocd_ingress_parents_out_of_sync',
      'Parents that are neither in sync nor paused.',
      ['kind'],
      () => {
        const keys = [...outOfSync]
          .filter(([, reasons]) => reasons.some((reason) => reason !== 'Paused'))
          .map(([key]) => key);
        return PARENT_TYPES.map(({ kind }) => [
          { kind },
          keys.filter((key) => key.startsWith(`${kind}/`)).length,
        ]);
      },
    );
  }
}

function resultOf(outcomes: Outcome[]): ReconcileResult {
  if (outcomes.some(({ hasFailed, error }) => hasFailed ?? error)) return 'error';
  if (outcomes.some(({ isUndecided }) => isUndecided)) return 'requeue';
  return outcomes.some(({ retryInMs }) => retryInMs !== undefined) ? 'requeue_after' : 'success';
}
