import { FIELD_MANAGER } from '../api/names.ts';
import type { Problem } from '../api/problem.ts';
import { ARGOCD } from '../api/resources.ts';
import { type KubeClient, MERGE_PATCH } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { keyOfObject } from '../object/keys.ts';
import { listAt } from '../object/path.ts';
import { shortHash } from '../object/text.ts';
import type { KubeObject } from '../object/types.ts';
import type { Account } from '../plan/describe.ts';
import type { Logger } from '../runtime/logger.ts';
import { type Findings, type Statement, statusPatch, syncedOf } from '../status/status.ts';
import type { Caches } from './caches.ts';
import { ConditionSupport } from './condition-support.ts';
import { Events } from './events.ts';
import { parseParentKey, Priority, REPORT_DELAY_MS, type Schedule } from './keys.ts';

interface Report {
  parent: KubeObject;
  statement: Statement;
  complaints: Problem[];
  isUrgent: boolean;
  /** A newer pass has begun, and will have the last word. */
  isOvertaken?: boolean;
}

export interface ReporterOptions {
  client: KubeClient;
  caches: Caches;
  schedule: Schedule;
  logger: Logger;
  isDryRun: boolean;
}

/** Tells users what a pass came to, in the status, in Events and in the log. It does so later, and only on change. */
export class Reporter {
  readonly events: Events;
  /** The reasons for which each parent is out of sync, one for each child. */
  readonly outOfSync = new Map<string, Problem['reason'][]>();

  readonly #options: ReporterOptions;
  readonly #conditions: ConditionSupport;
  readonly #waiting = new Map<string, Report>();
  /** Hashes of the complaints that stand and have been told. */
  readonly #told = new Map<string, string[]>();

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.events = new Events(options.client, options.schedule, options.logger);
    this.#conditions = new ConditionSupport(options.client, options.logger);
  }

  tellWrites(parent: KubeObject, accounts: Account[], priority: number): void {
    for (const { reason, message } of accounts) {
      this.events.record(parent, { type: 'Normal', reason, message }, priority === Priority.edit);
    }
  }

  tellFindings(
    parent: KubeObject,
    { problems, warnings }: Findings,
    statement: Statement,
    priority: number,
  ): void {
    const key = keyOfObject(parent);
    const reasons = problems.map(({ reason }) => reason);
    if (reasons.length > 0) this.outOfSync.set(key, reasons);
    else this.outOfSync.delete(key);

    const complaints = [...problems, ...warnings];
    // A complaint that the condition holds was told when it was written there.
    const message = syncedOf(parent)?.message ?? '';
    if (
      !statusPatch(parent, statement) &&
      !this.#told.has(key) &&
      complaints.every((it) => message.includes(it.message))
    ) {
      this.#waiting.delete(key);
      return;
    }
    const isUrgent = priority === Priority.edit;
    this.#waiting.set(key, { parent, statement, complaints, isUrgent });
    if (isUrgent) this.#options.schedule('status', key, Priority.editReport, REPORT_DELAY_MS);
    else this.#options.schedule('status', key, Priority.backlogStatus);
  }

  passBegins(key: string): void {
    const report = this.#waiting.get(key);
    if (report) report.isOvertaken = true;
  }

  forget(key: string): void {
    for (const memory of [this.outOfSync, this.#waiting, this.#told]) memory.delete(key);
  }

  async send(key: string): Promise<void> {
    const report = this.#waiting.get(key);
    if (!report || report.isOvertaken) return;
    const parent = this.#options.caches.find(...parseParentKey(key));
    const { uid, generation } = report.parent.metadata;
    // Otherwise a newer pass is on its way.
    if (parent && parent.metadata.uid === uid && parent.metadata.generation === generation) {
      const hasCondition = await this.#canHoldCondition(parent, report.statement);
      this.#complain(parent, report, hasCondition);
      if (hasCondition || syncedOf(parent)) await this.#writeStatus(parent, report.statement);
    }
    if (this.#waiting.get(key) === report) this.#waiting.delete(key);
  }

  async #canHoldCondition(parent: KubeObject, statement: Statement): Promise<boolean> {
    if (this.#options.isDryRun || !Object.values(statement.conditions).some(Boolean)) return false;
    return parent.kind !== ARGOCD.kind || this.#conditions.isKeptOn(parent);
  }

  #complain(parent: KubeObject, { complaints, isUrgent }: Report, hasCondition: boolean): void {
    const key = keyOfObject(parent);
    const told = this.#told.get(key) ?? [];
    const inCondition = hasCondition ? (syncedOf(parent)?.message ?? '') : '';
    const standing = new Map(
      complaints.map((complaint) => [
        shortHash(`${parent.metadata.uid ?? ''} ${complaint.message}`, 10),
        complaint,
      ]),
    );
    for (const [hash, { reason, message }] of standing) {
      if (told.includes(hash) || inCondition.includes(message)) continue;
      this.#options.logger.warn({ message, parent: key, reason });
      if (!this.#options.isDryRun) {
        this.events.record(parent, { type: 'Warning', reason, message, isStanding: !hasCondition }, isUrgent);
      }
    }
    if (standing.size > 0) this.#told.set(key, [...standing.keys()]);
    else this.#told.delete(key);
  }

  async #writeStatus(parent: KubeObject, statement: Statement): Promise<void> {
    const { client, caches, isDryRun } = this.#options;
    const status = statusPatch(parent, statement);
    if (!status || isDryRun) return;
    const [type, namespace, name] = parseParentKey(keyOfObject(parent));
    try {
      // An ArgoCD's conditions are one atomic list. The precondition keeps us from undoing another writer's entry.
      const written = await client.send<KubeObject>({
        method: 'PATCH',
        path: caches.path(type, namespace, name, 'status'),
        query: { fieldManager: FIELD_MANAGER },
        contentType: MERGE_PATCH,
        body: { metadata: { resourceVersion: parent.metadata.resourceVersion }, status },
      });
      caches.of(type, namespace)?.record(written);
      if (type === ARGOCD && listAt(status, ['conditions']).length > 0) {
        this.#conditions.noticed(listAt(written, ['status', 'conditions']).length > 0);
      }
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
  }
}
