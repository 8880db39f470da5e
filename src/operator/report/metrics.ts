import type { Problem } from '../../api/problem.ts';
import { PARENT_TYPES } from '../../api/resources.ts';
import { CHILD_KINDS } from '../../kinds/all.ts';
import type { WriteSummary } from '../../plan/summary.ts';
import { type ReconcileResult, RuntimeMetrics } from '../../runtime/metrics.ts';
import { parseParentKey } from '../jobs.ts';
import { type PassResult, problemsIn, type StepResult } from '../reconcile/pass.ts';

type Reason = Problem['reason'];

const WRITE_REASONS: WriteSummary['reason'][] = ['Created', 'Updated', 'Adopted', 'DriftRepaired', 'Deleted'];
const REFUSED: Reason[] = ['NameTaken', 'ImmutableField', 'Rejected', 'ReservedName'];
const TERMINAL: Reason[] = [
  'InvalidSpec',
  'ReservedName',
  'RedirectLoop',
  'ProtocolMismatch',
  'Rejected',
  'NotSupported',
  'AccessControlIgnored',
  'WebhookTooWide',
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
  /** The reasons for which each parent is out of sync, one for each child. */
  readonly #outOfSync = new Map<string, Reason[]>();
  readonly #notReady = new Set<string>();

  constructor() {
    super('argocd-ingress');
    // A series that starts at 1 would hide its first increase.
    for (const { kind } of CHILD_KINDS.map(({ type }) => type)) {
      this.#repairs.inc({ kind }, 0);
      for (const reason of WRITE_REASONS) this.#writes.inc({ kind, reason }, 0);
    }
    this.#countChildren('argocd_ingress_contested_children', 'Children that another writer keeps changing.', [
      'Contested',
    ]);
    this.#countChildren(
      'argocd_ingress_refused_children',
      'Children that may not or cannot be written.',
      REFUSED,
    );
    this.#countParents(
      'argocd_ingress_parents_out_of_sync',
      'Parents that are neither in sync nor paused.',
      () =>
        [...this.#outOfSync]
          .filter(([, reasons]) => reasons.some((reason) => reason !== 'Paused'))
          .map(([key]) => key),
    );
    this.#countParents(
      'argocd_ingress_parents_not_ready',
      'Parents whose Ready condition is False or Unknown.',
      () => [...this.#notReady],
    );
  }

  passed(key: string, result: PassResult, tookMs: number): void {
    const steps = result.is === 'waiting' ? [] : result.steps;
    for (const { kind, reason, cause } of steps.flatMap(({ write }) => write ?? [])) {
      this.#writes.inc({ kind, reason });
      if (cause === 'repair') this.#repairs.inc({ kind });
    }
    this.reconciled(
      resultOf(steps),
      tookMs,
      steps.flatMap(problemsIn).some(({ reason }) => TERMINAL.includes(reason)),
    );
    if (result.is !== 'settled') return;

    this.forget(key);
    const { findings, status } = result;
    if (findings.problems.length > 0) {
      this.#outOfSync.set(
        key,
        findings.problems.map(({ reason }) => reason),
      );
    }
    if (status.conditions && status.conditions.Ready.status !== 'True') this.#notReady.add(key);
  }

  threw(tookMs: number): void {
    this.reconciled('error', tookMs, false);
  }

  forget(key: string): void {
    this.#outOfSync.delete(key);
    this.#notReady.delete(key);
  }

  #countChildren(name: string, help: string, reasons: Reason[]): void {
    this.gauge(name, help, [], () => [
      [{}, [...this.#outOfSync.values()].flat().filter((reason) => reasons.includes(reason)).length],
    ]);
  }

  #countParents(name: string, help: string, keys: () => string[]): void {
    this.gauge(name, help, ['kind'], () => {
      const types = keys().map((key) => parseParentKey(key)[0]);
      return PARENT_TYPES.map((type) => [
        { kind: type.kind },
        types.filter((other) => other === type).length,
      ]);
    });
  }
}

function resultOf(steps: StepResult[]): ReconcileResult {
  if (steps.some((step) => 'hasFailed' in step && step.hasFailed)) return 'error';
  if (steps.some(({ is }) => is === 'retrying')) return 'requeue';
  return steps.some((step) => 'retryInMs' in step && step.retryInMs !== undefined)
    ? 'requeue_after'
    : 'success';
}
