/** A cluster's workers in words, for the command line and the dashboard alike. */
import type { WorkerView } from '../server/cluster.ts';
import { formatDuration } from '../time/duration.ts';

export const HOW_TO_GROW =
  'This runtime is alone. To grow, start each node with --database postgres://… and a --name of its own.';

export type WorkerCondition = WorkerView['state'] | 'stalled';

/** One that renews its lease can still have a scheduler that stands still. */
export function workerCondition({ state, healthy }: WorkerView): WorkerCondition {
  return state === 'active' && healthy === false ? 'stalled' : state;
}

/** Against the database's clock. */
export function offsetText(ms: number): string {
  return ms === 0 ? '0ms' : `${ms < 0 ? '-' : '+'}${formatDuration(Math.abs(ms))}`;
}

export function restartsText({ restarts, crashes }: WorkerView): string | undefined {
  return crashes ? `${restarts} (${crashes} after a crash)` : restarts?.toString();
}
