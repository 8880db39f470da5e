// What the user has decided on the command line.
import { dnsLabel, objectName } from '../api/formats.ts';
import type { Filter } from '../api/route-filters.ts';
import { quote } from '../object/text.ts';

export interface Choices {
  gateway: { name: string; namespace?: string };
  /** The listeners that serve Argo CD. If empty, they are looked up. */
  listeners: string[];
  redirectListener?: string;
  /** For a rule with no host or a wildcard. */
  hosts: string[];
  serverMode?: 'insecure' | 'tls';
  passthrough?: boolean;
  backendHostname?: string;
  backendCa?: string;
  decisions: Decision[];
}

/** One name given to `--filter`, or to `--drop` if it has no filter. */
export interface Decision {
  name: string;
  filter?: Filter;
}

export function parseGateway(text: string): Choices['gateway'] {
  const [, namespace, name = ''] = /^(?:([^/]*)\/)?(.*)$/s.exec(text) ?? [];
  if (objectName.safeParse(name).success && dnsLabel.optional().safeParse(namespace).success) {
    return { name, namespace };
  }
  throw new Error(`--gateway ${quote(text)} must be NAMESPACE/NAME`);
}

export function parseDrop(text: string): Decision[] {
  // A path may hold a comma, in a regular expression.
  return (/[{[]/.test(text) ? [text] : text.split(',')).map((name) => ({ name }));
}

export function parseFilter(text: string): Decision[] {
  const [, names, kind, group, name] = /^([^=]+)=([A-Z]\w*)\.([-a-z0-9.]+)\/([-a-z0-9.]+)$/.exec(text) ?? [];
  if (!names || !kind || !group || !name) {
    const example = 'whitelist-source-range=Middleware.traefik.io/office';
    throw new Error(`--filter ${quote(text)} must be ANNOTATION=Kind.group/name, as in ${example}`);
  }
  const filter: Filter = { type: 'ExtensionRef', extensionRef: { group, kind, name } };
  return names.split(',').map((each) => ({ name: each, filter }));
}

/** An annotation's key without its prefix. */
export function shortKey(key: string): string {
  return key.slice(key.indexOf('/') + 1);
}

/** Looks decisions up, and remembers which were of use. */
export class Decisions {
  readonly #all: Decision[];
  /** The first value that each decision was applied to. */
  readonly #values = new Map<Decision, string | undefined>();

  constructor(all: Decision[]) {
    this.#all = all;
  }

  /** A decision that names its Ingress, as `INGRESS:NAME`, wins over those that do not. */
  about(ingress: string, names: string[], value?: string): Decision[] {
    const named = (prefix: string): Decision[] =>
      this.#all.filter((decision) => names.some((name) => prefix + name === decision.name));
    const own = named(`${ingress}:`);
    const found = own.length > 0 ? own : named('');
    for (const decision of found) if (!this.#values.has(decision)) this.#values.set(decision, value);
    return found;
  }

  /** One filter cannot stand for two different allow-lists. */
  servesAnotherValue(decision: Decision, value: string): boolean {
    return this.#values.get(decision) !== value;
  }

  get unused(): Decision[] {
    return this.#all.filter((decision) => !this.#values.has(decision));
  }
}
