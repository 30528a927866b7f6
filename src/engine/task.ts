import type { Alert } from '../alerts/message.ts';
import type { TaskState } from '../alerts/state.ts';
import { isEnabled } from '../config/effective.ts';
import type { Definition } from '../config/revision.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import type { Sabotage } from './drills/sabotage.ts';
import type { Expectation } from './heartbeats/expectation.ts';
import type { Run } from './run.ts';

/** What is stored of a task's definition and identity. */
export interface TaskRecord extends Definition {
  /** The other ids whose runs are part of its history. */
  lineage: string[];
  changedAt: number;
  deletedAt: number | null;
}

export interface Pause {
  /** `errors` ends by itself, or with a commit. The others end only as a person says. */
  by: 'person' | 'errors' | 'failures';
  since: number;
  until: number | null;
  reason: string | null;
  actor: string | null;
}

/** What decides whether and when a task runs, and outlives a restart. */
export interface Life {
  pause?: Pause | undefined;
  /** It is soft-deleted, though still in the config. */
  isExpired?: boolean | undefined;
  /** Runs in a row since it last resumed: of a broken task, and with any failure. */
  errors: number;
  strikes: number;
  /** Slots before this are not its own: it was new, paused, disabled or on another schedule. */
  scheduledSince: number;
  /** Its last cron slot, stored before it runs. */
  firedAt?: number | undefined;
  /** The cron slots that have fired, and whose runs have not come in. */
  unreported?: number[] | undefined;
  /** A failure of it went unconfirmed, and its next slot is far off. The watchdog runs it again. */
  isOwedRun?: boolean | undefined;
  /** The last commit that changed it, with when that was applied. */
  change?: Alert['change'];
  /** Its id before any rename, by which its messages keep their order. */
  firstId?: string | undefined;
  /** What a heartbeat's ping URL is made from. It outlives a removal, so that a revert brings the URL back. */
  pingSeed?: string | undefined;
  expectation?: Expectation | undefined;
  /** While this is set, any alert of the task is the drill's: a real failure ends the drill first. */
  drill?: Sabotage | undefined;
}

export interface StoredState extends TaskState {
  life: Life;
  /** As of the last change of state. A later run that passed is newer. */
  lastSuccessAt: number | null;
}

export interface StoredTask {
  record: TaskRecord;
  state: StoredState | undefined;
  lastRun: Run | undefined;
}

export interface Task {
  record: TaskRecord;
  spec: TaskSpec;
  /** Only runs of this execution count towards its health. */
  execution: string;
  state: TaskState;
  life: Life;
  lastRun: Run | undefined;
  lastSuccessAt: number | null;
  /** When its last run that reached a verdict began. */
  verdictAt?: number;
  /** When the run began that last changed its health. */
  healthSince?: number;
  /** After a rename that left its probe alone: who gets the runs that were under way, and under which executions. */
  heir?: { id: string; from: string; to: string };
  /** When it last completed a run, or began to be due for one. */
  progressAt: number;
  /** No later than the time at which it would be stale. */
  checkAt: number;
  /** Set while its owner is not doing with it what it should. `retryAt` is when the engine next tries. */
  fault: { state: 'failed' | 'unassigned'; reason: string } | undefined;
  restarts: number;
  retryAt: number;
}

export type TargetState = 'running' | 'paused' | 'disabled' | 'deleted';

export function newLife(now: number): Life {
  return { errors: 0, strikes: 0, scheduledSince: now };
}

export function storedStateOf({ state, life, lastSuccessAt }: Task): StoredState {
  return { ...state, life, lastSuccessAt };
}

export function isLive({ record }: Task): boolean {
  return record.deletedAt === null;
}

/** Whether the applied revision has it. */
export function isDefined(task: Task): boolean {
  return isLive(task) || task.life.isExpired === true;
}

/** What the config and the operators want of it. */
export function targetOf(task: Task): TargetState {
  if (!isLive(task)) return 'deleted';
  if (!isEnabled(task.spec)) return 'disabled';
  return task.life.pause ? 'paused' : 'running';
}

/** Whether it is watched, or would be but for a pause. */
export function isActive(task: Task): boolean {
  return isLive(task) && isEnabled(task.spec);
}

/** Whether an owner should have it. */
export function isOwned(task: Task): boolean {
  return isActive(task) && !task.spec.heartbeat;
}

/** A program on a cron schedule may be a job, which must not. */
export function mayRunOffSchedule({ heartbeat, exec, cron }: TaskSpec): boolean {
  return !heartbeat && !(exec && cron);
}

export function canBeAsked(task: Task): boolean {
  return targetOf(task) === 'running' && mayRunOffSchedule(task.spec);
}

export function orderKeyOf({ life, record }: Task): string {
  return life.firstId ?? record.id;
}

/** A task's history is that of its own id and of those that it has taken over. */
export function idsOf({ record }: Task): string[] {
  return [record.id, ...record.lineage];
}
