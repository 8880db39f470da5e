import type { Problem } from '../api/problem.ts';
import { compare, type Difference } from '../drift/compare.ts';
import { trailTo } from '../drift/places.ts';
import { isEmpty } from '../drift/values.ts';
import type { Desired } from '../evaluate/desired.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { isUnder } from '../kinds/child-kind.ts';
import { formatPath, valueAt } from '../object/path.ts';
import { quote } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { custodyOf } from './custody.ts';
import { holdOn, holdProblem } from './first-contact.ts';
import { managerFor, takenOver } from './managers.ts';
import { mergePatch } from './patch.ts';
import { childPolicy } from './policy.ts';
import { type ChildId, idOf, nameOf, type Step, whyUntouchable } from './steps.ts';

/** What to do about one wanted child. */
export function planChild(desired: Desired, live: KubeObject | undefined, view: ClusterView): Step {
  const child = idOf(desired.object);
  if (!live) return { action: 'create', child, desired };

  const custody = custodyOf(live, desired);
  if (custody.is === 'taken') {
    const message = `${nameOf(child)} ${custody.by}; it is left alone until it is deleted or released`;
    return { action: 'refuse', child, problem: { reason: 'NameTaken', message } };
  }
  const problem = whyUntouchable(live);
  return problem
    ? { action: 'refuse', child, problem, live }
    : planPatch(desired, live, custody.is === 'adoptable', view);
}

function planPatch(desired: Desired, live: KubeObject, adopts: boolean, view: ClusterView): Step {
  const child = idOf(desired.object);
  const { immutable, unclearable } = desired.kind.fields ?? {};
  const policy = childPolicy(desired, live, view);
  const driftFrom = (expected: KubeObject): Difference[] =>
    compare({ expected, live }, policy).filter(({ verdict }) => verdict === 'drift');

  const asked = expectedOn(desired, live);
  const hold = holdOn(desired, asked, live, driftFrom);
  const expected = hold?.kept ?? asked;
  const differences = driftFrom(expected);

  const stuck = differences.find(
    ({ path, expected: value }) => value === undefined && isUnder(path, unclearable),
  );
  if (stuck && !adopts) {
    return {
      action: 'delete',
      child,
      live,
      why: `since ${formatPath(stuck.path)} cannot be cleared in place`,
    };
  }

  const problems = [
    ...(hold ? [holdProblem(desired, hold)] : []),
    ...differences
      .filter(({ path }) => isUnder(path, immutable))
      .map((fixed) => immutableProblem(child, fixed)),
  ];
  const drift = differences.filter(({ path }) => !isUnder(path, immutable));
  if (adopts) drift.push(ownerDifference(desired.object, live));
  const manager = managerFor(hold?.held ?? []);
  const managedFields = takenOver(desired, live, manager);
  if (drift.length === 0 && !managedFields) return { action: 'unchanged', child, desired, live, problems };

  const metadata = { ...expected.metadata, ownerReferences: desired.object.metadata.ownerReferences };
  const patch = mergePatch({ ...expected, metadata }, live, drift, managedFields);
  return { action: 'patch', child, desired, live, drift, patch, manager, adopts, problems };
}

/** What a child that exists should be. Annotations that are set only at creation stay where they are found. */
function expectedOn({ object, exposure }: Desired, live: KubeObject): KubeObject {
  const { initialAnnotations } = exposure;
  const found = Object.entries(live.metadata.annotations ?? {}).filter(
    ([key, value]) => valueAt(initialAnnotations, [key]) === value,
  );
  const asked = initialAnnotations
    ? { ...Object.fromEntries(found), ...exposure.annotations }
    : object.metadata.annotations;
  // Owners are a matter of custody, not of comparison.
  return {
    ...object,
    metadata: {
      ...object.metadata,
      annotations: isEmpty(asked) ? undefined : asked,
      ownerReferences: undefined,
    },
  };
}

function ownerDifference(expected: KubeObject, live: KubeObject): Difference {
  const owners = (object: KubeObject): string[] | undefined =>
    object.metadata.ownerReferences?.map(({ kind, name, uid }) => `${kind} ${name} (${uid})`);
  const path = ['metadata', 'ownerReferences'];
  return {
    path,
    trail: trailTo(path),
    expected: owners(expected),
    live: owners(live),
    manager: undefined,
    verdict: 'drift',
  };
}

function immutableProblem(child: ChildId, { path, expected, live }: Difference): Problem {
  const cause = `${formatPath(path)} is immutable and cannot go from ${quote(live)} to ${quote(expected)}`;
  const message = `${nameOf(child)}: ${cause}; set it back, or delete the ${child.type.kind} when an outage suits you`;
  return { reason: 'ImmutableField', message };
}
