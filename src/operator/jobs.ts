// The kinds of work in the queue, and their order.
import { PARENT_TYPES } from '../api/resources.ts';
import { kindName } from '../object/keys.ts';
import type { ResourceType } from '../object/types.ts';

/** The queue's lanes. Child writes go ahead of status and Events, and an edit ahead of the backlog of a start-up. */
export const Priority = { edit: 0, backlog: 1, editReport: 2, backlogStatus: 3, backlogEvent: 4 } as const;

/** For each priority, how many keys may be running for one more to start. An edit always finds room. */
export const CONCURRENCY = [32, 16, 4, 12, 12];

/** Lets a burst of edits end before it is reported, so that its status writes do not slow it. */
export const REPORT_DELAY_MS = 200;

export type Job = 'sync' | 'status' | 'event';

export type Schedule = (job: Job, key: string, priority: number, delayMs?: number) => void;

export function parseParentKey(key: string): [type: ResourceType, name: string, namespace: string] {
  const [kind, namespace = '', name = ''] = key.split('/');
  const type = PARENT_TYPES.find((candidate) => kindName(candidate) === kind);
  if (!type) throw new TypeError(`${key} is not the key of a parent`);
  return [type, name, namespace];
}
