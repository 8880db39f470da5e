// Whether a controller is behind a value: by evidence on the object first, then by the table of writers.
import { groupKindOf } from '../drift/built-in.ts';
import type { Place } from '../drift/places.ts';
import { isBlank } from '../drift/values.ts';
import {
  BOOKKEEPING,
  CA_BUNDLES,
  CA_INJECTION,
  CONTROLLERS,
  type PathPattern,
  type Writer,
} from '../drift/writers.ts';
import { textAt, valueAt } from '../object/path.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object/types.ts';
import type { Evidence } from './finding.ts';
import { type History, isInteractive } from './history.ts';

export interface ObjectContext extends Evidence {
  live: KubeObject;
  history: History;
}

/** The tool that keeps its own records in this label or annotation. */
export function bookkeeperOf(place: Place, { live }: ObjectContext): string | undefined {
  return writerIn(BOOKKEEPING, place, live)?.name;
}

/** The controller that set the live value here, as a phrase for people. */
export function controllerOf(place: Place, context: ObjectContext): string | undefined {
  const { live, history, foreignManagers = [] } = context;
  const { owners } = place.ownership;
  const isSetBy = (test: (owner: ManagedFieldsEntry) => boolean): boolean =>
    owners.length > 0 && owners.every(test);
  if (isSetBy(({ manager = '' }) => foreignManagers.includes(manager))) return owners[0]?.manager;

  // What the applier owns came from a manifest, whoever else may write there.
  const isApplied = isSetBy((owner) => history.appliers.includes(owner));
  if (isApplied && (place.expected !== undefined || history.isServerSide)) return undefined;
  if (!isApplied && !owners.some(isInteractive)) {
    const shown = controllerByEvidence(place, context);
    if (shown) return shown;
  }
  const writer = writerIn(CONTROLLERS, place, live);
  if (writer && !(isApplied && writer.managers)) return writer.name;
  const reconciles = isSetBy((owner) => !isInteractive(owner) && writesStatus(owner, live));
  return reconciles && !isApplied ? `the object's controller` : undefined;
}

/** A chart asks for a CA bundle with an empty one, or with an encoded line break where the server wants a value. */
export function isPlaceholder({ above, expected }: Place): boolean {
  return above?.step.live === 'caBundle' && (expected === '' || expected === 'Cg==');
}

function controllerByEvidence(place: Place, { live, autoscalers = [] }: ObjectContext): string | undefined {
  const steps = namesOf(place);
  if (steps[0] === 'rules' && valueAt(live, ['aggregationRule'])) return 'role aggregation';

  const isInjected = Object.keys({ ...live.metadata.annotations, ...live.metadata.labels }).some((key) =>
    CA_INJECTION.test(key),
  );
  const bundles = live.kind === 'ConfigMap' ? [['data', 'service-ca.crt']] : CA_BUNDLES;
  if ((isInjected || isPlaceholder(place)) && bundles.some((pattern) => matches(pattern, steps))) {
    return 'a CA injector';
  }

  const isScale =
    steps.join() === 'spec,replicas' ||
    place.ownership.owners.some(({ subresource }) => subresource === 'scale');
  const autoscaler = isScale ? autoscalers.find((it) => scales(it, live, place.live)) : undefined;
  return autoscaler && `${autoscaler.kind} ${autoscaler.metadata.name}`;
}

function scales(autoscaler: KubeObject, target: KubeObject, replicas: unknown): boolean {
  const { kind, metadata } = autoscaler;
  if (kind !== 'HorizontalPodAutoscaler' && kind !== 'ScaledObject') return false;
  const reference = valueAt(autoscaler, ['spec', 'scaleTargetRef']);
  const isTarget =
    textAt(reference, ['name']) === target.metadata.name &&
    (textAt(reference, ['kind']) ?? 'Deployment') === target.kind &&
    (metadata.namespace || target.metadata.namespace) === target.metadata.namespace;
  // A plain HPA never scales to zero, and stops working when someone else does.
  const reachesZero =
    kind === 'ScaledObject' ||
    valueAt(autoscaler, ['spec', 'minReplicas']) === 0 ||
    metadata.ownerReferences?.some((owner) => owner.kind === 'ScaledObject') === true;
  return isTarget && (replicas !== 0 || reachesZero);
}

function writesStatus({ manager }: ManagedFieldsEntry, { metadata }: KubeObject): boolean {
  return (metadata.managedFields ?? []).some(
    (entry) => entry.manager === manager && entry.subresource === 'status',
  );
}

function writerIn(table: Writer[], place: Place, live: KubeObject): Writer | undefined {
  const { owners } = place.ownership;
  const steps = namesOf(place);
  const kind = groupKindOf(live);
  return table.find(
    ({ managers, kinds, paths, overwrites = false }) =>
      (overwrites || isBlank(place.expected ?? '')) &&
      (kinds?.includes(kind) ?? true) &&
      paths.some((pattern) => matches(pattern, steps)) &&
      (!managers || (owners.length > 0 && owners.every(({ manager = '' }) => managers.test(manager)))),
  );
}

/** The path, with each list item under its name. */
function namesOf({ above, live }: Place): string[] {
  if (!above) return [];
  const step = above.step.live;
  return [...namesOf(above.place), typeof step === 'string' ? step : (textAt(live, ['name']) ?? '')];
}

function matches(pattern: PathPattern, steps: string[]): boolean {
  return pattern.every((wanted, index) => {
    const step = steps[index];
    return step !== undefined && (typeof wanted === 'string' ? wanted === step : wanted.test(step));
  });
}
