/** How long each step of a stop may take. The supervisor reads them too, so this loads none of the runtime. */
import { SECOND } from '../time/duration.ts';

/** Those up to the flush add up to less than the ten seconds that Docker allows before it kills. */
export const DRAIN_RUNS_MS = 5 * SECOND;
export const DRAIN_SHARDS_MS = DRAIN_RUNS_MS + SECOND / 2;
export const DRAIN_OUTBOX_MS = 2 * SECOND;
export const FLUSH_MS = 2 * SECOND;
export const DRAIN_LOG_MS = SECOND;

const EXIT_MS = 1.5 * SECOND;

/** However soon silence counts as a hang, a stop in good order gets all its time. */
export function timeToStop(hungAfter: number): number {
  return Math.max(hungAfter, DRAIN_SHARDS_MS + DRAIN_OUTBOX_MS + FLUSH_MS + DRAIN_LOG_MS + EXIT_MS);
}
