import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { hasTags } from '../alerts/routing.ts';
import { OUTCOMES, runView, type Outcome, type Run } from '../engine/run.ts';
import { idsOf } from '../engine/task.ts';
import type { EXPORT_FORMATS } from '../history/export.ts';
import { pack } from '../history/packing.ts';
import { runTable } from '../history/run-table.ts';
import type { Range } from '../time/range.ts';
import { pageOf, pageParameters, type PageQuery } from './paging.ts';
import { findTask, HttpError, stored, type Parts } from './parts.ts';
import { openRangeOf, RANGE_PARAMETERS, type RangeQuery } from './range.ts';
import type { ById } from './tasks.ts';

interface Filters extends RangeQuery {
  outcome?: Outcome[];
}

interface ExportQuery extends Filters {
  format: keyof typeof EXPORT_FORMATS;
  task?: string[];
  tag?: string[];
}

/** A line of `packed-runs`: the runs of part of a range, as base64 of what `unpack` reads. Tables may hold others too. */
export interface PackedRuns {
  range: Range;
  tables: string[];
}

const FILTERS = { ...RANGE_PARAMETERS, outcome: { type: 'array', items: { enum: OUTCOMES } } };

export function runRoutes(api: FastifyInstance, parts: Parts): void {
  const { engine, history, journal, clock } = parts;
  const { roster } = engine;

  const listQuery = { type: 'object', properties: { ...pageParameters('^\\d{1,16}-\\w+$'), ...FILTERS } };
  api.get<ById & { Querystring: PageQuery & Filters }>(
    '/v1/tasks/:id/runs',
    { schema: { summary: "List a task's runs", querystring: listQuery } },
    async ({ params, query }) => {
      const [ids, range] = [idsOf(findTask(roster, params.id)), openRangeOf(query, clock.now())];
      const [at = Infinity, lastExecution = ''] = query.cursor?.split('-') ?? [];
      range.to = Math.min(range.to, Number(at) + 1);
      const isOlder = ({ scheduledAt, execution }: Run): boolean =>
        scheduledAt < Number(at) || execution < lastExecution;
      await stored(journal);
      const found = await history.latest(ids, query.limit + 1, { range, outcomes: query.outcome }, isOlder);
      const { items, next } = pageOf(found, query.limit, (last) => `${last.scheduledAt}-${last.execution}`);
      return { items: items.map(runView), next };
    },
  );

  api.get<ById & { Querystring: RangeQuery }>(
    '/v1/tasks/:id/packed-runs',
    {
      schema: {
        summary: "Stream a task's runs as packed tables, for a replay",
        querystring: { type: 'object', properties: RANGE_PARAMETERS },
      },
    },
    async ({ params, query }, reply) => {
      const [ids, whole] = [idsOf(findTask(roster, params.id)), openRangeOf(query, clock.now())];
      await stored(journal);
      async function* text(): AsyncGenerator<string> {
        for await (const { range, rows, blocks } of history.windows(ids, { range: whole, first: 'oldest' })) {
          const tables = [...blocks, pack(runTable(rows))].map((bytes) => Buffer.from(bytes).toString('base64'));
          yield `${JSON.stringify({ range, tables } satisfies PackedRuns)}\n`;
        }
      }
      return streamed(reply, 'application/jsonl', text());
    },
  );

  const exportQuery = {
    type: 'object',
    properties: {
      ...FILTERS,
      format: { enum: ['jsonl', 'csv'], default: 'jsonl' },
      task: { type: 'array', items: { type: 'string' } },
      tag: { type: 'array', items: { type: 'string', pattern: '^[^=]+=' } },
    },
  };
  api.get<{ Querystring: ExportQuery }>(
    '/v1/export',
    { schema: { summary: 'Stream runs as JSON lines or CSV', querystring: exportQuery } },
    async ({ query }, reply) => {
      const range = openRangeOf(query, clock.now());
      const tags = Object.fromEntries((query.tag ?? []).map(pairOf));
      const tasks = (query.task?.map((id) => findTask(roster, id)) ?? roster.tasks()).filter(({ spec }) =>
        hasTags(spec, tags),
      );
      if (query.tag && tasks.length === 0) throw new HttpError(404, `no task has ${query.tag.join(' and ')}`);
      const format = (await import('../history/export.ts')).EXPORT_FORMATS[query.format];
      await stored(journal);
      async function* text(): AsyncGenerator<string> {
        yield format.head;
        for (const id of new Set(tasks.flatMap((task) => idsOf(task).toReversed())))
          for await (const runs of history.runs([id], { range, first: 'oldest', outcomes: query.outcome }))
            yield format.lines(runs);
      }
      return streamed(reply, format.type, text());
    },
  );
}

/** It is made as fast as it is read. An error cuts the connection, so that a part is never taken for the whole. */
function streamed(reply: FastifyReply, type: string, text: AsyncGenerator<string>): FastifyReply {
  return reply.type(type).send(Readable.from(text, { objectMode: false }));
}

function pairOf(tag: string): [string, string] {
  const [key = '', ...value] = tag.split('=');
  return [key, value.join('=')];
}
