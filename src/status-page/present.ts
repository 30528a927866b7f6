/** What the public may know of a task as it is now. */
import { inMaintenance } from '../alerts/quiet.ts';
import type { Health } from '../alerts/state.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { targetOf, type Task } from '../engine/task.ts';
import { staleAt } from '../engine/watch/staleness.ts';

export type State = 'operational' | 'degraded' | 'outage' | 'maintenance' | 'paused' | 'unknown';

const BY_HEALTH: Record<Health, State> = {
  up: 'operational',
  degraded: 'degraded',
  down: 'outage',
  stale: 'unknown',
  unknown: 'unknown',
};

/** A scheme, a dotted host, an IPv4 or IPv6 address, a host with a port, a mail address, or a path. */
const ADDRESS =
  /:\/\/|[\p{L}\d]\.\p{L}{2}|\d\.\d{1,3}\.\d{1,3}\.\d|::|[\p{L}\d\]]:[\da-f]|\S@\S|(?:^|[\s(])\/\S|localhost/iu;

export function stateOf(task: Task, settings: Settings, now: number): State {
  const { spec, state, life, fault, verdictAt = 0, lastSuccessAt } = task;
  if (inMaintenance(spec, settings, now)) return 'maintenance';
  if (targetOf(task) !== 'running') return 'paused';
  // After a start or a pause, the engine keeps the old health until the task has had two slots to run in.
  const isOutdated = !spec.heartbeat && staleAt(spec, Math.max(verdictAt, lastSuccessAt ?? 0)) <= now;
  if (fault || isOutdated || state.health === 'stale') return 'unknown';
  // Only a task that is up can join a drill, and real trouble takes it out.
  return life.drill ? 'operational' : BY_HEALTH[state.health];
}

/** Undefined where it looks like an address. The id is then no substitute, since it is often made from the same. */
export function publicNameOf({ id, name = id }: TaskSpec): string | undefined {
  return ADDRESS.test(name) || name.trim() === '' ? undefined : name;
}
