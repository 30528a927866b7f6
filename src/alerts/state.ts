/** How runs move a task's health and its alert. Pure, so that anything that replays runs gets the runtime's answers. */
import type { AlertPolicy } from '../config/effective.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { Outcome } from '../engine/run.ts';
import type { MonitorStates } from '../monitors/state.ts';
import type { Alert, Severity } from './message.ts';

export type Health = 'unknown' | 'up' | 'degraded' | 'down' | 'stale';

export interface OpenAlert {
  /** The same in every message about this alert, whatever the task is renamed to. */
  key: string;
  severity: Severity;
  since: number;
  reason: string;
  /** When the run began that brought it to its severity. */
  raisedAt: number;
  change?: Alert['change'];
  /** The receivers that were sent a firing message, and so are owed the resolution, and the severity that they know. */
  told: string[];
  toldAs?: Severity | undefined;
  /** Channels that have left the config with an incident open for it, which its end must still resolve. */
  incidents?: Settings['channels'];
  /** When it was first sent at that severity, and when last. */
  firstSentAt?: number | undefined;
  lastSentAt?: number | undefined;
  isEscalated?: boolean | undefined;
  ack?: { at: number; actor: string } | undefined;
  /** Why a message that is due has not gone. `since` is when this reason began, and `from` when the first did. */
  held?: (Hold & { since: number; from: number; isAnnounced?: boolean | undefined }) | undefined;
  /** The severity at which the breaker has counted it. */
  countedAs?: Severity | undefined;
}

export interface Hold {
  by:
    | 'recovering'
    | 'pause'
    | 'maintenance'
    | 'silence'
    | 'hours'
    | 'parent'
    | 'recheck'
    | 'checking'
    | 'breaker'
    | 'interval'
    | 'cause'
    | 'drill';
  why: string;
  /** The task that paged in its place. */
  root?: string;
}

/** What outlasts a single alert. */
export interface AlertMemory {
  sentAt?: Partial<Record<Severity, number>>;
  /** Its latest alerts, for the breaker. */
  flaps?: { at: number; severity: Severity }[] | undefined;
  /** Holds alerts up to this severity. */
  mute?: { until: number; severity: Severity } | undefined;
  monitors?: MonitorStates | undefined;
}

export interface TaskState {
  health: Health;
  /** Runs in a row that failed, and that were anything but ok. */
  failures: number;
  troubles: number;
  /** While an alert is open: runs in a row that were ok, and that did not fail. */
  passes: number;
  calm: number;
  /** When the current trouble began. */
  since?: number | undefined;
  alert?: OpenAlert | undefined;
  memory?: AlertMemory | undefined;
  /** Its last run passed by the fallback alone. */
  isOnFallback?: boolean | undefined;
}

export const FRESH_STATE: TaskState = { health: 'unknown', failures: 0, troubles: 0, passes: 0, calm: 0 };

const HEALTH_BY_OUTCOME: Partial<Record<Outcome, Health>> = {
  ok: 'up',
  warn: 'degraded',
  fail: 'down',
  timeout: 'down',
  error: 'unknown',
};

/** Gives back the same object when the run changes nothing, as most do. */
export function countRun(state: TaskState, outcome: Outcome, at: number): TaskState {
  const health = HEALTH_BY_OUTCOME[outcome];
  if (health === undefined || (health === 'up' && state.health === 'up' && !state.alert)) return state;
  const isOk = outcome === 'ok';
  const hasFailed = !isOk && outcome !== 'warn';
  return {
    health,
    failures: hasFailed ? state.failures + 1 : 0,
    troubles: isOk ? 0 : state.troubles + 1,
    passes: isOk && state.alert ? state.passes + 1 : 0,
    calm: !hasFailed && state.alert ? state.calm + 1 : 0,
    since: isOk ? undefined : (state.since ?? at),
    alert: state.alert,
    memory: state.memory,
  };
}

/** The severity at which the task's alert should be open, if at all. */
export function severityDue(
  { failures, troubles, passes, calm, alert }: TaskState,
  policy: AlertPolicy,
): Severity | undefined {
  if (!policy.enabled) return undefined;
  if (failures >= policy.after) return 'critical';
  if (alert?.severity === 'critical' && calm < policy.recoverAfter) return 'critical';
  if (troubles >= policy.after || (alert && troubles > 0)) return 'warning';
  return alert && passes < policy.recoverAfter ? alert.severity : undefined;
}

/** For a task whose probe changed: its counts start again, but an open alert stays until a run settles it. */
export function restartCounts({ alert, health, memory }: TaskState): TaskState {
  return { ...FRESH_STATE, memory, ...(alert && { health, alert }) };
}
