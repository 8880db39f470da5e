import type { SyncSettings } from '../diagnose/cures.ts';
import { diagnose } from '../diagnose/diagnose.ts';
import { failsDryRun, type Finding, isIgnorable } from '../diagnose/finding.ts';
import { isMasked, safeMessage } from '../diagnose/secrets.ts';
import { optionsOf } from '../diagnose/sync-settings.ts';
import { groupKindOf } from '../drift/built-in.ts';
import { Schema } from '../drift/schema.ts';
import { hasCode, UnreachableError } from '../kube/errors.ts';
import type { Address } from '../kube/paths.ts';
import type { Manifest } from '../manifests/parse.ts';
import { textAt } from '../object/path.ts';
import { messageOf } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import { settingsFor } from './application.ts';
import { StaleReadError } from './dry-runs.ts';
import { EvidenceCollector, type Sources } from './evidence.ts';

const ATTEMPTS = 4;

/** The verdict on one object. Its values are safe to print. */
export interface Inspection {
  manifest: Manifest;
  namespace: string | undefined;
  status: 'InSync' | 'Drifted' | 'Missing' | 'Skipped' | 'Error';
  findings: Finding[];
  /** Those of the object's Application. They are looked up only where a cure depends on them. */
  settings: SyncSettings;
  /** Why there is no verdict. */
  reason?: string;
  /** What the verdict could not take into account. */
  caveat?: string;
}

/** Argo CD shows it as OutOfSync, and no sync will change that. */
export function needsFix({ cause, outOfSyncUnder }: Finding): boolean {
  return outOfSyncUnder.length > 0 && isIgnorable(cause);
}

/** A fix for an unconfirmed cause could hide a real change. */
export function isFixable(finding: Finding): boolean {
  return needsFix(finding) && !finding.isUnconfirmed;
}

/**
 * `ServerSideDiff=true` holds for a whole Application, so one object can rule it out for the rest. It misses what git
 * removes from an object that is not applied server-side, and one refused manifest fails the whole comparison.
 */
export function withSafeCures(inspections: Inspection[]): Inspection[] {
  const isBarred = inspections.some(
    ({ manifest, status, findings }) =>
      status !== 'Skipped' &&
      (optionsOf(manifest.object.metadata, 'sync-options').some(
        (option) => option === 'ServerSideApply=false' || option === 'Replace=true',
      ) ||
        findings.some(failsDryRun)),
  );
  return isBarred
    ? inspections.map((it) => ({ ...it, settings: { ...it.settings, barsServerSideDiff: true } }))
    : inspections;
}

export class Inspector {
  readonly #sources: Sources;
  readonly #foreignManagers: string[];
  /** The CRDs in the input, by the `Kind.group` that each defines. */
  readonly #crds = new Map<string, KubeObject>();
  /** The last manifest of each object. Its scope is not known yet, so it is keyed with and without a namespace. */
  readonly #last = new Map<string, Manifest>();
  readonly #autoscalers: KubeObject[] = [];

  constructor(sources: Sources, manifests: Manifest[], foreignManagers: string[]) {
    this.#sources = sources;
    this.#foreignManagers = foreignManagers;
    for (const manifest of manifests.filter(({ object }) => !isHook(object))) {
      const { object } = manifest;
      this.#last.set(identityOf(object, undefined), manifest);
      this.#last.set(identityOf(object, object.metadata.namespace || sources.cluster.namespace), manifest);
      if (object.kind === 'CustomResourceDefinition') {
        this.#crds.set(
          [textAt(object, ['spec', 'names', 'kind']), textAt(object, ['spec', 'group'])].join('.'),
          object,
        );
      }
      if (object.kind === 'HorizontalPodAutoscaler' || object.kind === 'ScaledObject') {
        this.#autoscalers.push(object);
      }
    }
  }

  /** An error about one object becomes its status. This throws only if the cluster cannot be used at all. */
  async inspect(manifest: Manifest): Promise<Inspection> {
    const { object } = manifest;
    const base = { manifest, namespace: object.metadata.namespace, findings: [], settings: {} };
    if (isHook(object)) {
      return { ...base, status: 'Skipped', reason: 'a hook, which Argo CD does not compare either' };
    }
    try {
      const address = await this.#sources.cluster.addressOf(object);
      if (!address) return { ...base, status: 'Missing', findings: this.#ofUnservedKind(object) };
      base.namespace = address.namespace;
      const last = this.#last.get(identityOf(object, address.namespace)) ?? manifest;
      if (last === manifest) return { ...base, ...(await this.#verdict(object, address)) };
      const reason = `it is in the input again at ${last.document.file}:${last.document.line}, and the last one counts`;
      return { ...base, status: 'Skipped', reason, caveat: reason };
    } catch (error) {
      if (error instanceof UnreachableError || hasCode(error, 401)) throw error;
      return { ...base, status: 'Error', reason: safeMessage(object, messageOf(error)) };
    }
  }

  async #verdict(
    manifest: KubeObject,
    address: Address,
    attempt = 1,
  ): Promise<Pick<Inspection, 'status' | 'findings' | 'settings' | 'caveat'>> {
    const { cluster } = this.#sources;
    const live = await (attempt === 1 ? cluster.readInBulk(manifest, address) : cluster.read(address));
    try {
      const { findings, caveat } = await new EvidenceCollector(this.#sources, address, {
        manifest,
        live,
        schema: this.#schemaInInput(manifest),
        autoscalers: this.#autoscalers,
        foreignManagers: this.#foreignManagers,
      }).collect();
      const status = findings.some(({ verdict }) => verdict === 'drift') ? 'Drifted' : 'InSync';
      return {
        status: live ? status : 'Missing',
        findings,
        settings: live && findings.some(needsFix) ? await settingsFor(live, cluster) : {},
        caveat: isMasked(manifest) ? "its values are Argo CD's masks, and were not compared" : caveat,
      };
    } catch (error) {
      if (!(error instanceof StaleReadError) || attempt === ATTEMPTS) throw error;
      return this.#verdict(manifest, address, attempt + 1);
    }
  }

  #ofUnservedKind(manifest: KubeObject): Finding[] {
    if (!this.#crds.has(groupKindOf(manifest))) {
      throw new Error(
        `the cluster serves no ${manifest.kind} in ${manifest.apiVersion}; is its CRD installed?`,
      );
    }
    return diagnose({ manifest, live: undefined, schema: this.#schemaInInput(manifest) }).findings;
  }

  /** A sync applies a CRD before its objects, so that is the schema which they will meet. */
  #schemaInInput(object: KubeObject): Schema | undefined {
    const crd = this.#crds.get(groupKindOf(object));
    return crd && Schema.ofCrd(crd, object.apiVersion.split('/').at(-1) ?? '');
  }
}

/** Argo CD applies and compares Helm's `crd-install` hook like any other object. */
function isHook({ metadata: { annotations } }: KubeObject): boolean {
  const helmHook = annotations?.['helm.sh/hook'];
  return Boolean(annotations?.['argocd.argoproj.io/hook'] || (helmHook && helmHook !== 'crd-install'));
}

function identityOf(object: KubeObject, namespace: string | undefined): string {
  return [groupKindOf(object), namespace, object.metadata.name].join('/');
}
