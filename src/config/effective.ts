/** A task's settings with the built-in defaults filled in and durations in milliseconds. */
import { parseSize } from '../text/size.ts';
import { cronRhythm, parseCron, type CronSchedule } from '../time/cron.ts';
import { parseDuration, SECOND } from '../time/duration.ts';
import { settingsSchema, type Settings } from './settings-schema.ts';
import { taskSchema, type TaskSpec } from './task-schema.ts';

const { retry, limits, alert, concurrency, enabled, timezone, catchUp, degrade, retention } = taskSchema.properties;

const LONGEST_DEFAULT_TIMEOUT = 10 * SECOND;

export type Schedule = { every: number } | { cron: CronSchedule; catchUp: number };

export function scheduleOf(task: TaskSpec): Schedule {
  if (task.every !== undefined) return { every: parseDuration(task.every) };
  return {
    cron: parseCron(task.cron ?? '', task.timezone ?? timezone.default),
    catchUp: parseDuration(task.catchUp ?? catchUp.default),
  };
}

/** A cron task's period is the gap from a slot to its next. */
export function periodAt(schedule: Schedule, slot: number): number {
  return 'every' in schedule ? schedule.every : (schedule.cron.next(slot) ?? Infinity) - slot;
}

/** For a run that is not on a slot: the period of the slot to come. */
export function comingPeriod(schedule: Schedule, now: number): number {
  return periodAt(schedule, 'cron' in schedule ? (schedule.cron.next(now) ?? now) : now);
}

/** The period that a timeout and its retries must fit in. */
export function shortestPeriod({ every, cron }: TaskSpec): number | undefined {
  return every === undefined ? (cron === undefined ? undefined : cronRhythm(cron).shortestGap) : parseDuration(every);
}

/** From all its locations together. A heartbeat may have inherited some, and runs from none. */
export function runsPerSecond(task: TaskSpec): number {
  if (!isEnabled(task)) return 0;
  const slots =
    task.every === undefined ? cronRhythm(task.cron ?? '@yearly').perSecond : SECOND / parseDuration(task.every);
  return slots * (task.heartbeat ? 1 : (task.locations?.length ?? 1));
}

export interface Limits {
  time: number;
  memory: number;
  requests: number;
  response: number;
}

export interface RunPolicy {
  /** Undefined when it follows the period: see {@link timeoutFor}. */
  timeout: number | undefined;
  retries: number;
  backoff: number;
  concurrency: NonNullable<TaskSpec['concurrency']>;
  limits: Limits;
}

export function runPolicyOf(task: TaskSpec): RunPolicy {
  return {
    timeout: task.timeout === undefined ? undefined : parseDuration(task.timeout),
    retries: task.retry?.times ?? retry.properties.times.default,
    backoff: parseDuration(task.retry?.backoff ?? retry.properties.backoff.default),
    concurrency: task.concurrency ?? concurrency.default,
    limits: {
      time: task.limits?.time === undefined ? Infinity : parseDuration(task.limits.time),
      memory: parseSize(task.limits?.memory ?? limits.properties.memory.default),
      requests: task.limits?.requests ?? limits.properties.requests.default,
      response: parseSize(task.limits?.response ?? limits.properties.response.default),
    },
  };
}

export function timeoutFor(policy: RunPolicy, period: number): number {
  return policy.timeout ?? Math.min(Math.round(period / 5), LONGEST_DEFAULT_TIMEOUT);
}

export function isEnabled(task: TaskSpec): boolean {
  return task.enabled ?? enabled.default;
}

export interface AlertPolicy {
  enabled: boolean;
  after: number;
  recoverAfter: number;
  interval: number;
  /** These are infinite when off. */
  remind: number;
  escalateAfter: number;
}

const unlessOff = (text: string): number => (text === 'off' ? Infinity : parseDuration(text));

export function alertPolicyOf(task: TaskSpec): AlertPolicy {
  return {
    enabled: task.alert?.enabled ?? alert.properties.enabled.default,
    after: task.alert?.after ?? alert.properties.after.default,
    recoverAfter: task.alert?.recoverAfter ?? alert.properties.recoverAfter.default,
    interval: parseDuration(task.alert?.interval ?? alert.properties.interval.default),
    remind: unlessOff(task.alert?.remind ?? alert.properties.remind.default),
    escalateAfter: unlessOff(task.alert?.escalateAfter ?? alert.properties.escalateAfter.default),
  };
}

/** How alerts are paced across tasks. */
export function pacingOf({ alerts = {} }: Settings) {
  const { groupWait, stormAfter, digestEvery, holdLimit, flapping } = settingsSchema.properties.alerts.properties;
  const flap = (field: 'within' | 'muteFor' | 'staysDown'): number =>
    parseDuration(alerts.flapping?.[field] ?? flapping.properties[field].default);
  return {
    groupWait: parseDuration(alerts.groupWait ?? groupWait.default),
    stormAfter: alerts.stormAfter ?? stormAfter.default,
    digestEvery: parseDuration(alerts.digestEvery ?? digestEvery.default),
    holdLimit: parseDuration(alerts.holdLimit ?? holdLimit.default),
    flapping: {
      after: alerts.flapping?.after ?? flapping.properties.after.default,
      within: flap('within'),
      muteFor: flap('muteFor'),
      staysDown: flap('staysDown'),
    },
  };
}

export type Pacing = ReturnType<typeof pacingOf>;

export function isP1(task: TaskSpec): boolean {
  return task.tags?.['priority']?.toUpperCase() === 'P1';
}

/** From 0, the most urgent, to 9. A task with no priority tag counts as P3. */
export function urgencyOf(task: TaskSpec): number {
  return Number(/^P(\d)$/i.exec(task.tags?.['priority'] ?? '')?.[1] ?? 3);
}

export function degradePolicyOf(task: TaskSpec): Required<NonNullable<TaskSpec['degrade']>> {
  const { fallbackAfter, pauseAfter, pauseOn } = degrade.properties;
  return {
    fallbackAfter: fallbackAfter.default,
    pauseAfter: pauseAfter.default,
    pauseOn: pauseOn.default,
    ...task.degrade,
  };
}

export function retentionOf(task: TaskSpec): number {
  return parseDuration(task.retention ?? retention.default);
}

export function runsProgram({ exec, fallback }: TaskSpec): boolean {
  return (exec ?? fallback?.exec) !== undefined;
}

/** All the time that a run's timeouts, retries and fallback can take. */
export function longestRun(task: TaskSpec, period: number): number {
  const policy = runPolicyOf(task);
  const timeout = timeoutFor(policy, period);
  const withRetries = (policy.retries + 1) * timeout + policy.backoff * 1.1 * (2 ** policy.retries - 1);
  const onePass = Math.max(timeout, Math.min(withRetries, period / 2));
  return Math.min(onePass * (task.fallback ? 2 : 1), policy.limits.time);
}
