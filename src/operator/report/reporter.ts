import { FIELD_MANAGER } from '../../api/names.ts';
import type { Problem } from '../../api/problem.ts';
import { ARGOCD, parentTypeOf } from '../../api/resources.ts';
import { MERGE_PATCH } from '../../kube/client.ts';
import { keyOfObject, labelOf } from '../../object/keys.ts';
import { listAt } from '../../object/path.ts';
import { shortHash } from '../../object/text.ts';
import { isOfType, type KubeObject } from '../../object/types.ts';
import type { WriteSummary } from '../../plan/summary.ts';
import type { Logger } from '../../runtime/logger.ts';
import type { ApiClient } from '../dry-run.ts';
import { parseParentKey, Priority, REPORT_DELAY_MS, type Schedule } from '../jobs.ts';
import type { Caches } from '../watch/caches.ts';
import type { ConditionSupport } from './condition-support.ts';
import { conditionOf } from './conditions.ts';
import { Events } from './events.ts';
import { type DesiredStatus, type Findings, statusPatch } from './status.ts';

interface Report {
  parent: KubeObject;
  status: DesiredStatus;
  complaints: Problem[];
  isUrgent: boolean;
  /** A newer pass has begun, and will report in its place. */
  isOvertaken?: boolean;
}

export interface ReporterOptions {
  client: ApiClient;
  caches: Caches;
  conditionSupport: ConditionSupport;
  schedule: Schedule;
  logger: Logger;
}

/** Tells users what a pass came to, in the status, in Events and in the log. It does so later, and only on change. */
export class Reporter {
  readonly events: Events;

  readonly #options: ReporterOptions;
  readonly #conditions: ConditionSupport;
  readonly #waiting = new Map<string, Report>();
  /** Hashes of the complaints that stand and have been told. */
  readonly #told = new Map<string, string[]>();

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.events = new Events(options.client, options.schedule, options.logger);
    this.#conditions = options.conditionSupport;
  }

  tellWrites(parent: KubeObject, writes: WriteSummary[], priority: number): void {
    for (const { reason, message } of writes) {
      this.events.record(parent, { type: 'Normal', reason, message }, priority === Priority.edit);
    }
  }

  tellFindings(parent: KubeObject, findings: Findings, status: DesiredStatus, priority: number): void {
    const key = keyOfObject(parent);
    const complaints = [...findings.problems, ...findings.warnings];
    if (complaints.length === 0 && !this.#told.has(key) && !statusPatch(parent, status)) {
      this.#waiting.delete(key);
      return;
    }
    const isUrgent = priority === Priority.edit;
    this.#waiting.set(key, { parent, status, complaints, isUrgent });
    if (isUrgent) this.#options.schedule('status', key, Priority.editReport, REPORT_DELAY_MS);
    else this.#options.schedule('status', key, Priority.backlogStatus);
  }

  passBegins(key: string): void {
    const report = this.#waiting.get(key);
    if (report) report.isOvertaken = true;
  }

  forget(key: string): void {
    this.#waiting.delete(key);
    this.#told.delete(key);
  }

  async send(key: string): Promise<void> {
    const report = this.#waiting.get(key);
    if (!report || report.isOvertaken) return;
    const parent = this.#options.caches.find(...parseParentKey(key));
    const { uid, generation } = report.parent.metadata;
    // Otherwise a newer pass is on its way.
    if (parent && parent.metadata.uid === uid && parent.metadata.generation === generation) {
      const hasConditions =
        report.status.conditions !== undefined &&
        (!isOfType(parent, ARGOCD) || (await this.#conditions.isKeptOn(parent)));
      const patch =
        hasConditions || conditionOf(parent, 'Synced') ? statusPatch(parent, report.status) : undefined;
      this.#complain(parent, report, hasConditions ? (patch ? 'changing' : 'current') : 'absent');
      if (patch) await this.#writeStatus(parent, patch);
    }
    if (this.#waiting.get(key) === report) this.#waiting.delete(key);
  }

  /** Logs each complaint once in a process. Its Event is written once in all, which the parent's conditions help to tell. */
  #complain(
    parent: KubeObject,
    { complaints, isUrgent }: Report,
    conditions: 'current' | 'changing' | 'absent',
  ): void {
    const key = keyOfObject(parent);
    const told = this.#told.get(key);
    const mayBeRecorded = conditions === 'absent' || (!told && conditionOf(parent, 'Synced') !== undefined);
    const standing = new Map(
      complaints.map((complaint) => [
        shortHash(`${parent.metadata.uid ?? ''} ${complaint.message}`, 10),
        complaint,
      ]),
    );
    for (const [hash, { reason, message }] of standing) {
      if (told?.includes(hash)) continue;
      this.#options.logger.warn({ message, parent: labelOf(parent), reason });
      if (conditions !== 'current') {
        this.events.record(parent, { type: 'Warning', reason, message, mayBeRecorded }, isUrgent);
      }
    }
    if (standing.size > 0) this.#told.set(key, [...standing.keys()]);
    else this.#told.delete(key);
  }

  async #writeStatus(parent: KubeObject, status: object): Promise<void> {
    const { client, caches } = this.#options;
    const type = parentTypeOf(parent);
    const { name, namespace } = parent.metadata;
    // An ArgoCD's conditions are one atomic list. The precondition keeps us from undoing another writer's entry.
    const written = await client.find<KubeObject>({
      method: 'PATCH',
      path: caches.path(type, namespace, name, 'status'),
      query: { fieldManager: FIELD_MANAGER },
      contentType: MERGE_PATCH,
      body: { metadata: { resourceVersion: parent.metadata.resourceVersion }, status },
    });
    if (!written) return;
    caches.of(type, namespace)?.record(written);
    if (type === ARGOCD && listAt(status, ['conditions']).length > 0) {
      this.#conditions.noticed(listAt(written, ['status', 'conditions']).length > 0);
    }
  }
}
