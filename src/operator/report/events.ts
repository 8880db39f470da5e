import { hostname } from 'node:os';
import { FIELD_MANAGER } from '../../api/names.ts';
import { MERGE_PATCH } from '../../kube/client.ts';
import { ApiError, hasCode, isNamespaceTerminating } from '../../kube/errors.ts';
import { resourcePath } from '../../kube/paths.ts';
import { shortHash, truncate } from '../../object/text.ts';
import type { KubeObject } from '../../object/types.ts';
import type { Logger } from '../../runtime/logger.ts';
import { type ApiClient, SkippedWrite } from '../dry-run.ts';
import { Priority, REPORT_DELAY_MS, type Schedule } from '../jobs.ts';

const INSTANCE = hostname();
const MAX_MESSAGE = 1024;
const MAX_WAITING = 50_000;

export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** It describes a lasting state, which an earlier process may have told already. If so, it is not counted again. */
  mayBeRecorded?: boolean;
}

interface Waiting {
  parent: KubeObject;
  notice: Notice;
  count: number;
}

/** Writes Events. An Event's name is a hash of what it says, so a repeat raises its count, across restarts too. */
export class Events {
  readonly #client: ApiClient;
  readonly #schedule: Schedule;
  readonly #logger: Logger;
  readonly #waiting = new Map<string, Waiting>();

  constructor(client: ApiClient, schedule: Schedule, logger: Logger) {
    this.#client = client;
    this.#schedule = schedule;
    this.#logger = logger;
  }

  record(parent: KubeObject, notice: Notice, isUrgent: boolean): void {
    if (this.#waiting.size >= MAX_WAITING) return;
    const key = shortHash([parent.metadata.uid, notice.reason, notice.message].join(' '), 16);
    this.#waiting.set(key, { parent, notice, count: (this.#waiting.get(key)?.count ?? 0) + 1 });
    if (isUrgent) this.#schedule('event', key, Priority.editReport, REPORT_DELAY_MS);
    else this.#schedule('event', key, Priority.backlogEvent);
  }

  async send(key: string): Promise<void> {
    const waiting = this.#waiting.get(key);
    if (!waiting) return;
    this.#waiting.delete(key);
    try {
      await this.#write(key, waiting);
    } catch (error) {
      if (error instanceof SkippedWrite || hasCode(error, 404) || isNamespaceTerminating(error)) return;
      if (error instanceof ApiError && error.code < 429) {
        this.#logger.warn(`an Event was refused: ${error.message}`);
        return;
      }
      this.#waiting.set(key, { ...waiting, count: waiting.count + (this.#waiting.get(key)?.count ?? 0) });
      throw error;
    }
  }

  async #write(key: string, { parent, notice, count }: Waiting): Promise<void> {
    const { namespace, name, uid } = parent.metadata;
    const eventName = `${name.slice(0, 200).replace(/[-.]+$/, '')}.${key}`;
    const collection = { apiVersion: 'v1', plural: 'events', namespace };
    const path = resourcePath({ ...collection, name: eventName });
    if (notice.mayBeRecorded && (await this.#client.find({ path }))) return;

    const now = new Date().toISOString();
    const event = {
      metadata: { name: eventName },
      involvedObject: { apiVersion: parent.apiVersion, kind: parent.kind, namespace, name, uid },
      type: notice.type,
      reason: notice.reason,
      message: truncate(notice.message, MAX_MESSAGE),
      count,
      firstTimestamp: now,
      lastTimestamp: now,
      source: { component: FIELD_MANAGER },
      reportingComponent: FIELD_MANAGER,
      reportingInstance: INSTANCE,
    };
    try {
      await this.#client.send({ method: 'POST', path: resourcePath(collection), body: event });
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
      const earlier = await this.#client.send<{ count?: number }>({ path });
      const body = { count: (earlier.count ?? 1) + count, lastTimestamp: now };
      await this.#client.send({ method: 'PATCH', path, body, contentType: MERGE_PATCH });
    }
  }
}
