import { formatTrail } from '../drift/compare.ts';
import { toJson } from '../object/json.ts';
import { formatPath } from '../object/path.ts';
import type { Explanation, Reason } from './explanation.ts';
import { groupsOf, summaryOf } from './fleet.ts';

export function jsonReport(fleet: Explanation[]): string {
  const report = {
    summary: summaryOf(fleet),
    applications: fleet.map(applicationOf),
    groups: groupsOf(fleet),
  };
  return `${toJson(report, 2)}\n`;
}

function applicationOf({ objects, patch, ...application }: Explanation): object {
  return {
    ...application,
    objects: objects
      .filter(({ reasons }) => reasons.length > 0)
      .map(({ resource, reasons }) => ({
        ...resource,
        cause: reasons[0]?.cause,
        differences: reasons.map(differenceOf),
      })),
    missedDrift: objects
      .filter(({ missed }) => missed.length > 0)
      .map(({ resource, missed }) => ({ ...resource, differences: missed.map(differenceOf) })),
    patch,
  };
}

function differenceOf(reason: Reason): object {
  const { cause, detail, trail, expected, live, manager, nearest, isUnconfirmed, cures, patchedBy } = reason;
  return {
    cause,
    detail,
    path: formatTrail(trail),
    expected: expected ?? null,
    live: live ?? null,
    manager: manager ?? null,
    nearest: nearest && formatPath(nearest),
    unconfirmed: isUnconfirmed,
    cures,
    patchedBy,
  };
}
