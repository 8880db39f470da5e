import { unknownIngressFields } from '../api/argocd.ts';
import { objectName } from '../api/formats.ts';
import type { Problem } from '../api/problem.ts';
import { isParent, TYPES_READ } from '../api/resources.ts';
import { type Claim, claimsOf, compete, conflictProblem } from '../evaluate/claims.ts';
import { evaluate } from '../evaluate/evaluate.ts';
import { ENDPOINTS } from '../exposure/endpoints.ts';
import { viewOfObjects } from '../instance/cluster-view.ts';
import { printYaml } from '../manifests/dialect.ts';
import { InputError, type Manifest } from '../manifests/parse.ts';
import { keyOfObject } from '../object/keys.ts';
import { quote } from '../object/text.ts';
import { groupOf, type KubeObject, type ResourceType } from '../object/types.ts';
import { readInput } from './input.ts';
import type { InputFlags } from './shared-options.ts';
import { warn } from './warn.ts';

export interface RenderFlags extends InputFlags {
  namespace?: string;
}

/** By host. */
type Claimed = Map<string, { claim: Claim; by: string }[]>;

/** For these, the object or the setting may well be in the cluster. */
const UNSEEN: Problem['reason'][] = ['ArgoCDNotFound', 'ServiceNotFound', 'ServerSettingsUnknown'];

export async function render(flags: RenderFlags): Promise<void> {
  const manifests = await readManifests(flags);
  const parents = manifests.filter(({ object }) => isParent(object));
  const viewIn = viewOfObjects(manifests.map(({ object }) => object));

  const children: KubeObject[] = [];
  const claimed: Claimed = new Map();
  const warnings = parents.length > 0 ? [] : ['the input holds no ArgoCD and no ArgoCDExposure'];
  for (const { object: parent, document, at } of parents) {
    if (!objectName.safeParse(parent.metadata.name).success) {
      throw new InputError(
        document,
        [...at, 'metadata', 'name'],
        `${parent.kind}: metadata.name ${quote(parent.metadata.name)} is not a valid Kubernetes name`,
      );
    }
    const view = viewIn(parent.metadata.namespace);
    const { intents, advice } = evaluate(parent, view);
    const problems = intents.flatMap((intent) => {
      if (intent.is === 'refused') {
        throw new InputError(
          document,
          [...at, ...(intent.problem.field ?? [])],
          describe(parent, intent.problem),
        );
      }
      if (intent.is === 'disabled') return [];
      children.push(...intent.children.map(({ object }) => object));
      const claims = intent.children.flatMap(({ object }) => claimsOf(object, parent, view));
      return [...intent.problems, ...conflictWithEarlier(claims, parent, claimed)];
    });
    warnings.push(
      ...[...misspellings(parent), ...problems, ...advice].map(
        (problem) => `${document.file}: ${describe(parent, problem)}`,
      ),
    );
  }
  warnings.forEach(warn);
  process.stdout.write(children.map(printYaml).join('---\n'));
}

function misspellings(parent: KubeObject): Problem[] {
  return Object.values(ENDPOINTS).flatMap(({ upstream, section }) =>
    upstream ? unknownIngressFields(parent, section) : [],
  );
}

/** Adds `claims` to `claimed`, and gives the first conflict that they bring. */
function conflictWithEarlier(claims: Claim[], parent: KubeObject, claimed: Claimed): Problem[] {
  const conflicts = claims.flatMap((claim) => {
    const rival = claimed.get(claim.host)?.find((earlier) => compete(claim, earlier.claim));
    return rival ? conflictProblem(claim, rival.claim, rival.by, false) : [];
  });
  for (const claim of claims) {
    const earlier = claimed.get(claim.host) ?? [];
    earlier.push({ claim, by: `${parent.kind} ${parent.metadata.name}` });
    claimed.set(claim.host, earlier);
  }
  return conflicts.slice(0, 1);
}

/** As with `kubectl apply`, the last of two definitions wins. */
async function readManifests(flags: RenderFlags): Promise<Manifest[]> {
  const typeLike = (kind: string): ResourceType | undefined =>
    TYPES_READ.find((type) => type.kind.toLowerCase() === kind.toLowerCase());
  const manifests = new Map<string, Manifest>();
  for (const manifest of (await readInput(flags, (kind) => typeLike(kind) !== undefined)).manifests) {
    const { apiVersion, kind, metadata } = manifest.object;
    const type = typeLike(kind);
    if (type?.group !== groupOf(apiVersion)) continue;
    if (type.kind !== kind) {
      throw new InputError(
        manifest.document,
        [...manifest.at, 'kind'],
        `kind: "${kind}" is spelled ${type.kind}`,
      );
    }
    metadata.namespace ||= flags.namespace;
    manifests.set(keyOfObject(manifest.object), manifest);
  }
  return [...manifests.values()];
}

function describe(parent: KubeObject, { reason, message }: Problem): string {
  const hint = UNSEEN.includes(reason) ? ' (render sees only the objects that -f gives it)' : '';
  return `${parent.kind} ${parent.metadata.name}: ${message}${hint}`;
}
