import type { Severity } from '../alerts/message.ts';
import { MINUTE, SECOND } from '../time/duration.ts';
import type { MonitorName } from './schema.ts';

/** How a monitor behaves. The words follow the name of the task or the worker. */
export interface Kind {
  severity: Severity;
  firing: string;
  ended: string;
  /** It tells of things that happened, where the others tell of a condition that holds. */
  isOfEvents?: boolean;
  /** It judges many runs together, so what it found stands until it says otherwise. */
  isOfHistory?: boolean;
  /** How long it must see nothing wrong before its alert ends. */
  calm?: number;
  /** How long its message waits for what else the same cause brings. */
  gather?: number;
  /** Its reason counts what happened after its message went, so its end repeats it. */
  sumsUp?: boolean;
}

const EVENTS = { severity: 'critical', isOfEvents: true, calm: 10 * MINUTE } as const;
const LATE = { firing: 'is running late', ended: 'is on time again', calm: MINUTE };

const WORKER_KINDS: Record<MonitorName, Kind> = {
  mismatch: { ...EVENTS, firing: 'has a state mismatch', ended: 'has had no further state mismatch' },
  conflict: { ...EVENTS, firing: 'has a state conflict', ended: 'has had no further state conflict' },
  exception: { ...EVENTS, firing: 'has exceptions', ended: 'has had no further exception' },
  restart: {
    ...EVENTS,
    firing: 'restarted unexpectedly',
    ended: 'has not crashed again',
    gather: 3 * SECOND,
    sumsUp: true,
  },
  delay: { severity: 'critical', ...LATE },
  heap: { severity: 'critical', firing: 'is short of memory', ended: 'has enough memory again' },
  disk: { severity: 'critical', firing: 'is short of disk space', ended: 'has enough disk space again' },
  job: { severity: 'critical', firing: 'has a job that does not work', ended: 'has all its jobs working again' },
  lost: { severity: 'critical', firing: 'is lost', ended: 'is back' },
  skew: {
    severity: 'critical',
    firing: 'disagrees with the rest of the cluster',
    ended: 'agrees with the cluster again',
  },
  unassigned: { severity: 'critical', firing: 'has tasks with no worker', ended: 'has a worker for every task again' },
  rebalance: { severity: 'critical', firing: 'is stuck in a rebalance', ended: 'has ended its rebalance' },
  latency: {
    severity: 'warning',
    firing: 'is slower than usual',
    ended: 'is back to its usual speed',
    isOfHistory: true,
  },
};

/** A task that is late, or whose `expect` lets exceptions pass, is still watched and up: that wakes nobody. */
const TASK_KINDS: Record<MonitorName, Kind> = {
  ...WORKER_KINDS,
  delay: { severity: 'warning', ...LATE },
  exception: { ...WORKER_KINDS.exception, severity: 'warning', isOfEvents: false },
};

export function kindOf(name: MonitorName, isOfTask: boolean): Kind {
  return (isOfTask ? TASK_KINDS : WORKER_KINDS)[name];
}
