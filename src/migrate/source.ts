// One Ingress with its annotations settled: the settings that they carry, and the filters that replace the rest.
import type { ProviderName } from '../api/argocd-exposure.ts';
import type { Filter } from '../api/route-filters.ts';
import type { StringMap } from '../object/types.ts';
import { blocked, carried, type Verdict } from './account.ts';
import { readAnnotation, type Reading, type Setting } from './annotations.ts';
import { shortKey } from './choices.ts';
import type { Context } from './context.ts';
import { providerNameOf, type OldIngress } from './ingress.ts';

export interface Source {
  ingress: OldIngress;
  provider: ProviderName;
  /** Without those that the user dropped. */
  annotations: StringMap;
  settings: { setting: Setting; key: string; value: string }[];
  filters: Filter[];
  /** Another Ingress has a certificate for one of its hosts, and the controller serves both with it. */
  sharesTls?: boolean;
}

/** An annotation, and where it is if that is not the Ingress itself. */
interface Annotation {
  key: string;
  value: string;
  on?: string;
}

const DROPPED: Verdict = { outcome: 'dropped', text: 'as --drop says' };

export function sourceOf(ingress: OldIngress, context: Context): Source {
  const provider = providerNameOf(ingress, context.view);
  const source: Source = { ingress, provider, annotations: {}, settings: [], filters: [] };
  for (const [key, value] of Object.entries(ingress.annotations)) {
    const isKept = settle(
      source,
      { key, value },
      readAnnotation(key, ingress.annotations, provider),
      context,
    );
    if (isKept) source.annotations[key] = value;
  }
  return source;
}

/** Applies the user's decision, or else the reading. It tells whether the annotation still counts. */
export function settle(source: Source, annotation: Annotation, reading: Reading, context: Context): boolean {
  const { key, value, on } = annotation;
  const { name } = source.ingress;
  const note = (verdict: Verdict): void => context.account.add(name, on ? `${key} on ${on}` : key, verdict);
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
  } else if (reading.outcome === 'restricts') {
    note(blocked(`it ${reading.why}; ${cureFor(shortKey(key))}`));
  } else {
    note(reading);
  }
  return decisions.length === 0;
}

function cureFor(name: string): string {
  if (/auth-tls|mutual-auth|tls\.options/.test(name)) {
    return `a route cannot ask for client certificates, so set that up on the Gateway, then pass --drop ${name}`;
  }
  return `pass --filter ${name}=Kind.group/name with what replaces it, or --drop ${name}`;
}

export function settingsOf({ settings }: Source, wanted: Setting): Source['settings'] {
  return settings.filter(({ setting }) => setting === wanted);
}

/** Whether the user gave up something that is no annotation. If not, the migration is blocked. */
export function isDropped(
  { ingress }: Source,
  { subject, name = subject, cause }: { subject: string; name?: string; cause: string },
  { decisions, account }: Context,
): boolean {
  const dropped = decisions.about(ingress.name, [name]).some(({ filter }) => !filter);
  const argument = /^[-\w./]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
  account.add(ingress.name, subject, dropped ? DROPPED : blocked(`${cause} --drop ${argument}`));
  return dropped;
}
