import type { IncomingMessage } from 'node:http';
import type { KubeObject } from '../object/types.ts';
import type { KubeClient, Request } from './client.ts';
import { ApiError } from './errors.ts';

const PAGE_SIZE = 500;
/** Watches are short, because a watch that outstays its time is how a dead connection shows. */
const WATCH_SECONDS = 20;
const SILENCE_MARGIN_SECONDS = 5;

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

interface Page {
  items: KubeObject[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

/** Hands over each object of a collection, a page at a time, and resolves with the version that they are of. */
export async function list(
  client: KubeClient,
  collection: Request,
  take: (object: KubeObject) => void,
): Promise<string> {
  let next: string | undefined;
  for (;;) {
    const page = await client.send<Page>({
      ...collection,
      query: { ...collection.query, limit: PAGE_SIZE, continue: next },
    });
    page.items?.forEach(take);
    next = page.metadata.continue;
    if (!next) return page.metadata.resourceVersion;
  }
}

/** Opens a watch. Its events end when the server closes it, and throw if it fails or falls silent. */
export async function watch(
  client: KubeClient,
  collection: Request,
  resourceVersion: string,
): Promise<AsyncIterable<WatchEvent>> {
  const timeoutSeconds = WATCH_SECONDS + Math.floor(Math.random() * 5);
  const response = await client.stream({
    ...collection,
    query: { ...collection.query, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds },
    idleTimeoutMs: (timeoutSeconds + SILENCE_MARGIN_SECONDS) * 1000,
  });
  return eventsOf(response);
}

async function* eventsOf(response: IncomingMessage): AsyncIterable<WatchEvent> {
  let rest = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    for (const line of lines) {
      const event = JSON.parse(line) as WatchEvent | { type: 'ERROR'; object: { code: number } };
      if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object);
      yield event;
    }
  }
}
