/** All that the page and its JSON say. Nothing else of a task reaches them, not even its id. */
import { isWindowFor } from '../alerts/quiet.ts';
import type { Settings } from '../config/settings-schema.ts';
import type { Task } from '../engine/task.ts';
import { own } from '../schema/data.ts';
import { plural } from '../text/words.ts';
import { rfc3339 } from '../time/clock.ts';
import { DAY } from '../time/duration.ts';
import { firstNotOver } from '../time/windows.ts';
import { MOST_INCIDENTS, type Past } from './past.ts';
import { publicNameOf, stateOf, type State } from './present.ts';
import { statusPageField, type StatusPageSpec } from './schema.ts';

export interface Chosen {
  page: StatusPageSpec;
  groups: { title: string | undefined; tasks: Task[] }[];
  /** Those of all the groups, by id. */
  tasks: Map<string, Task>;
}

const ANNOUNCED_AHEAD_MS = 7 * DAY;

export function statusPageView(chosen: Chosen, settings: Settings, pastOf: (task: Task) => Past, now: number) {
  const { page } = chosen;
  const shown = new Map(
    [...chosen.tasks].map(([id, task], i) => {
      const { uptime, days, incidents } = pastOf(task);
      const name = own(page.labels, id) ?? publicNameOf(task.spec) ?? `Service ${i + 1}`;
      return [task, { service: { name, state: stateOf(task, settings, now), uptime, days }, incidents }];
    }),
  );
  const all = [...shown.values()];
  return {
    title: page.title ?? statusPageField.properties.title.default,
    description: page.description ?? null,
    at: rfc3339(now),
    ...overallOf(all.map(({ service }) => service.state)),
    groups: chosen.groups.map(({ title = null, tasks }) => ({
      title,
      services: tasks.flatMap((task) => shown.get(task)?.service ?? []),
    })),
    maintenance: (settings.maintenance ?? [])
      .flatMap((window) => {
        const services = [...shown].flatMap(([{ spec }, { service }]) =>
          isWindowFor(spec, window) ? service.name : [],
        );
        if (services.length === 0) return [];
        const [start, end] = firstNotOver(window, now);
        return start < now + ANNOUNCED_AHEAD_MS ? { services, start: rfc3339(start), end: rfc3339(end) } : [];
      })
      .toSorted((a, b) => Date.parse(a.start) - Date.parse(b.start)),
    incidents: all
      .flatMap(({ service: { name, state }, incidents }) =>
        incidents.map((times) => ({ service: name, ...times, isOngoing: times.end === null && state === 'outage' })),
      )
      .toSorted((a, b) => Number(b.isOngoing) - Number(a.isOngoing) || Date.parse(b.start) - Date.parse(a.start))
      .slice(0, MOST_INCIDENTS),
  };
}

export type StatusPageView = ReturnType<typeof statusPageView>;
export type ServiceView = StatusPageView['groups'][number]['services'][number];

/** It reads as operational only when every service is known to be. */
function overallOf(states: State[]): { state: State; headline: string } {
  const count = (...wanted: State[]): number => states.filter((state) => wanted.includes(state)).length;
  const some = (n: number): string => plural(n, 'service is', 'services are');
  const [down, degraded, planned] = [count('outage'), count('degraded'), count('maintenance')];
  const unknown = count('unknown', 'paused');
  if (down > 0) return { state: 'outage', headline: `${some(down)} down` };
  if (degraded > 0) return { state: 'degraded', headline: `${some(degraded)} degraded` };
  if (planned > 0) return { state: 'maintenance', headline: `${some(planned)} under planned maintenance` };
  if (unknown === states.length) return { state: 'unknown', headline: 'The current status is unknown' };
  if (unknown > 0) return { state: 'unknown', headline: `The status of ${plural(unknown, 'service')} is unknown` };
  return { state: 'operational', headline: 'All services are operational' };
}
