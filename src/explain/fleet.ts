// Many Applications, grouped by what is wrong with them.
import { groupBy } from '../object/group.ts';
import type { ResourceKey } from './argocd/types.ts';
import { type Advice, bySeverity, type Explanation, nameOf, type Reason } from './explanation.ts';
import { type InstanceSetting, instanceSettings } from './instance-settings.ts';

/** The cure for these causes depends on the object's kind, so each kind gets a group. */
const BY_KIND: Reason['cause'][] = ['ServerDefault', 'AdmissionRewrite', 'ControllerOwned', 'DiscardedField'];

export interface Group {
  cause: Reason['cause'];
  kinds: string[];
  applications: string[];
  /** Those that hold for every member. */
  cures: Advice[];
  settings: InstanceSetting[];
}

interface Member {
  application: string;
  resource: ResourceKey;
  reason: Reason;
}

/** The largest group comes first. An Application is in one group for each of its causes. */
export function groupsOf(fleet: Explanation[]): Group[] {
  const members = fleet
    .filter(({ status }) => status === 'OutOfSync')
    .flatMap((application) =>
      application.objects.flatMap(({ resource, reasons }) =>
        reasons.map((reason): Member => ({ application: nameOf(application), resource, reason })),
      ),
    );
  return [...groupBy(members, keyOf).values()]
    .flatMap((group) => (group[0] ? groupOf(group[0], group, fleet) : []))
    .sort((one, other) => other.applications.length - one.applications.length || bySeverity(one, other));
}

function keyOf({ resource: { group, kind }, reason: { cause, cures, patchedBy } }: Member): string {
  return JSON.stringify(
    BY_KIND.includes(cause) ? [cause, group, kind, patchedBy] : [cause, cures?.[0]?.type],
  );
}

function groupOf(first: Member, members: Member[], fleet: Explanation[]): Group {
  const reasons = members.map(({ reason }) => reason);
  return {
    cause: first.reason.cause,
    kinds: [...new Set(members.map(({ resource }) => resource.kind))],
    applications: [...new Set(members.map(({ application }) => application))],
    cures: (first.reason.cures ?? []).filter(({ text }) =>
      reasons.every(({ cures }) => cures?.some((it) => it.text === text)),
    ),
    settings: instanceSettings(first.resource, reasons, fleet),
  };
}

export function summaryOf(
  fleet: Explanation[],
): Record<'applications' | 'synced' | 'outOfSync' | 'errors', number> {
  const count = (wanted: Explanation['status']): number =>
    fleet.filter(({ status }) => status === wanted).length;
  return {
    applications: fleet.length,
    synced: count('Synced'),
    outOfSync: count('OutOfSync'),
    errors: count('Error'),
  };
}
