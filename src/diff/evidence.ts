// Gathers evidence about one object, cheapest first, until its diagnosis is certain or nothing more can be had.
import { withGeneratedSelector } from '../diagnose/defaults.ts';
import { diagnose } from '../diagnose/diagnose.ts';
import type { Evidence, Finding, Rejection } from '../diagnose/finding.ts';
import { History } from '../diagnose/history.ts';
import { isMasked, safeMessage } from '../diagnose/secrets.ts';
import { groupKindOf, isBuiltIn } from '../drift/built-in.ts';
import type { Address } from '../kube/paths.ts';
import type { KubeObject } from '../object/types.ts';
import type { Cluster } from './cluster.ts';
import type { DryRuns, Outcome } from './dry-runs.ts';

export interface Sources {
  cluster: Cluster;
  dryRuns: DryRuns;
}

interface Result {
  findings: Finding[];
  /** Why some of them are unconfirmed. */
  caveat?: string;
}

export class EvidenceCollector {
  readonly #sources: Sources;
  readonly #address: Address;
  /** The schema comes from a CRD in the input, which the server may not have yet. */
  readonly #isSchemaFromInput: boolean;
  #evidence: Evidence;
  #findings: Finding[];

  constructor(sources: Sources, address: Address, evidence: Evidence) {
    this.#sources = sources;
    this.#address = address;
    this.#isSchemaFromInput = evidence.schema !== undefined;
    this.#evidence = evidence;
    this.#findings = diagnose(evidence).findings;
  }

  async collect(): Promise<Result> {
    const { manifest, live } = this.#evidence;
    if (live && !isBuiltIn(live) && this.#has(({ path }) => path[0] !== 'metadata')) await this.#addSchema();
    if (this.#has(({ cause, path }) => cause === 'ManualEdit' && path.at(-1) === 'replicas')) {
      const listed = await this.#sources.cluster.autoscalersIn(this.#address.namespace);
      this.#add({ autoscalers: [...listed, ...(this.#evidence.autoscalers ?? [])] });
    }
    // Most objects end here: they differ from their manifests only by defaults that are known.
    if (!this.#has(isWorthDryRun)) return { findings: this.#findings };

    const why = isMasked(manifest) ? 'masked values cannot be tried out' : await this.#dryRun();
    if (why === undefined) return { findings: this.#findings };
    // Only a dry run could tell whether the server would take a pending change.
    const findings = this.#findings.map((it) =>
      it.cause === 'PendingChange' && it.verdict === 'drift' ? { ...it, isUnconfirmed: true } : it,
    );
    const hasUnconfirmed = findings.some(({ isUnconfirmed }) => isUnconfirmed);
    return { findings, caveat: hasUnconfirmed ? safeMessage(manifest, why, live) : undefined };
  }

  /** Adds what a dry run shows to the evidence. If it showed nothing, the result says why. */
  async #dryRun(): Promise<string | undefined> {
    const { manifest, live } = this.#evidence;
    const { dryRuns } = this.#sources;
    const { outcome, mayHaveUnknownFields } = await (live
      ? dryRuns.update(asUpdate(manifest, live), live, this.#address)
      : dryRuns.create(manifest, this.#address));

    if (!mayHaveUnknownFields) this.#evidence = { ...this.#evidence, hasOnlyKnownFields: true };
    // A schema can be megabytes, so it is fetched only for a field that the server may have dropped.
    if (this.#has(mayHaveUnknownFields ? isAbsentFromLive : ({ cause }) => cause === 'DiscardedField')) {
      await this.#addSchema();
    }
    if (outcome.is === 'unavailable') {
      if (outcome.isNamespaceMissing) this.#add({ isNamespaceMissing: true });
      return outcome.why;
    }
    if (this.#isSchemaFromInput && mayHaveUnknownFields) return 'the server does not know all of its fields';
    if (outcome.is === 'stored') this.#add({ dryRun: outcome.object });
    else if (!live) this.#add({ rejection: outcome.rejection });
    else return this.#afterRejectedUpdate(live, outcome.rejection);
    return undefined;
  }

  /** An update drops what others have added, so its rejection does not yet mean that a sync would fail. */
  async #afterRejectedUpdate(live: KubeObject, rejection: Rejection): Promise<string | undefined> {
    const { manifest } = this.#evidence;
    const { dryRuns } = this.#sources;
    const copy = await dryRuns.createCopy(manifest, this.#address);
    if (copy.is === 'stored') this.#add({ dryRun: copy.object });
    if (!this.#has(({ verdict }) => verdict === 'drift')) return whyNot(copy);

    const [applier] = new History(manifest, live).appliers;
    const applied = await dryRuns.apply(manifest, this.#address, applier?.manager ?? 'argocd-controller');
    if (applied.is === 'stored') return whyNot(copy);
    // A rejection that names no field is about the manifest itself, such as a value of the wrong type.
    if (applied.is === 'unavailable' && rejection.causes?.length) return applied.why;
    this.#add({ rejection: applied.is === 'rejected' ? applied.rejection : rejection });
    return undefined;
  }

  async #addSchema(): Promise<void> {
    if (this.#evidence.schema) return;
    const schema = await this.#sources.cluster.schemaOf(this.#evidence.manifest);
    if (schema) this.#add({ schema });
  }

  #add(more: Partial<Evidence>): void {
    this.#evidence = { ...this.#evidence, ...more };
    this.#findings = diagnose(this.#evidence).findings;
  }

  #has(test: (finding: Finding) => boolean): boolean {
    return this.#findings.some(test);
  }
}

function isWorthDryRun({ verdict, cause, isUnconfirmed }: Finding): boolean {
  return verdict === 'drift' || cause === 'AdmissionRewrite' || isUnconfirmed === true;
}

function isAbsentFromLive({ verdict, live, isUnconfirmed }: Finding): boolean {
  return live === undefined && (verdict === 'drift' || isUnconfirmed === true);
}

/** An update must repeat what the server generated for a Job. */
function asUpdate(manifest: KubeObject, live: KubeObject): KubeObject {
  return groupKindOf(live) === 'Job.batch' ? withGeneratedSelector(manifest, live) : manifest;
}

function whyNot(outcome: Outcome): string | undefined {
  if (outcome.is === 'stored') return undefined;
  return outcome.is === 'unavailable' ? outcome.why : `the dry run failed: ${outcome.rejection.message}`;
}
