import type { FastifyInstance } from 'fastify';
import { runId, type Run, type RunDetails } from '../engine/run.ts';
import { idsOf, type Task } from '../engine/task.ts';
import { findExceptions, POSITION_PATTERN } from '../history/exceptions.ts';
import { seriesView, statsView, type Viewpoint } from '../history/figures.ts';
import type { History } from '../history/history.ts';
import { incidentsIn, type Incident } from '../history/incidents.ts';
import { parseOwnJson } from '../schema/data.ts';
import { rfc3339, rfc3339OrNull } from '../time/clock.ts';
import { pageOf, pageParameters, type PageQuery } from './paging.ts';
import { findTask, stored, type Parts } from './parts.ts';
import { openRangeOf, RANGE_PARAMETERS, rangeOf, steppedRangeOf, type RangeQuery } from './range.ts';
import type { ById } from './tasks.ts';

const schemaWith = (summary: string, more: object = {}) => ({
  schema: { summary, querystring: { type: 'object', properties: { ...RANGE_PARAMETERS, ...more } } },
});

export function historyRoutes(
  api: FastifyInstance,
  { engine: { roster }, history, store, journal, clock }: Parts,
): void {
  const viewpointOn = ({ spec }: Task): Viewpoint => ({ now: clock.now(), isScheduled: !spec.heartbeat });

  api.get<ById & { Querystring: RangeQuery }>(
    '/v1/tasks/:id/stats',
    schemaWith("Give a task's percentiles and uptime over a range"),
    async ({ params, query }) => {
      const [task, range] = [findTask(roster, params.id), rangeOf(query, clock.now())];
      await stored(journal);
      return statsView(await history.summary(idsOf(task), range, Infinity), range, viewpointOn(task));
    },
  );

  api.get<ById & { Querystring: RangeQuery }>(
    '/v1/tasks/:id/series',
    schemaWith("Give the points of a task's charts"),
    async ({ params, query }) => {
      const [task, range] = [findTask(roster, params.id), steppedRangeOf(query, clock.now())];
      await stored(journal);
      return seriesView(await history.summary(idsOf(task), range, range.step), range, viewpointOn(task));
    },
  );

  api.get<ById & { Querystring: RangeQuery & PageQuery }>(
    '/v1/tasks/:id/incidents',
    schemaWith("List a task's incidents", pageParameters('^\\d{1,16}$')),
    async ({ params, query }) => {
      const [ids, range] = [idsOf(findTask(roster, params.id)), openRangeOf(query, clock.now())];
      range.to = Math.min(range.to, Number(query.cursor ?? Infinity));
      await stored(journal);
      const found = incidentsIn(await history.spans(ids), range, clock.now()).toReversed();
      const { items, next } = pageOf(found, query.limit, ({ start }) => String(start));
      const causes = await firstRunsOf(items, history, ids);
      return { items: items.map((incident) => incidentView(incident, causes.get(incident.start))), next };
    },
  );

  const exceptionFilters = { search: { type: 'string', maxLength: 1000, default: '' }, task: { type: 'string' } };
  api.get<{ Querystring: RangeQuery & PageQuery & { search: string; task?: string } }>(
    '/v1/exceptions',
    schemaWith('Search the exceptions that jobs reported', {
      ...pageParameters(POSITION_PATTERN),
      ...exceptionFilters,
    }),
    async ({ query }) => {
      const { task, search, cursor, limit } = query;
      const range = openRangeOf(query, clock.now());
      await stored(journal);
      const ids = task === undefined ? await store.runs.tasksWithExceptions() : idsOf(findTask(roster, task));
      const found = await findExceptions(history, ids, { range, search, before: cursor, limit: limit + 1 });
      const { items, next } = pageOf(found, limit, ({ position }) => position);
      return { items: items.map(({ view }) => view), next };
    },
  );
}

/** By when they start. The incidents are newest first. */
async function firstRunsOf(incidents: Incident[], history: History, ids: string[]): Promise<Map<number, Run>> {
  const starts = new Set(incidents.map(({ start }) => start));
  const range = { from: incidents.at(-1)?.start ?? 0, to: (incidents[0]?.start ?? -1) + 1 };
  const found = new Map<number, Run>();
  for await (const runs of history.runs(ids, {
    range,
    first: 'oldest',
    outcomes: ['fail', 'timeout', 'error'],
    at: starts,
  }))
    for (const run of runs) found.set(run.scheduledAt, run);
  return found;
}

function incidentView({ start, end, kind, runs, ms }: Incident, first: Run | undefined) {
  const { errorClass = null, phase = null } = parseOwnJson<RunDetails>(first?.details ?? '{}');
  const cause = first && {
    run: runId(first),
    outcome: first.outcome,
    reason: first.reason,
    errorClass,
    phase,
    commit: first.commit,
  };
  return { start: rfc3339(start), end: rfc3339OrNull(end), kind, ms, runs, cause: cause ?? null };
}

export type IncidentView = ReturnType<typeof incidentView>;
