import type { Finding } from '../diagnose/finding.ts';
import type { Inspection } from './inspect.ts';

export type Summary = Record<
  'objects' | 'drift' | 'default' | 'outOfSync' | 'foreign' | 'unconfirmed' | 'errors',
  number
>;

export function nameOf({ manifest: { object }, namespace }: Inspection): string {
  return `${object.kind} ${[namespace, object.metadata.name].filter(Boolean).join('/')}`;
}

/** It is not drift, and yet Argo CD shows it as OutOfSync under `ServerSideApply=true`. */
export function isFalseDrift({ verdict, outOfSyncUnder }: Finding): boolean {
  return verdict !== 'drift' && outOfSyncUnder.includes('ServerSideApply');
}

export function summaryOf(inspections: Inspection[]): Summary {
  const findings = inspections.flatMap((inspection) => inspection.findings);
  const count = (test: (finding: Finding) => unknown): number => findings.filter(test).length;
  return {
    objects: inspections.length,
    drift: count(({ verdict }) => verdict === 'drift'),
    default: count(({ verdict }) => verdict === 'default'),
    outOfSync: count(isFalseDrift),
    foreign: count(({ verdict }) => verdict === 'foreign'),
    unconfirmed: count(({ isUnconfirmed }) => isUnconfirmed),
    errors: inspections.filter(({ status }) => status === 'Error').length,
  };
}

export function exitCodeOf(inspections: Inspection[], failOn: string[]): number {
  if (inspections.some(({ status }) => status === 'Error')) return 2;
  const fails = ({ verdict, cause, outOfSyncUnder, isUnconfirmed }: Finding): boolean => {
    const isDrift = verdict === 'drift';
    const isOutOfSync = outOfSyncUnder.length > 0;
    return (
      (isDrift && failOn.includes('drift')) ||
      (isOutOfSync && failOn.includes('out-of-sync')) ||
      (isUnconfirmed === true && failOn.includes('unconfirmed')) ||
      // Nearly every object has a harmless default, so a cause counts only where it has an effect.
      ((isDrift || isOutOfSync) && failOn.includes(cause))
    );
  };
  return Number(inspections.some(({ findings }) => findings.some(fails)));
}
