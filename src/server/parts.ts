import type { FastifyReply } from 'fastify';
import type { Credentials } from '../access/credentials.ts';
import type { TrustedProxy } from '../access/proxy.ts';
import type { Site } from '../access/site.ts';
import type { Crew } from '../cluster/crew.ts';
import type { Editing } from '../edit/editing.ts';
import type { Poller } from '../engine/revisions/poller.ts';
import type { Refusals } from '../engine/revisions/refusals.ts';
import type { Loader } from '../engine/revisions/threaded-loader.ts';
import type { Roster } from '../engine/roster.ts';
import type { Task } from '../engine/task.ts';
import type { History } from '../history/history.ts';
import type { Monitors } from '../monitors/monitors.ts';
import type { Results } from '../results/results.ts';
import type { Core } from '../runtime/core.ts';
import type { Source } from '../source/source.ts';
import type { Journal } from '../store/journal.ts';
import type { Telemetry } from '../telemetry/telemetry.ts';
import { noSuchTask } from '../text/suggest.ts';
import { systemClock, waitAtMost } from '../time/clock.ts';
import { SECOND } from '../time/duration.ts';

/** What the routes work with. */
export interface Parts extends Core {
  credentials: Credentials;
  proxy: TrustedProxy;
  site: Site;
  hookSecret: string | undefined;
  /** Where others reach the runtime, with no slash at the end. */
  publicUrl(): string;
  source: Source;
  poller: Poller;
  loader: Loader;
  refusals: Refusals;
  editing: Editing;
  /** How far the clock is ahead of the time server's, if there is one. */
  drift(): number | null;
  history: History;
  telemetry: Telemetry;
  monitors: Monitors;
  results: Results;
  crew: Crew;
  /** In a cluster: whether all that has changed so far is stored. */
  confirm?: (() => Promise<boolean>) | undefined;
}

/** Becomes a reply of `{ "error": message }`. */
export class HttpError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** A stuck thread or store must not take the API down with it: that is when it is needed. */
export const PATIENCE_MS = SECOND;

export function stored(journal: Journal): Promise<void> {
  return waitAtMost(systemClock, PATIENCE_MS, journal.flush());
}

/** Whether all that has changed so far is on the disk within that time. */
export async function isStored(journal: Journal, withinMs = PATIENCE_MS): Promise<boolean> {
  let isWritten = false;
  const writing = journal.flush().then(() => (isWritten = journal.error === null));
  await waitAtMost(systemClock, withinMs, writing);
  return isWritten;
}

/**
 * For a change that is in force already. 200 promises that it outlasts a crash, and 202 says that it is in memory only:
 * a refusal would take silences away in an incident, and fail the jobs that ping. A cluster confirms changes itself.
 */
export async function storeChange(
  { journal, confirm }: Pick<Parts, 'journal' | 'confirm'>,
  reply: FastifyReply,
): Promise<void> {
  if (!(await isStored(journal)) && !confirm) reply.code(202);
}

export function findTask(roster: Roster, id: string): Task {
  const task = roster.task(id);
  if (task) return task;
  throw new HttpError(
    404,
    noSuchTask(
      id,
      roster.tasks().map(({ record }) => record.id),
    ),
  );
}
