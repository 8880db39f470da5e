// From a manifest and its live object to differences with causes. Pure: the caller gathers the evidence.
import { groupKindOf } from '../drift/built-in.ts';
import { differingPlaces, formatTrail, located } from '../drift/compare.ts';
import { partsOf, type Place, trailOf, trailTo } from '../drift/places.ts';
import { isEmpty, isSame } from '../drift/values.ts';
import { formatPath, isRecord, type Path, valueAt } from '../object/path.ts';
import type { KubeObject } from '../object/types.ts';
import { DEFAULT } from './classification.ts';
import { classify } from './classify.ts';
import { bookkeeperOf, controllerOf, type ObjectContext } from './controllers.ts';
import { withDefaults, withGeneratedSelector } from './defaults.ts';
import { type Diagnosis, type Evidence, objectFinding } from './finding.ts';
import { withArgoDiff } from './argo-diff.ts';
import { History, LAST_APPLIED } from './history.ts';
import { nullsOf } from './nulls.ts';
import { withRefusals } from './refusals.ts';
import { isMask, isSecret, redacted, withStringDataFolded } from './secrets.ts';
import { type Classified, outOfSyncUnder } from './strategies.ts';
import { unknownFields } from './unknown-fields.ts';
import { isOmittedZero } from './zeros.ts';

export function diagnose(given: Evidence): Diagnosis {
  const evidence = { ...given, manifest: withStringDataFolded(given.manifest) };
  const { manifest, live, argo } = evidence;
  const { findings, unexplained } = live ? ofLive({ ...evidence, live }) : ofMissing(evidence);
  return {
    findings: findings.map((finding) =>
      redacted(live ?? manifest, argo && !live ? { ...finding, isInArgoDiff: true } : finding),
    ),
    unexplained: unexplained.map((difference) => redacted(live ?? manifest, difference)),
  };
}

function ofMissing(evidence: Evidence): Diagnosis {
  const discarded = withUnknownFields([], evidence).map((it) => ({ ...objectFinding(it.cause), ...it }));
  const findings = withRefusals(discarded, evidence, evidence.isServerSideApply ?? true);
  const isRefused = findings.some(({ cause }) => cause === 'SyncRefused');
  const detail = `missing from the cluster${evidence.isNamespaceMissing ? ', and so is its namespace' : ''}`;
  const pending = isRefused ? [] : [objectFinding('PendingChange', detail)];
  return { findings: [...pending, ...findings], unexplained: [] };
}

function ofLive(evidence: Evidence & { live: KubeObject }): Diagnosis {
  const { manifest, live, argo } = evidence;
  const context = { ...evidence, history: new History(manifest, live, evidence) };
  const classified = withNulls(withUnknownFields(differencesOf(context), evidence), context);
  const findings = withRefusals(
    classified.map((finding) => ({ ...finding, outOfSyncUnder: outOfSyncUnder(live, finding, classified) })),
    evidence,
    evidence.isServerSideApply ?? context.history.isServerSide,
  );
  return argo ? withArgoDiff(findings, live, argo) : { findings, unexplained: [] };
}

function differencesOf(context: ObjectContext): Classified[] {
  const { manifest, live, schema, dryRun } = context;
  const predicted = withDefaults(manifest, live, schema);
  // A Job can only be tried out under another name and UID.
  const defaulted =
    dryRun && groupKindOf(live) === 'Job.batch' ? withGeneratedSelector(dryRun, live) : dryRun;
  const classified = differingPlaces({ expected: manifest, live, defaulted: defaulted ?? predicted, schema })
    .flatMap((place) => splitByWriter(place, context))
    .filter((place) => place.above?.step.live !== LAST_APPLIED)
    .filter(
      (place) =>
        !(isSecret(manifest) && isMask(place.expected) && place.live !== undefined && !isMask(place.live)),
    )
    .map((place): Classified => {
      const difference = located(place);
      return {
        ...difference,
        atomicValue: atomicValueAround(place),
        hasDefault: place.defaulted !== undefined,
        ...(isInClearedMap(place, difference.path) && { isInClearedMap: true }),
        ...classify({ ...context, place, difference, predicted }),
      };
    });
  return withDefaultsBesideEdits(classified, context);
}

