/**
 * A backup knows nothing of the time since it was taken, in which its messages may have gone out, its alerts ended and
 * its jobs run. This changes what it holds, so that a runtime repeats none of that and still tells of what fails now.
 */
import type { Pending } from '../alerts/delivery.ts';
import type { Storm } from '../alerts/grouping.ts';
import { scheduleOf } from '../config/effective.ts';
import { specOf } from '../config/revision.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import type { Life, StoredState } from '../engine/task.ts';
import type { MonitorStates } from '../monitors/state.ts';
import type { Opened } from '../runtime/open-store.ts';
import { own } from '../schema/data.ts';
import type { AlertRecords } from '../store/backup.ts';
import type { Journal } from '../store/journal.ts';
import { someOf } from '../text/words.ts';
import { carryAlerts, untold, type Restoring } from './carry.ts';

export interface Bridged {
  droppedMessages: number;
  /** Tasks that had an open alert in the backup, which is sent again if it is still true. */
  openAlerts: string[];
  /** Alerts of the replaced database that go on. */
  carriedAlerts: string[];
  /** Alerts of either whose receivers were told, and will not hear of a recovery. */
  unresolvedAlerts: string[];
}

type Backup = Pick<Opened, 'tasks' | 'deliveries' | 'facts' | 'applied'>;
type Writer = Pick<Journal, 'putState' | 'putFacts' | 'addDelivery' | 'removeDelivery'>;

const NO_RECORDS: AlertRecords = { lastEventAt: 0, settings: {}, tasks: [], deliveries: [], facts: {} };

export function bridgeGap(backup: Backup, journal: Writer, now: number, replaced = NO_RECORDS): Bridged {
  const { facts, applied } = backup;
  const tasks = backup.tasks
    .flatMap(({ record, state }) => (state ? { record, state } : []))
    .toSorted((a, b) => (a.record.id < b.record.id ? -1 : 1));
  const restoring: Restoring = {
    settings: applied?.settings ?? {},
    tasks: new Map(
      tasks.map(({ record, state }) => [record.id, { record, state: stateAfterGap(state, specOf(record), now) }]),
    ),
    monitors: monitorsAfterGap(facts.monitors ?? {}),
  };
  const carried = carryAlerts(replaced, restoring);

  const openAlerts: string[] = [];
  const [unresolved, forgotten] = [new Set(carried.stranded), new Set<string>()];
  for (const { record, state } of tasks) {
    const after = restoring.tasks.get(record.id)?.state ?? state;
    const isCarried = after.alert !== undefined && carried.keys.has(after.alert.key);
    if (isCarried && !after.life.pause && isInterval(specOf(record))) after.life.isOwedRun = true;
    journal.putState(record.id, after);
    if (state.alert && !isCarried) openAlerts.push(record.id);
    if (!state.alert?.toldAs || state.alert.key === after.alert?.key) continue;
    unresolved.add(record.id);
    forgotten.add(state.alert.key);
  }

  const storms = stormsOf(facts.storms, (key) => !forgotten.has(key) && !carried.keys.has(key));
  for (const [receiver, storm] of Object.entries(stormsOf(replaced.facts.storms, (key) => carried.keys.has(key))))
    storms[receiver] = { ...storm, members: [...storm.members, ...(own(storms, receiver)?.members ?? [])] };
  // A trouble of the engine's that still stands is announced again.
  journal.putFacts({ announced: {}, monitors: restoring.monitors, storms });
  // Any of them may have been ended since.
  if (facts.sessions) journal.putFacts({ sessions: null });
  // A backup of a running process would look like its crash.
  if (facts.tenure) journal.putFacts({ tenure: { stoppedAt: now, ...facts.tenure } });
  return {
    droppedMessages: keepEndings(backup.deliveries, replaced.deliveries, journal),
    openAlerts,
    carriedAlerts: carried.names,
    unresolvedAlerts: [...unresolved].toSorted(),
  };
}

