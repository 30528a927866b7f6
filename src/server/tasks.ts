import type { FastifyInstance } from 'fastify';
import { isLive } from '../engine/task.ts';
import { definitionFor } from './definition.ts';
import { pageOf, pageParameters, type PageQuery } from './paging.ts';
import { findTask, type Parts } from './parts.ts';
import { callerOf } from './route-terms.ts';
import { taskViews } from './task-view.ts';

export interface ById {
  Params: { id: string };
}

export function taskRoutes(api: FastifyInstance, parts: Parts): void {
  const { roster } = parts.engine;
  const listQuery = {
    type: 'object',
    properties: { ...pageParameters('^[a-z0-9._-]+$'), deleted: { type: 'boolean', default: false } },
  };
  api.get<{ Querystring: PageQuery & { deleted: boolean } }>(
    '/v1/tasks',
    { schema: { summary: 'List tasks by id', querystring: listQuery } },
    async (request) => {
      const { limit, cursor = '', deleted } = request.query;
      const found = roster.tasks().filter((task) => task.record.id > cursor && isLive(task) !== deleted);
      const { items, next } = pageOf(found, limit, ({ record }) => record.id);
      return { items: await taskViews(items, parts, callerOf(request).role), next };
    },
  );

  api.get<ById>('/v1/tasks/:id', { schema: { summary: 'Give a task with its definition' } }, async (request) => {
    const [task, { role }] = [findTask(roster, request.params.id), callerOf(request)];
    const [view] = await taskViews([task], parts, role);
    return { ...view, definition: definitionFor(task.spec, role) };
  });
}
