import { allows, type Role } from '../access/roles.ts';
import { inMaintenance, silenced } from '../alerts/quiet.ts';
import { channelsFor } from '../alerts/routing.ts';
import type { Hold, OpenAlert } from '../alerts/state.ts';
import type { Seat } from '../cluster/crew.ts';
import { alertPolicyOf } from '../config/effective.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { openStart } from '../engine/heartbeats/expectation.ts';
import { pingKeyOf } from '../engine/heartbeats/keys.ts';
import type { Activity } from '../engine/owners.ts';
import { runView } from '../engine/run.ts';
import { isActive, isLive, targetOf, type Task } from '../engine/task.ts';
import { rfc3339, rfc3339OrNull, systemClock, waitAtMost } from '../time/clock.ts';
import { seatView } from './cluster.ts';
import { PATIENCE_MS, type Parts } from './parts.ts';

/** The status asks this of every task, every few seconds. */
const unrouted = new WeakMap<Settings, WeakMap<TaskSpec, boolean>>();

export function reachesNobody(task: Task, settings: Settings): boolean {
  const { spec } = task;
  let known = unrouted.get(settings);
  if (!known) unrouted.set(settings, (known = new WeakMap()));
  let isUnrouted = known.get(spec);
  if (isUnrouted === undefined)
    known.set(spec, (isUnrouted = alertPolicyOf(spec).enabled && channelsFor(spec, 'critical', settings).length === 0));
  return isUnrouted && isActive(task);
}

/** A ping URL is a credential, so it is left out for a viewer. */
export async function taskViews(tasks: Task[], parts: Parts, role: Role = 'viewer'): Promise<TaskView[]> {
  let activity = new Map<string, Activity>();
  const asking = parts.owners.activity(tasks.map(({ record }) => record.id)).then((found) => (activity = found));
  await waitAtMost(systemClock, PATIENCE_MS, asking);
  return tasks.map((task) => taskView(task, activity.get(task.record.id), parts, role));
}

function taskView(task: Task, owned: Activity | undefined, parts: Parts, role: Role) {
  const { activity = owned, pingUrl, heartbeat } = heartbeatView(task, parts);
  const { record, spec, lastRun, lastSuccessAt, fault } = task;
  const [{ health, failures, alert, isOnFallback = false }, { pause }] = [task.state, task.life];
  const seats = parts.crew.seatsOf(task);
  const worker = spec.heartbeat ? parts.worker : seats.find((seat) => seat.worker !== null)?.worker;
  return {
    id: record.id,
    name: spec.name ?? record.id,
    state: stateOf(task, activity, seats),
    targetState: targetOf(task),
    health,
    failures,
    isOnFallback,
    lastRun: lastRun ? runView(lastRun) : null,
    lastSuccessAt: rfc3339OrNull(lastSuccessAt),
    nextRunAt: rfc3339OrNull(activity?.nextRunAt),
    queue: { running: activity?.running ?? 0, queued: activity?.queued ?? 0, isWaiting: activity?.isWaiting ?? false },
    worker: (isActive(task) && !fault && worker) || null,
    seats: parts.crew.isCluster ? seats.map(seatView) : undefined,
    pingUrl: allows(role, 'operator') ? pingUrl : undefined,
    heartbeat,
    pause: pause ? { ...pause, since: rfc3339(pause.since), until: rfc3339OrNull(pause.until) } : null,
    fault: fault ? { reason: fault.reason, restarts: task.restarts, retryAt: rfc3339(task.retryAt) } : null,
    deletedAt: rfc3339OrNull(record.deletedAt),
    alert: alert ? alertView(alert) : null,
    mutedUntil: rfc3339OrNull(task.state.memory?.mute?.until),
    quiet: quietOf(task, parts),
    drill: task.life.drill?.id ?? null,
    reachesNobody: reachesNobody(task, parts.engine.roster.settings),
    owner: spec.owner ?? null,
    tags: spec.tags ?? {},
    file: record.file,
  };
}

export type TaskView = ReturnType<typeof taskView>;

/** The silence or the maintenance window that would hold back an alert now. */
function quietOf({ spec, record }: Task, { engine: { roster, alerter }, clock }: Parts): Hold | null {
  const now = clock.now();
  return silenced(spec, record.lineage, alerter.silences.all, now) ?? inMaintenance(spec, roster.settings, now) ?? null;
}

function alertView({ key, severity, since, reason, told, held, ack, isEscalated = false }: OpenAlert) {
  return {
    key,
    severity,
    since: rfc3339(since),
    reason,
    channels: told,
    held: held ? { by: held.by, why: held.why, since: rfc3339(held.from) } : null,
    ack: ack ? { actor: ack.actor, at: rfc3339(ack.at) } : null,
    isEscalated,
  };
}

function heartbeatView(task: Task, parts: Parts) {
  const key = pingKeyOf(task);
  if (key === undefined || !isLive(task)) return {};
  const standing = parts.engine.heartbeats.standing(task);
  const [start, isWatched] = [openStart(standing), targetOf(task) === 'running'];
  return {
    activity: { running: start ? 1 : 0, queued: 0, isWaiting: false, nextRunAt: isWatched ? standing.due : null },
    pingUrl: `${parts.publicUrl()}/ping/${key}`,
    heartbeat: {
      lastPingAt: rfc3339OrNull(standing.lastPingAt),
      startedAt: rfc3339OrNull(start?.at),
      failsAt: isWatched ? rfc3339(standing.deadline) : null,
    },
  };
}

function stateOf(task: Task, activity: Activity | undefined, seats: Seat[]) {
  const target = targetOf(task);
  if (target !== 'running') return target;
  if (task.fault) return task.fault.state;
  if (seats.length > 0 && seats.every(({ worker }) => worker === null)) return 'unassigned';
  if (activity?.running) return 'running';
  return activity?.nextRunAt ? 'waiting' : 'preparing';
}
