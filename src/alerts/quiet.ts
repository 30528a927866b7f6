/** The times in which people have asked not to be told. */
import type { Settings } from '../config/settings-schema.ts';
import type { TaskSpec } from '../config/task-schema.ts';
import { rfc3339 } from '../time/clock.ts';
import { openUntil, type Window } from '../time/windows.ts';
import { hasTags } from './routing.ts';
import type { Hold } from './state.ts';

export interface Silence {
  id: string;
  /** A task must be among these, if there are any, and have all the tags. */
  ids: string[];
  tags: Record<string, string>;
  reason: string;
  actor: string;
  since: number;
  until: number;
}

export function isWindowFor(task: TaskSpec, { tasks, tags }: NonNullable<Settings['maintenance']>[number]): boolean {
  return tasks?.includes(task.id) ?? hasTags(task, tags);
}

export function inMaintenance(task: TaskSpec, { maintenance = [] }: Settings, now: number): Hold | undefined {
  for (const window of maintenance) {
    const until = openUntil(window, now);
    if (until === undefined || !isWindowFor(task, window)) continue;
    return {
      by: 'maintenance',
      why: `it is in maintenance until ${rfc3339(until)}${window.reason ? `: ${window.reason}` : ''}`,
    };
  }
  return undefined;
}

/** `lineage` holds its earlier ids, so that a rename does not lift a silence. */
export function silenced(
  task: TaskSpec,
  lineage: string[],
  silences: readonly Silence[],
  now: number,
): Hold | undefined {
  const silence = silences.find(
    ({ ids, tags, until }) =>
      now < until && (ids.length === 0 || [task.id, ...lineage].some((id) => ids.includes(id))) && hasTags(task, tags),
  );
  return (
    silence && { by: 'silence', why: `${silence.actor} silenced it until ${rfc3339(silence.until)}: ${silence.reason}` }
  );
}

/** `field` is where the windows are written. */
export function outsideHours(windows: readonly Window[], field: string, now: number): Hold | undefined {
  const isActive = windows.length === 0 || windows.some((window) => openUntil(window, now) !== undefined);
  return isActive ? undefined : { by: 'hours', why: `it is outside ${field}` };
}
