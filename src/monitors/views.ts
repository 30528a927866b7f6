/** The monitors as the API shows them. */
import type { Task } from '../engine/task.ts';
import { rfc3339, rfc3339OrNull } from '../time/clock.ts';
import type { Post } from './announcer.ts';
import { kindOf } from './kinds.ts';
import type { Ledger } from './ledger.ts';
import { originsOf } from './rules.ts';
import { CLUSTER_MONITORS, TASK_MONITORS, WORKER_MONITORS, type MonitorName } from './schema.ts';
import type { MonitorState } from './state.ts';

function firingView(ledger: Ledger, { name, task, worker }: Post, { alert, wellSince }: MonitorState = {}) {
  if (!alert) return null;
  const { key, severity, since, reason, told, held } = alert;
  return {
    monitor: name,
    task: task?.record.id ?? null,
    worker: task ? null : (worker ?? ledger.worker),
    /** It is one of those that each worker of a cluster has for itself. */
    isOfMember: worker !== undefined,
    key,
    severity,
    since: rfc3339(since),
    reason,
    told,
    held: held ? { by: held.by, why: held.why } : null,
    wellSince: rfc3339OrNull(wellSince),
  };
}

export type Firing = NonNullable<ReturnType<typeof firingView>>;

export function firingIn(ledger: Ledger): Firing[] {
  return [...ledger.posts()].flatMap(([post, state]) => firingView(ledger, post, state) ?? []);
}

/** `isOfTask` with no task gives what every task starts from. */
function valuesView(ledger: Ledger, name: MonitorName, isOfTask: boolean, task?: Task) {
  const { written, enabled, notify, activeHours } = ledger.rules.of(name, task?.spec);
  const from = originsOf(name, ledger.rules.settings, task?.spec);
  const inheritedHours = activeHours.length === 0 ? task?.spec.alert?.activeHours : undefined;
  const isOn = ledger.ruleInForce(name, task) !== undefined;
  if (inheritedHours) from['activeHours'] = 'task';
  if (isOn !== enabled) from['enabled'] = 'task';
  const { severity } = kindOf(name, isOfTask);
  return { name, severity, ...written, enabled: isOn, notify, activeHours: inheritedHours ?? activeHours, from };
}

export type ValuesView = ReturnType<typeof valuesView>;

/** With no task, the runtime's. Where each of a cluster's workers has one, `firing` is the first that is. */
export function monitorViews(ledger: Ledger, task?: Task, isCluster = false) {
  const ofRuntime = isCluster
    ? [...WORKER_MONITORS.filter((name) => name !== 'restart'), ...CLUSTER_MONITORS]
    : WORKER_MONITORS;
  const ofWorkers = isCluster ? firingIn(ledger).filter(({ worker }) => worker !== null) : [];
  return (task ? TASK_MONITORS : ofRuntime).map((name) => ({
    ...valuesView(ledger, name, task !== undefined, task),
    receivers: ledger.receiversOf({ name, task }),
    firing:
      ofWorkers.find(({ monitor }) => monitor === name) ??
      firingView(ledger, { name, task }, ledger.stateOf({ name, task })),
  }));
}

export type MonitorView = ReturnType<typeof monitorViews>[number];

export function taskDefaultViews(ledger: Ledger): ValuesView[] {
  return TASK_MONITORS.map((name) => valuesView(ledger, name, true));
}
