// Asks the server what it would do with a manifest. Every request here is a dry run.
import type { Rejection } from '../diagnose/finding.ts';
import { isSecret } from '../diagnose/secrets.ts';
import type { KubeClient, Request } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { type Address, resourcePath } from '../kube/paths.ts';
import type { KubeObject } from '../object/types.ts';

export type Outcome =
  | { is: 'stored'; object: KubeObject }
  | { is: 'rejected'; rejection: Rejection; isForUnknownField: boolean }
  /** The answer says nothing about the manifest: the user lacks the verb, or a webhook is down. */
  | { is: 'unavailable'; why: string; isNamespaceMissing?: boolean };

export interface ValidatedOutcome {
  outcome: Outcome;
  /** The server may have found a field that it does not know. */
  mayHaveUnknownFields: boolean;
}

/** The live object changed or went while it was being checked. */
export class StaleReadError extends Error {}

const VERBS = { PUT: 'update', POST: 'create', PATCH: 'patch' } as const;
type Write = Omit<Request, 'path'> & { method: keyof typeof VERBS; body: KubeObject };
/** A 403 from admission or a quota, rather than from RBAC. The server has no reason code for these. */
const DENIED = /denied|exceeded quota|failed quota|violates PodSecurity/;

export class DryRuns {
  readonly #client: KubeClient;
  /** By verb and resource. Once the server has said that the user lacks a verb, it is not asked again. */
  readonly #forbidden = new Set<string>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** What the server would store in place of `live`: all of its defaults, and nothing that others have added. */
  update(manifest: KubeObject, live: KubeObject, address: Address): Promise<ValidatedOutcome> {
    const { name, resourceVersion } = live.metadata;
    // One empty entry turns off field management, which is most of the server's work and of its answer.
    const body = withIdentity(manifest, { name, resourceVersion, managedFields: [{}] });
    return this.#strictly(address, { method: 'PUT', body });
  }

  create(manifest: KubeObject, address: Address): Promise<ValidatedOutcome> {
    const body = withIdentity(manifest, { name: address.name, managedFields: [{}] });
    return this.#strictly({ ...address, name: undefined }, { method: 'POST', body });
  }

  /** A create under a generated name shows the defaults of a manifest that cannot replace the live object. */
  createCopy(manifest: KubeObject, address: Address): Promise<Outcome> {
    const generateName = manifest.metadata.name.slice(0, 40).replace(/\W+$/, '');
    const body = withIdentity(manifest, { generateName });
    return this.#send({ ...address, name: undefined }, { method: 'POST', body }, 'Ignore');
  }

  /** An apply keeps what others have added, so it can succeed where an update cannot, as on a bound claim. */
  apply(manifest: KubeObject, address: Address, fieldManager: string): Promise<Outcome> {
    const body = withIdentity(manifest, { name: address.name });
    const query = { fieldManager, force: true };
    return this.#send(
      address,
      { method: 'PATCH', contentType: 'application/apply-patch+yaml', query, body },
      'Ignore',
    );
  }

  /** A manifest that passes strict validation needs no schema to rule out unknown fields. */
  async #strictly(address: Address, write: Write): Promise<ValidatedOutcome> {
    const outcome = await this.#send(address, write, 'Strict');
    if (outcome.is === 'stored') return { outcome, mayHaveUnknownFields: false };
    const isStrictError = outcome.is === 'rejected' && outcome.isForUnknownField;
    return {
      outcome: isStrictError ? await this.#send(address, write, 'Ignore') : outcome,
      mayHaveUnknownFields: isStrictError || outcome.is === 'unavailable',
    };
  }

  async #send(address: Address, write: Write, fieldValidation: string): Promise<Outcome> {
    const verb = VERBS[write.method];
    const right = [verb, address.apiVersion, address.plural, address.namespace].join(' ');
    const lacksVerb: Outcome = {
      is: 'unavailable',
      why: `you lack the verb "${verb}", which a dry run needs`,
    };
    if (this.#forbidden.has(right)) return lacksVerb;
    try {
      const query = { ...write.query, dryRun: 'All', fieldValidation };
      return {
        is: 'stored',
        object: await this.#client.send({ ...write, path: resourcePath(address), query }),
      };
    } catch (error) {
      if (!(error instanceof ApiError) || error.code === 401) throw error;
      if (!(error.code === 403 && error.message.includes(`cannot ${verb} resource`))) {
        return outcomeOf(error, write, address);
      }
      this.#forbidden.add(right);
      return lacksVerb;
    }
  }
}

function outcomeOf(error: ApiError, { method, body }: Write, { namespace }: Address): Outcome {
  const { code, causes } = error;
  if (code === 409 || (code === 404 && method === 'PUT')) {
    throw new StaleReadError('the object kept changing while it was checked');
  }
  if (code === 404 && method === 'POST' && namespace) {
    const why = `the namespace ${namespace} does not exist; correct its name, or have it created first`;
    return { is: 'unavailable', why, isNamespaceMissing: true };
  }
  const message = isSecret(body) ? withheld(error) : error.message;
  const isAboutDryRun = error.message.includes('does not support dry run');
  const isRejected =
    code === 400 || code === 422 || code === 413 || (code === 403 && DENIED.test(error.message));
  return isRejected && !isAboutDryRun
    ? {
        is: 'rejected',
        rejection: { message, causes },
        isForUnknownField: error.message.includes('strict decoding error'),
      }
    : { is: 'unavailable', why: `the dry run failed: ${message}` };
}

/** The server's words about a Secret may quote it. Only the fields that they name are passed on. */
function withheld({ code, reason = '', causes }: ApiError): string {
  const fields = causes
    .map((cause) => `; ${cause.field ?? 'a field'}: ${cause.reason ?? 'refused'}`)
    .join('');
  const hint = code === 400 ? '; check that data is base64 and that every value is a string' : '';
  return `the server answered ${code} ${reason}${fields}${hint} (its message is withheld, as it may quote the Secret)`;
}

/** An exported manifest still has the identity of the object that it came from. */
function withIdentity(manifest: KubeObject, identity: object): KubeObject {
  const { labels, annotations, finalizers, ownerReferences } = manifest.metadata;
  const metadata = { labels, annotations, finalizers, ownerReferences, ...identity };
  return { ...manifest, status: undefined, metadata } as KubeObject;
}
