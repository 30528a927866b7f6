import type { FastifyInstance } from 'fastify';
import type { EngineEvent } from '../engine/events.ts';
import { rfc3339 } from '../time/clock.ts';
import { pageOf, pageParameters, type PageQuery } from './paging.ts';
import { stored, type Parts } from './parts.ts';

export function eventRoutes(api: FastifyInstance, { store, journal, engine }: Parts): void {
  const filters = {
    task: { type: 'string' },
    kind: { type: 'array', maxItems: 20, items: { type: 'string', pattern: '^[a-z.-]+$' } },
  };
  const querystring = { type: 'object', properties: { ...pageParameters('^\\d{1,15}$'), ...filters } };
  api.get<{ Querystring: PageQuery & { task?: string; kind?: string[] } }>(
    '/v1/events',
    { schema: { summary: 'List events, the audit trail among them', querystring } },
    async ({ query: { limit, cursor, task, kind } }) => {
      await stored(journal);
      const found = await store.events({
        tasks: task === undefined ? undefined : [task, ...(engine.roster.task(task)?.record.lineage ?? [])],
        kinds: kind,
        before: cursor === undefined ? undefined : Number(cursor),
        limit: limit + 1,
      });
      const { items, next } = pageOf(found, limit, ({ sequence }) => String(sequence));
      return { items: items.map(eventView), next };
    },
  );
}

export function eventView({ at, kind, task, text, actor }: EngineEvent) {
  return { at: rfc3339(at), kind, task, text, actor };
}

export type EventView = ReturnType<typeof eventView>;
