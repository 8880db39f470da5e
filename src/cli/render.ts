import type { Problem } from '../api/problem.ts';
import { INGRESS, PARENT_TYPES, SERVICE } from '../api/resources.ts';
import { intentsOf } from '../exposure/intents.ts';
import type { Surroundings } from '../exposure/model.ts';
import { warningsOf } from '../exposure/warnings.ts';
import { printYaml } from '../manifests/dialect.ts';
import { InputError, type Manifest, parseManifests, splitDocuments } from '../manifests/parse.ts';
import { readSources } from '../manifests/sources.ts';
import { isOfType, type KubeObject } from '../object/types.ts';
import { desiredOf } from '../render/desired.ts';

export interface RenderFlags {
  filename: string[];
  namespace?: string;
}

/** The others are read only for what they tell about a parent: its backend's ports, and how a long name is spelled. */
const TYPES_READ = [...PARENT_TYPES, SERVICE, INGRESS];

export async function render(flags: RenderFlags): Promise<void> {
  const documents = (await readSources(flags.filename)).flatMap(splitDocuments);
  const manifests = new Map<string, Manifest>();
  for (const manifest of parseManifests(documents, (kind) => TYPES_READ.some((type) => type.kind === kind))) {
    const { kind, metadata } = manifest.object;
    if (!TYPES_READ.some((type) => isOfType(manifest.object, type))) continue;
    metadata.namespace ||= flags.namespace;
    // As with `kubectl apply`, the last of two definitions wins.
    manifests.set(keyOf(kind, metadata.namespace, metadata.name), manifest);
  }

  const children: KubeObject[] = [];
  const warnings: string[] = [];
  for (const { object: parent, document, at } of manifests.values()) {
    if (!PARENT_TYPES.some((type) => isOfType(parent, type))) continue;
    const around = surroundingsIn(manifests, parent.metadata.namespace);
    const intents = intentsOf(parent, around);
    for (const { exposure, refusal } of intents) {
      if (refusal)
        throw new InputError(document, [...at, ...(refusal.field ?? [])], describe(parent, refusal));
      if (exposure) children.push(...desiredOf(parent, exposure).map(({ object }) => object));
    }
    for (const warning of warningsOf(parent, intents, around)) {
      warnings.push(`warning: ${document.file}: ${describe(parent, warning)}\n`);
    }
  }
  process.stderr.write(warnings.join(''));
  process.stdout.write(children.map(printYaml).join('---\n'));
}

function keyOf(kind: string, namespace: string | undefined, name: string): string {
  return `${kind}/${namespace ?? ''}/${name}`;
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
