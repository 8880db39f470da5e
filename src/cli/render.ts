import type { Problem } from '../api/problem.ts';
import { INGRESS, isParent, PARENT_TYPES, SERVICE } from '../api/resources.ts';
import { intentsOf } from '../exposure/intents.ts';
import type { Surroundings } from '../exposure/model.ts';
import { warningsOf } from '../exposure/warnings.ts';
import { printYaml } from '../manifests/dialect.ts';
import { InputError, type Manifest, parseManifests } from '../manifests/parse.ts';
import { keyOf, keyOfObject } from '../object/keys.ts';
import { groupOf, type KubeObject, type ResourceType } from '../object/types.ts';
import { desiredOf } from '../render/desired.ts';
import { readDocuments } from './input.ts';
import { warn } from './warn.ts';

export interface RenderFlags {
  filename: string[];
  namespace?: string;
}

/** The others are read only for what they tell about a parent: its backend's ports, and how a long name is spelled. */
const TYPES_READ = [...PARENT_TYPES, SERVICE, INGRESS];

export async function render(flags: RenderFlags): Promise<void> {
  const manifests = await readManifests(flags);
  const parents = [...manifests.values()].filter(({ object }) => isParent(object));

  const children: KubeObject[] = [];
  const warnings = parents.length > 0 ? [] : ['the input holds no ArgoCD and no ArgoCDExposure'];
  for (const { object: parent, document, at } of parents) {
    const around = surroundingsIn(manifests, parent.metadata.namespace);
    const intents = intentsOf(parent, around);
    for (const { exposure, refusal } of intents) {
      if (refusal) {
        throw new InputError(document, [...at, ...(refusal.field ?? [])], describe(parent, refusal));
      }
      if (exposure) children.push(...desiredOf(parent, exposure).map(({ object }) => object));
    }
    for (const warning of warningsOf(parent, intents, around)) {
      warnings.push(`${document.file}: ${describe(parent, warning)}`);
    }
  }
  warnings.forEach(warn);
  process.stdout.write(children.map(printYaml).join('---\n'));
}

/** By kind, namespace and name. As with `kubectl apply`, the last of two definitions wins. */
async function readManifests(flags: RenderFlags): Promise<Map<string, Manifest>> {
  const typeLike = (kind: string): ResourceType | undefined =>
    TYPES_READ.find((type) => type.kind.toLowerCase() === kind.toLowerCase());
  const documents = await readDocuments(flags.filename);
  const manifests = new Map<string, Manifest>();
  for (const manifest of parseManifests(documents, (kind) => typeLike(kind) !== undefined)) {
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
  return manifests;
}

function surroundingsIn(manifests: Map<string, Manifest>, namespace: string | undefined): Surroundings {
  return {
    find: (type, name) => manifests.get(keyOf(type.kind, namespace, name))?.object,
    knows: () => false,
    defaultIngressClasses: () => [],
  };
}

function describe(parent: KubeObject, { reason, message }: Problem): string {
  const hint = reason.endsWith('NotFound') ? ' (render sees only the objects that -f gives it)' : '';
  return `${parent.kind} ${parent.metadata.name}: ${message}${hint}`;
}
