// An Ingress that is being migrated, with `--filter` and `--drop` applied to its annotations.
import type { Filter } from '../api/route-filters.ts';
import type { StringMap } from '../object/types.ts';
import type { Controller } from '../providers/provider.ts';
import { providerOfIngress } from '../providers/registry.ts';
import { readAnnotation, type Reading, type Restriction, type Setting } from './annotations.ts';
import { shortKey } from './choices.ts';
import type { Context } from './context.ts';
import { controllersOf, type OldIngress } from './ingress.ts';
import { blocked, carried, type Verdict } from './notes.ts';

export interface Source {
  ingress: OldIngress;
  /** The controllers that may be serving it. */
  controllers: Controller[];
  /** Without those that the user dropped or replaced. */
  annotations: StringMap;
  settings: { setting: Setting; key: string; value: string }[];
  filters: Filter[];
}

interface Annotation {
  key: string;
  value: string;
  /** Where it comes from, if that is not the Ingress itself, as in "on Service web". */
  origin?: string;
}

const DROPPED: Verdict = { outcome: 'dropped', text: 'as --drop says' };

export function sourceOf(ingress: OldIngress, context: Context): Source {
  const controllers = controllersOf(ingress, context.view);
  const source: Source = { ingress, controllers, annotations: {}, settings: [], filters: [] };
  const defaults = controllers.flatMap(({ annotationDefaults = {} }) => Object.entries(annotationDefaults));
  const annotations = { ...Object.fromEntries(defaults), ...ingress.annotations };
  const isProvided = providerOfIngress(ingress.className, ingress.annotations, context.view).name !== 'none';
  for (const [key, value] of Object.entries(annotations)) {
    const origin = key in ingress.annotations ? undefined : `(${value} by default)`;
    const reading = readAnnotation(key, annotations, isProvided);
    if (takeAnnotation(source, { key, value, origin }, reading, context)) source.annotations[key] = value;
  }
  return source;
}

/** Applies the user's decision on an annotation, or else its reading. It tells whether the annotation still counts. */
export function takeAnnotation(
  source: Source,
  { key, value, origin }: Annotation,
  reading: Reading,
  context: Context,
): boolean {
  const { name } = source.ingress;
  const note = (verdict: Verdict): void =>
    context.notes.add(name, origin ? `${key} ${origin}` : key, verdict);
  const decisions = context.decisions.about(name, [key, shortKey(key)], value);
  const filters = decisions.flatMap(({ filter }) => filter ?? []);

  if (decisions.some((it) => it.filter && context.decisions.servesAnotherValue(it, value))) {
    const cure = `name a filter for each, as in --filter ${name}:${shortKey(key)}=Kind.group/name`;
    note(blocked(`it has another value elsewhere, which one filter cannot stand for too; ${cure}`));
  } else if (decisions.length > 0) {
    source.filters.push(...filters);
    const names = filters.map(
      ({ extensionRef }) => `${extensionRef?.kind ?? ''} ${extensionRef?.name ?? ''}`,
    );
    note(filters.length > 0 ? carried(`by ${names.join(' and ')}, as --filter says`) : DROPPED);
  } else if (reading.outcome === 'setting') {
    source.settings.push({ setting: reading.setting, key, value });
  } else {
    note(reading.outcome === 'restricts' ? unreplaced(reading, shortKey(key)) : reading);
  }
  return decisions.length === 0;
}

function unreplaced({ cause, onGateway }: Restriction, name: string): Verdict {
  const cure = onGateway
    ? `${onGateway}, then pass`
    : `pass --filter ${name}=Kind.group/name with what replaces it, or`;
  return blocked(`${cause}; ${cure} --drop ${name}`);
}

export function settingOf({ settings }: Source, wanted: Setting): Source['settings'][number] | undefined {
  return settings.find(({ setting }) => setting === wanted);
}

/** Blocks the migration unless `--drop` has `name`. `cause` ends where the message goes on with that flag. */
export function blockUnlessDropped(
  { ingress }: Source,
  { subject, name = subject, cause }: { subject: string; name?: string; cause: string },
  { decisions, notes }: Context,
): void {
  const isDropped = decisions.about(ingress.name, [name]).some(({ filter }) => !filter);
  const argument = /^[-\w./]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
  notes.add(ingress.name, subject, isDropped ? DROPPED : blocked(`${cause} --drop ${argument}`));
}
