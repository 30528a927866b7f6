import type { Feed } from '../store/feed.ts';
import { DAY } from '../time/duration.ts';

/** A dead sink must not fill the disk. */
export const FEED_BOUNDS = { runs: 50_000_000, failingSinkMs: 7 * DAY, removedSinkMs: DAY };

export interface Needs {
  now: number;
  /** How long runs are kept for the API, if they are. */
  pullMs: number | undefined;
  isFailing: (sink: string) => boolean;
}

/** Deletes what nobody needs, and what is past the bounds. A sink finds out for itself what it has lost. */
export async function trimFeed(
  feed: Feed,
  { now, pullMs, isFailing }: Needs,
  rest: () => Promise<void>,
): Promise<void> {
  await feed.forgetCursors(now - FEED_BOUNDS.removedSinkMs);
  const { position: head } = await feed.head();
  const lastOf = async (ms: number): Promise<number> => (await feed.positionAt(now - ms)) ?? head;

  const needed = [head, pullMs === undefined ? head : await lastOf(pullMs)];
  // A sink that works keeps a backlog of any age, as it has after the runtime was off for long.
  for (const { sink, position } of await feed.cursors())
    needed.push(isFailing(sink) ? Math.max(position, await lastOf(FEED_BOUNDS.failingSinkMs)) : position);
  const keptFrom = Math.max(Math.min(...needed), head - FEED_BOUNDS.runs);
  while (!(await feed.trim(keptFrom))) await rest();
}
