import type { FastifyInstance } from 'fastify';
import { monitorViews, taskDefaultViews } from '../monitors/views.ts';
import { findTask, type Parts } from './parts.ts';
import type { ById } from './tasks.ts';

const MOST_FIRING = 100;

export function monitorRoutes(api: FastifyInstance, parts: Parts): void {
  const { monitors, engine } = parts;
  api.get(
    '/v1/monitors',
    { schema: { summary: "List the runtime's monitors, and those of tasks that are firing" } },
    () => overview(parts),
  );
  api.get<ById>('/v1/tasks/:id/monitors', { schema: { summary: "List a task's monitors" } }, ({ params }) => ({
    items: monitorViews(monitors.ledger, findTask(engine.roster, params.id)),
    next: null,
  }));
}

function overview({ monitors, worker, crew }: Parts) {
  const firing = monitors.firing();
  const ofTasks = firing.filter(({ task }) => task !== null);
  const sentFirst = ofTasks.toSorted((a, b) => Number(b.told.length > 0) - Number(a.told.length > 0));
  return {
    worker,
    isCluster: crew.isCluster,
    items: monitorViews(monitors.ledger, undefined, crew.isCluster),
    next: null,
    /** In a cluster, one monitor can be firing for several workers. */
    firing: firing.filter(({ task }) => task === null),
    tasks: {
      defaults: taskDefaultViews(monitors.ledger),
      firing: sentFirst.slice(0, MOST_FIRING),
      firingCount: ofTasks.length,
    },
  };
}

export type MonitorOverview = ReturnType<typeof overview>;
