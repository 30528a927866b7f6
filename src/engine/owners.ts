/** How the engine and those who run its tasks talk. It is all plain data, so an owner can be anywhere. */
import type { Sabotage } from './drills/sabotage.ts';
import type { Load, Pace } from './shard/admission.ts';
import type { Start } from './shard/scheduler.ts';

/** The name of a runtime that is alone, unless it is given one. */
export const WORKER = 'local';

export interface Assignment extends Start {
  id: string;
  json: string;
  /** A new one ends the runs of the old: they would judge the task by a probe that it no longer has. */
  execution: string;
  /** It has no slots, and runs only when asked to. */
  isPaused: boolean;
  /** Of its main probe, in a row. */
  failures: number;
  pace: Pace;
  drill?: Sabotage | undefined;
}

export interface ShardUpdate {
  commit: string | null;
  start: Assignment[];
  stop: string[];
}

/** What can be changed in a running owner. */
export interface Tuning {
  mostRuns: number;
  /** The task whose slots it tells of as they come. */
  traced: string | null;
}

/** What has just become of a slot of the traced task. */
export type SlotStep = 'due' | 'queued' | 'waiting' | 'started';

export interface Activity {
  running: number;
  /** Behind its own earlier run. */
  queued: number;
  /** For a place under the cap on runs in flight. */
  isWaiting: boolean;
  nextRunAt: number | null;
}

/** A task that an owner has let go of between two runs. */
export interface Handover extends Pick<Start, 'nextSlot'> {
  id: string;
}

/** A cron slot that is about to run. */
export interface Claim {
  id: string;
  at: number;
}

/** What an owner is really doing with a task. */
export type Holding = [id: string, execution: string, isScheduled: boolean];

/** Whoever runs tasks for the engine. Each task has one owner, which alone schedules it. Calls take effect in order. */
export interface Owners {
  update(update: ShardUpdate): void;
  trigger(ids: string[]): void;
  activity(ids: string[]): Promise<Map<string, Activity>>;
  holdings(): Promise<Holding[]>;
  readonly load: Load;
}
