import { carrierAnnotations, type Exposure } from '../exposure/model.ts';
import type { ClusterView } from '../instance/cluster-view.ts';
import { CHILD_KINDS } from '../kinds/all.ts';
import type { ChildKind } from '../kinds/child-kind.ts';
import { apiVersionOf, type KubeObject, type OwnerReference } from '../object/types.ts';

/** One child as its parent asks for it. */
export interface Desired {
  kind: ChildKind;
  /** The object as it is created. */
  object: KubeObject;
  exposure: Exposure;
}

export function desiredOf(exposure: Exposure, view: ClusterView): Desired[] {
  const { parent, labels } = exposure;
  return CHILD_KINDS.flatMap((kind) =>
    kind.render(exposure, view).map(({ name, spec, annotations: own }) => {
      const annotations = own ? { ...exposure.annotations, ...own } : carrierAnnotations(exposure);
      const metadata = {
        name,
        namespace: parent.metadata.namespace,
        labels,
        annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
        ownerReferences: ownerReferencesTo(parent),
      };
      const apiVersion = apiVersionOf(kind.type.group, kind.type.versions[0]);
      return { kind, exposure, object: { apiVersion, kind: kind.type.kind, metadata, spec } };
    }),
  );
}

/** A parent that was read from a file may have no UID, and a reference without one is invalid. */
function ownerReferencesTo({
  apiVersion,
  kind,
  metadata: { name, uid },
}: KubeObject): OwnerReference[] | undefined {
  return uid ? [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }] : undefined;
}
