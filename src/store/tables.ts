import type { EngineEvent } from '../engine/events.ts';
import type { Outcome } from '../engine/run.ts';
import type { ClusterTables } from './cluster/tables.ts';
import type { FeedTables } from './feed.ts';
import type { SampleTables } from './samples.ts';

/** Times are epoch milliseconds. Columns that hold JSON say so. */
export interface Tables extends ClusterTables, FeedTables, SampleTables {
  revisions: {
    sequence: number;
    commit_id: string | null;
    digest: string;
    applied_at: number;
    /** JSON */
    settings: string;
    /** A hash of the ids of its tasks. */
    task_set: string;
  };
  /** A row for each revision that changed a task, from which any revision can be put together again. */
  task_versions: {
    task: string;
    revision: number;
    file: string;
    /** JSON, or null where the revision removed it. */
    definition: string | null;
  };
  events: EngineEvent;
  tasks: {
    id: string;
    file: string;
    /** JSON */
    definition: string;
    /** JSON */
    lineage: string;
    changed_at: number;
    deleted_at: number | null;
  };
  task_states: {
    task: string;
    /** JSON */
    state: string;
  };
  runs: {
    task: string;
    scheduled_at: number;
    execution: string;
    started_at: number;
    period: number | null;
    ms: number;
    outcome: Outcome;
    attempts: number;
    commit_id: string | null;
    reason: string | null;
    /** JSON */
    details: string;
  };
  /** Older runs of one task, with what they add up to. See `src/history`. */
  blocks: {
    task: string;
    /** The least and the greatest `scheduled_at`. Those of two blocks may overlap. */
    first_at: number;
    last_at: number;
    /** How many runs it has, or more if they are large. */
    weight: number;
    /** Of its runs: those that were not `ok`, and those with details of exceptions. */
    troubles: number;
    exceptions: number;
    /** JSON */
    spans: string;
    /** Rollups, or null where there are too few runs to need them. */
    by_day: Uint8Array | null;
    by_hour: Uint8Array | null;
    by_five_minutes: Uint8Array | null;
    by_minute: Uint8Array | null;
    runs: Uint8Array;
  };
  outbox: {
    sequence: number;
    /** JSON */
    delivery: string;
  };
  /** Single values that outlive a restart. */
  facts: {
    name: string;
    /** JSON */
    value: string;
  };
}
