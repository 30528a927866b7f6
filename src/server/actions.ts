import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Engine } from '../engine/engine.ts';
import { liftPause, pause } from '../engine/lifecycle.ts';
import { isOwned, type Task } from '../engine/task.ts';
import { actionSchema, actorOf, REASON } from './actor.ts';
import { HttpError, storeChange, type Parts } from './parts.ts';
import { callerOf } from './route-terms.ts';
import { ENDING, endOf, select, SELECTION, type Body } from './selection.ts';
import { taskViews } from './task-view.ts';
import type { ById } from './tasks.ts';

interface Action {
  /** For the API's description, where the tasks follow it. */
  verb: string;
  fields: object;
  /** Gives the tasks that it changed. */
  act(engine: Engine, tasks: Task[], body: Body, actor: string): Task[];
}

export interface ActionReply {
  changed: string[];
  unchanged: string[];
}

const ACTIONS: Record<string, Action> = {
  pause: {
    verb: 'Pause',
    fields: ENDING,
    act({ roster }, tasks, body, actor) {
      const how = { by: 'person', reason: body.reason ?? null, until: endOf(body, roster.clock.now()), actor } as const;
      for (const task of tasks) pause(roster, task, how);
      roster.assign(tasks, 'now');
      return tasks;
    },
  },
  resume: {
    verb: 'Resume',
    fields: {},
    act({ roster }, tasks, { reason }, actor) {
      const paused = tasks.filter(({ life }) => life.pause);
      for (const task of paused) liftPause(roster, task, reason, actor);
      roster.assign(paused, 'now');
      return paused;
    },
  },
  ack: {
    verb: 'Acknowledge the alert of',
    fields: {},
    act: ({ alerter }, tasks, { reason }, actor) => tasks.filter((task) => alerter.acknowledge(task, actor, reason)),
  },
  trigger: {
    verb: 'Trigger',
    fields: {},
    act({ roster }, selected, { reason }, actor) {
      if (!roster.isStarted) throw new HttpError(503, 'the runtime is still starting');
      const tasks = selected.filter(isOwned);
      if (tasks.length === 0) throw new HttpError(409, 'a heartbeat only waits for pings, so there is nothing to run');
      for (const task of tasks)
        roster.note(task, 'action.trigger', `was triggered${reason ? `: ${reason}` : ''}`, 'info', actor);
      // One that its owner has lost must be started again first.
      roster.assign(
        tasks.filter(({ fault }) => fault),
        'resumed',
      );
      roster.trigger(tasks);
      return tasks;
    },
  },
};

/** Each action has a route for one task and one for many. */
export function actionRoutes(api: FastifyInstance, parts: Parts): void {
  const { roster } = parts.engine;
  for (const [name, action] of Object.entries(ACTIONS)) {
    const fields = { reason: REASON, ...action.fields };
    const act = async (
      tasks: Task[],
      request: FastifyRequest<{ Body: Body }>,
      reply: FastifyReply,
    ): Promise<Task[]> => {
      const changed = action.act(parts.engine, tasks, request.body, actorOf(request));
      await storeChange(parts, reply);
      return changed;
    };
    const schema = { summary: `${action.verb} a task`, ...actionSchema(fields) };
    api.post<ById & { Body: Body }>(`/v1/tasks/:id/${name}`, { schema }, async (request, reply) => {
      const tasks = select(roster, { ids: [request.params.id] });
      await act(tasks, request, reply);
      return (await taskViews(tasks, parts, callerOf(request).role))[0];
    });
    api.post<{ Body: Body }>(
      `/v1/actions/${name}`,
      {
        schema: {
          summary: `${action.verb} each task with these ids or tags`,
          ...actionSchema({ ...fields, ...SELECTION }),
        },
      },
      async (request, reply): Promise<ActionReply> => {
        const tasks = select(roster, request.body);
        const changed = new Set(await act(tasks, request, reply));
        const idsOf = (isChanged: boolean): string[] =>
          tasks.filter((task) => changed.has(task) === isChanged).map(({ record }) => record.id);
        return { changed: idsOf(true), unchanged: idsOf(false) };
      },
    );
  }
}
