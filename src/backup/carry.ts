/**
 * The database that a restore replaces knows what receivers were told after the backup was taken. An alert that is open
 * there goes on in the restored one as after any restart, or nobody would ever hear of its end.
 */
import { afterMoves, channelMoves } from '../alerts/channel-moves.ts';
import type { Pending } from '../alerts/delivery.ts';
import type { Alert } from '../alerts/message.ts';
import { has } from '../alerts/receivers.ts';
import type { OpenAlert } from '../alerts/state.ts';
import { alertPolicyOf, isEnabled } from '../config/effective.ts';
import { specOf } from '../config/revision.ts';
import type { Settings } from '../config/settings-schema.ts';
import { WORKER } from '../engine/owners.ts';
import type { StoredState, TaskRecord } from '../engine/task.ts';
import { TASK_MONITORS, WORKER_MONITORS } from '../monitors/schema.ts';
import type { MonitorStates } from '../monitors/state.ts';
import type { AlertRecords } from '../store/backup.ts';

/** What a restored database holds of alerts, to be changed in place. */
export interface Restoring {
  settings: Settings;
  tasks: Map<string, { record: TaskRecord; state: StoredState }>;
  monitors: MonitorStates;
}

export interface Carried {
  /** Of the alerts that go on. */
  keys: Set<string>;
  /** These two name a task, or a monitor with its task or worker. */
  names: string[];
  stranded: string[];
}

export function carryAlerts(replaced: AlertRecords, restoring: Restoring): Carried {
  const carried: Carried = { keys: new Set(), names: [], stranded: [] };
  const moves = channelMoves(replaced.settings, restoring.settings);
  const unsent = new Set(replaced.deliveries.flatMap(alertsIn).map(({ key }) => key));

  const carry = (name: string, alert: OpenAlert): OpenAlert => {
    carried.keys.add(alert.key);
    carried.names.push(name);
    // The backup's config may lack a channel that has an incident open, or no longer route to it.
    const moved = afterMoves(alert, moves, replaced.settings);
    const paged = Object.entries(restoring.settings.channels ?? {}).filter(
      ([channel]) => moved.told.includes(channel) && has('escalates', channel, restoring.settings),
    );
    const kept = { ...moved, incidents: { ...moved.incidents, ...Object.fromEntries(paged) } };
    return unsent.has(alert.key) ? untold(kept) : kept;
  };
  const withMonitors = (id: string, from: MonitorStates | undefined, into: MonitorStates): MonitorStates => {
    const all = { ...into };
    for (const { name, state, alert } of toldIn(from)) {
      const displaced = into[name]?.alert;
      if (displaced?.toldAs && displaced.key !== alert.key) carried.stranded.push(`${name} of ${id}`);
      all[name] = { ...state, alert: carry(`${name} of ${id}`, alert) };
    }
    return all;
  };

  restoring.monitors = withMonitors(`worker:${WORKER}`, replaced.facts.monitors, restoring.monitors);
  for (const { id, lineage, state } of replaced.tasks) {
    const { life, lastSuccessAt: _, alert, memory, ...counts } = state;
    const monitors = toldIn(memory?.monitors);
    // A task that was renamed since has its old id in the backup.
    const heir = [id, ...lineage].map((each) => restoring.tasks.get(each)).find((each) => each && isAlerting(each));
    if (!heir || life.drill) {
      carried.stranded.push(...(alert?.toldAs ? [id] : []), ...monitors.map(({ name }) => `${name} of ${id}`));
      continue;
    }
    const own = heir.state;
    if (alert?.toldAs)
      heir.state = {
        ...own,
        ...counts,
        alert: carry(id, alert),
        memory: { ...own.memory, sentAt: unsent.has(alert.key) ? {} : (memory?.sentAt ?? {}) },
      };
    if (monitors.length === 0) continue;
    const all = withMonitors(id, memory?.monitors, own.memory?.monitors ?? {});
    heir.state = { ...heir.state, memory: { ...heir.state.memory, monitors: all } };
  }
  return carried;
}

/** As when its channels have been replaced: whoever its routes reach is due the alert, or else its end. */
export function untold(alert: OpenAlert): OpenAlert {
  return { ...alert, told: alert.told.map((receiver) => `${receiver} (before the restore)`), ack: undefined };
}

function isAlerting({ record, state }: { record: TaskRecord; state: StoredState }): boolean {
  const spec = specOf(record);
  return record.deletedAt === null && isEnabled(spec) && alertPolicyOf(spec).enabled && !state.life.drill;
}

const MONITORS = [...new Set([...TASK_MONITORS, ...WORKER_MONITORS])];

function toldIn(states: MonitorStates = {}) {
  return MONITORS.flatMap((name) => {
    const state = states[name];
    return state?.alert?.toldAs ? { name, state, alert: state.alert } : [];
  });
}

function alertsIn(pending: Pending): Alert[] {
  if ('message' in pending) return pending.message.alerts;
  return 'alert' in pending.content ? [pending.content.alert] : [];
}
