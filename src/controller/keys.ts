import { ARGOCD, EXPOSURE } from '../api/resources.ts';
import type { ResourceType } from '../object/types.ts';

/** The queue's lanes. Children come before words about them, and an edit before the backlog of a start-up. */
export const Priority = { edit: 0, backlog: 1, editReport: 2, backlogStatus: 3, backlogEvent: 4 } as const;

/** For each priority, how many keys may be running for one more to start. An edit always finds room. */
export const CONCURRENCY = [32, 16, 4, 4, 4];

/** Lets a burst of edits end before it is reported, and keeps the report out of its way. */
export const REPORT_DELAY_MS = 200;

export type Job = 'sync' | 'status' | 'event';

export type Schedule = (job: Job, key: string, priority: number, delayMs?: number) => void;

export function typeOfParent(kind: string): ResourceType {
  return kind === ARGOCD.kind ? ARGOCD : EXPOSURE;
}

export function parseParentKey(key: string): [type: ResourceType, namespace: string, name: string] {
  const [kind = '', namespace = '', name = ''] = key.split('/');
  return [typeOfParent(kind), namespace, name];
}
