import type { Activity } from '../engine/owners.ts';
import type { Load } from '../engine/shard/admission.ts';
import type { ShardPool } from '../engine/shard/pool.ts';
import type { Sampler } from '../telemetry/sampler.ts';
import type { Vitals } from '../telemetry/vitals.ts';
import { VERSION } from '../version.ts';

/** What a worker says of itself each time that it renews its lease. */
export interface WorkerStatus {
  version: string;
  /** Of its time-zone data. */
  zones: string;
  /** What it would follow as the manager. */
  source: string;
  isLeaving: boolean;
  isTicking: boolean;
  commit: string | null;
  /** How far its clock is ahead of the database's, and by how much that may be wrong. */
  clock: { offset: number; error: number } | undefined;
  load: Load;
  vitals: Vitals | undefined;
  /** Some of its tasks that have a run under way or waiting. */
  busy: [id: string, activity: Activity][];
}

/** The part that any process can give. */
export function statusOf(
  { isTicking, load }: Pick<ShardPool, 'isTicking' | 'load'>,
  sampler: Pick<Sampler, 'vitals'> | undefined,
) {
  return { version: VERSION, zones: process.versions['tz'] ?? 'unknown', isTicking, load, vitals: sampler?.vitals };
}
