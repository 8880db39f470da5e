// Whose an object is, when it has a name that a parent wants.
import { FIELD_MANAGER, MANAGED_BY_LABEL } from '../api/names.ts';
import { DEPLOYMENT_TOOLS } from '../drift/writers.ts';
import { quote } from '../object/text.ts';
import { groupOf, isControlledBy, type KubeObject, type OwnerReference } from '../object/types.ts';
import type { Desired } from '../evaluate/desired.ts';

export type Custody = { is: 'ours' } | { is: 'adoptable' } | { is: 'taken'; by: string };

/** By name, not UID: what an earlier parent of the same name left behind has no other owner. */
function refersTo(owner: OwnerReference, parent: KubeObject): boolean {
  return (
    owner.kind === parent.kind &&
    owner.name === parent.metadata.name &&
    groupOf(owner.apiVersion) === groupOf(parent.apiVersion)
  );
}

export function custodyOf(live: KubeObject, desired: Desired): Custody {
  const { parent } = desired.exposure;
  if (isControlledBy(live, parent)) return { is: 'ours' };
  const by = otherOwner(live, parent) ?? claimingTool(live, parent, desired) ?? otherBackend(live, desired);
  return by ? { is: 'taken', by } : { is: 'adoptable' };
}

function otherOwner(live: KubeObject, parent: KubeObject): string | undefined {
  const owner = live.metadata.ownerReferences?.find((candidate) => !refersTo(candidate, parent));
  return owner && `is owned by ${owner.kind} ${owner.name}`;
}

function claimingTool(live: KubeObject, parent: KubeObject, desired: Desired): string | undefined {
  const { labels, annotations, managedFields = [] } = live.metadata;
  const marks = { ...labels, ...annotations };
  const asked = { ...desired.object.metadata.labels, ...desired.object.metadata.annotations };
  for (const tool of DEPLOYMENT_TOOLS) {
    // A mark that the parent itself asks for is no one else's claim.
    const mark = tool.marks.find((key) => key in marks && marks[key] !== asked[key]);
    if (mark) return `is managed by ${tool.name} (${mark}: ${quote(marks[mark])})`;
    const entry = managedFields.find(({ manager = '' }) => tool.managers.includes(manager));
    if (entry) return `is managed by ${tool.name} (field manager ${quote(entry.manager)})`;
  }
  const managedBy = labels?.[MANAGED_BY_LABEL];
  const ours = [undefined, FIELD_MANAGER, asked[MANAGED_BY_LABEL], parent.metadata.name];
  return ours.includes(managedBy) ? undefined : `is managed by ${quote(managedBy)} (${MANAGED_BY_LABEL})`;
}

function otherBackend(live: KubeObject, { kind, object, exposure }: Desired): string | undefined {
  const wanted = kind.targets(object);
  const actual = kind.targets(live);
  if (actual.length === 0 && wanted.length > 0) return 'does not route to this Argo CD';
  const other = actual.find(
    (target) => !wanted.includes(target) && !exposure.backend.family.includes(target),
  );
  return other === undefined ? undefined : `routes to ${quote(other)}, which is not this Argo CD`;
}