/** The path of the outermost atomic list or map that holds the place, if there is one. */
function atomicValueAround(place: Place): string | undefined {
  if (!place.ownership.isAtomic) return undefined;
  return (place.above && atomicValueAround(place.above.place)) ?? formatTrail(trailOf(place));
}

/** Another edit explains why a person owns an atomic value. A field that was added to it is then more likely a default. */
function withDefaultsBesideEdits(classified: Classified[], { history }: ObjectContext): Classified[] {
  const edits = classified.filter(
    (it) => it.cause === 'ManualEdit' && it.verdict === 'drift' && it.atomicValue,
  );
  const doubtful = new Set(edits.filter((it) => it.isUnconfirmed && it.expected === undefined));
  const edited = new Set(
    edits
      .filter((it) => !doubtful.has(it) && history.wasApplied(it.trail, it.expected) !== false)
      .map((it) => it.atomicValue),
  );
  return classified.map((it) =>
    doubtful.has(it) && edited.has(it.atomicValue) ? { ...it, ...DEFAULT } : it,
  );
}

function isInClearedMap({ above, isBuiltIn }: Place, path: Path): boolean {
  if (!isBuiltIn || !above?.place.isMentioned || path[0] === 'metadata' || typeof path.at(-2) !== 'string') {
    return false;
  }
  return isOmittedZero(path.slice(0, -1), above.place.expected ?? {});
}

/** A map or a list that was added whole is taken apart if a controller accounts for some of it. */
function splitByWriter(place: Place, context: ObjectContext): Place[] {
  const { expected, defaulted, live } = place;
  const isKnown = (part: Place): boolean =>
    Boolean(bookkeeperOf(part, context) ?? controllerOf(part, context));
  const isAdded = isEmpty(expected ?? {}) && typeof live === 'object' && !isSame(defaulted, live);
  if (!isAdded || isKnown(place)) return [place];
  const parts = partsOf({ ...place, defaulted: isRecord(live) ? {} : [] })?.parts ?? [];
  const split = parts.flatMap((part) => splitByWriter(part, context));
  return split.some(isKnown) ? split : [place];
}

/** A field that the schema does not know is a `DiscardedField`, whatever cause it was given before. */
function withUnknownFields(classified: Classified[], { manifest, live, schema }: Evidence): Classified[] {
  const byPath = new Map(classified.map((it) => [formatPath(it.trail.map((step) => step.expected)), it]));
  const discarded = unknownFields(manifest, schema).flatMap(({ path, value, nearest }): Classified[] => {
    const found = byPath.get(formatPath(path));
    // If the server has stored it, the schema is out of date.
    if ((found ? found.live : valueAt(live, path)) !== undefined) return [];
    const where = found ?? {
      path,
      trail: trailTo(path),
      expected: value,
      live: undefined,
      manager: undefined,
    };
    return [
      {
        ...where,
        verdict: 'drift',
        cause: 'DiscardedField',
        nearest,
        detail: undefined,
        isUnconfirmed: undefined,
      },
    ];
  });
  const replaced = new Set(discarded.map(({ trail }) => trail));
  return [...discarded, ...classified.filter(({ trail }) => !replaced.has(trail))];
}

/** Adds the nulls that the server dropped, and marks the values that were put in the place of one. */
function withNulls(classified: Classified[], { manifest, live }: ObjectContext): Classified[] {
  const nulls = nullsOf(manifest, live);
  const paths = new Set(nulls.map(({ path }) => formatPath(path)));
  if (nulls.length === 0) return classified;
  return [
    ...classified.map((it) =>
      it.expected === undefined && paths.has(formatPath(it.path)) ? { ...it, expected: null } : it,
    ),
    ...nulls.filter((it) => it.live === undefined).map((it) => ({ ...it, ...DEFAULT })),
  ];
}