/** Gives how many of the backup's messages are dropped. */
function keepEndings(backedUp: Pending[], later: Pending[], journal: Writer): number {
  let dropped = 0;
  for (const pending of backedUp) {
    const kept = endingsIn(pending);
    if (kept) journal.addDelivery(kept);
    else {
      journal.removeDelivery(pending.sequence);
      dropped++;
    }
  }
  const known = new Map(backedUp.map(({ sequence, createdAt }) => [sequence, createdAt]));
  let sequence = backedUp.at(-1)?.sequence ?? 0;
  for (const pending of later) {
    const kept = known.get(pending.sequence) !== pending.createdAt && endingsIn(pending);
    if (kept) journal.addDelivery({ ...kept, sequence: ++sequence });
  }
  return dropped;
}

/** The end of an alert wakes nobody, and an incident that missed it would stay open. */
function endingsIn(pending: Pending): Pending | undefined {
  if (!('message' in pending))
    return 'alert' in pending.content && pending.content.alert.status === 'resolved' ? pending : undefined;
  const { message } = pending;
  const alerts = message.alerts.filter(({ status }) => status === 'resolved');
  if (alerts.length === 0) return undefined;
  if (alerts.length === message.alerts.length) return pending;
  return { ...pending, message: { ...message, alerts, text: someOf(alerts.map(({ summary }) => summary)) } };
}

/** Whether the task would have had a newer verdict by now: a cron slot has come, or a ping was due. */
function hasMissedNews({ expectation, firedAt = 0, scheduledSince }: Life, spec: TaskSpec, now: number): boolean {
  if (spec.heartbeat) return !expectation || expectation.due <= now || expectation.starts.length > 0;
  const schedule = scheduleOf(spec);
  return 'cron' in schedule && (schedule.cron.next(Math.max(firedAt, scheduledSince)) ?? Infinity) <= now;
}

/** An open alert is sent afresh, under its old key, once it is known to be still true. */
function stateAfterGap(stored: StoredState, spec: TaskSpec, now: number): StoredState {
  const monitors = stored.memory?.monitors;
  const before = monitors ? { ...stored, memory: { ...stored.memory, monitors: monitorsAfterGap(monitors) } } : stored;
  const { alert, memory } = before;
  const isOutdated = hasMissedNews(before.life, spec, now);
  // No job runs twice for one slot, and none is blamed for a ping that went to the database which was lost.
  const life = { ...before.life, unreported: undefined, ...(isOutdated && { scheduledSince: now }) };
  if (!alert) return { ...before, life };

  const state = { ...before, life, memory: { ...memory, sentAt: {} } };
  if (!life.pause && (isInterval(spec) || (isOutdated && !spec.heartbeat && !spec.exec))) life.isOwedRun = true;
  // After a start the alerter waits for the first run of an interval task, and for nothing else. A task that its
  // failures have paused gets no run, and is unwatched once more.
  if (!isOutdated || life.pause?.by === 'failures') return { ...state, alert: untold(alert) };
  return { ...state, health: 'unknown', since: alert.since, alert: undefined };
}

/** Each tells afresh once it has seen its trouble again. */
function monitorsAfterGap(states: MonitorStates): MonitorStates {
  return Object.fromEntries(
    Object.entries(states).map(([name, state]) => [
      name,
      state.alert ? { ...state, alert: untold(state.alert), isExcused: true } : state,
    ]),
  );
}

function isInterval({ heartbeat, cron }: TaskSpec): boolean {
  return !heartbeat && cron === undefined;
}

/** A storm would wait for ever for the end of a forgotten alert. */
function stormsOf(storms: Record<string, Storm> | undefined, goesOn: (key: string) => boolean): Record<string, Storm> {
  return Object.fromEntries(
    Object.entries(storms ?? {}).flatMap(([receiver, storm]) => {
      const members = storm.members.filter(goesOn);
      return members.length === 0 ? [] : [[receiver, { ...storm, members }]];
    }),
  );
}
