import type { ErrorClass } from '../net/failure.ts';
import type { Phase, Timing } from '../net/scope.ts';
import type { Observation } from '../probes/probe.ts';
import { parseOwnJson } from '../schema/data.ts';
import { rfc3339 } from '../time/clock.ts';

export const OUTCOMES = ['ok', 'warn', 'fail', 'timeout', 'error', 'skipped', 'missed', 'cancelled'] as const;

export type Outcome = (typeof OUTCOMES)[number];

export type RunDetails = Observation['facts'] & {
  errorClass?: ErrorClass | undefined;
  phase?: Phase | 'prepare' | 'run' | 'assert' | undefined;
  ip?: string | undefined;
  timing?: Timing | undefined;
  cert?:
    | { subject: string; issuer: string; expiresAt: string; expiring: string; daysLeft: number; protocol: string }
    | undefined;
  /** The last attempt was the fallback's. */
  fallback?: true;
  /** It began in a maintenance window. */
  maintenance?: true;
  /** A drill spoilt or dropped it, so it says nothing against the target. */
  drill?: true;
  /** How many slots a `missed` run stands for. Its own is the last of them. */
  slots?: number;
  /** What each location found, where several vote. */
  locations?: Record<string, { outcome: Outcome; ms: number; reason: string | null; worker: string }>;
  /** The attempts before the last. */
  retried?: { outcome: Outcome; ms: number; reason: string | null }[];
};

/** What the engine must know of a run besides its outcome. It is not stored. */
export type Cause =
  /** The main probe failed, and the fallback passed. */
  | 'fallback'
  /** An error that trying again will not mend. */
  | 'broken'
  /** Its owner could not start the task, and has dropped it. */
  | 'unstartable'
  /** An attempt failed, and a retry or the canaries had yet to confirm it. */
  | 'unconfirmed'
  /** A canary failed when it was run to test the network. */
  | 'canary-round'
  | 'drill'
  | 'overload'
  | 'stall'
  /** A cron slot passed, and no run makes up for it. */
  | 'lost';

/** What came of a slot. It holds no secret. */
export interface RunResult {
  outcome: Outcome;
  startedAt: number;
  /** Of the last attempt. */
  ms: number;
  attempts: number;
  reason: string | null;
  /** {@link RunDetails} as JSON: most runs are stored and never read. */
  details: string;
  cause?: Cause | undefined;
}

export interface Run extends RunResult {
  task: string;
  /** Random for each start of the task, and the last part of the run's id. */
  execution: string;
  /** In a cluster, where each start on a worker has an `execution` of its own: that of the engine. Not stored. */
  basis?: string | undefined;
  scheduledAt: number;
  commit: string | null;
  /** How long after `scheduledAt` its verdict stands, if no later run reaches one. Undefined for a slot that did not run. */
  period?: number | undefined;
  /** Off the schedule: a first run, or one that was asked for. Not stored. */
  isExtra?: boolean | undefined;
}

export function newExecution(): string {
  return Math.random().toString(36).slice(2, 8).padEnd(6, '0');
}

export type Occasion = Pick<Run, 'task' | 'scheduledAt' | 'execution'>;

export function runId({ task, scheduledAt, execution }: Occasion): string {
  return `${task}-${scheduledAt}-${execution}`;
}

export function withoutAttempt(outcome: Outcome, reason: string, now: number, cause?: Cause): RunResult {
  return { outcome, startedAt: now, ms: 0, attempts: 0, reason, details: '{}', cause };
}

/** Adds a flag to a run's details without parsing them. */
export function labelled(details: string, flag: 'maintenance' | 'drill'): string {
  return `{"${flag}":true${details === '{}' ? '' : ','}${details.slice(1)}`;
}

export function hasVerdict(outcome: Outcome): boolean {
  return isPass(outcome) || isFailure(outcome);
}

export function isFailure(outcome: Outcome): boolean {
  return outcome === 'fail' || outcome === 'timeout' || outcome === 'error';
}

export function isPass(outcome: Outcome): boolean {
  return outcome === 'ok' || outcome === 'warn';
}

/** A run as the API and `check` show it. */
export function runView(run: Run) {
  return {
    id: runId(run),
    task: run.task,
    outcome: run.outcome,
    scheduledAt: rfc3339(run.scheduledAt),
    startedAt: rfc3339(run.startedAt),
    ms: run.ms,
    attempts: run.attempts,
    reason: run.reason ?? undefined,
    commit: run.commit,
    ...parseOwnJson<RunDetails>(run.details),
  };
}

export type RunView = ReturnType<typeof runView>;
