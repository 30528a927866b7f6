import type { FastifyInstance } from 'fastify';
import { receiversNamed } from '../alerts/receivers.ts';
import type { Settings } from '../config/settings-schema.ts';
import { drillView, type Drill } from '../engine/drills/drill.ts';
import { LONGEST_DRILL_MS } from '../engine/drills/drills.ts';
import { FAULTS } from '../engine/drills/sabotage.ts';
import { listed, plural } from '../text/words.ts';
import { formatDuration, parseDuration } from '../time/duration.ts';
import { actionSchema, actorOf } from './actor.ts';
import { pageOfRecent, RECENT_QUERY, type PageQuery } from './paging.ts';
import { HttpError, stored, type Parts } from './parts.ts';
import { ENDING, select, SELECTION, type Body } from './selection.ts';
import type { ById } from './tasks.ts';

interface DrillBody extends Body {
  fault: Drill['fault'];
  by?: string;
}

const MOST_TASKS = 1000;

export function drillRoutes(api: FastifyInstance, { engine: { roster, drills }, journal }: Parts): void {
  const find = (id: string): Drill => {
    const drill = drills.all.find((each) => each.id === id);
    if (!drill) throw new HttpError(404, `none of the latest drills has the id ${id}`);
    return drill;
  };
  const begin = async (body: DrillBody, actor: string): Promise<Drill> => {
    const { fault, by, ids = [], tags = {} } = body;
    const ms = body.for === undefined ? undefined : parseDuration(body.for);
    if (!roster.isStarted) throw new HttpError(503, 'the runtime is still starting');
    if (ms === 0 || (ms ?? 0) > LONGEST_DRILL_MS)
      throw new HttpError(400, `a drill must last some time, and at most ${formatDuration(LONGEST_DRILL_MS)}`);
    if ((by === undefined) === (fault === 'slow'))
      throw new HttpError(400, '"by" says how much to slow tasks down: slow needs it, and no other drill takes it');
    if (fault === 'channel') {
      if (ids.length === 0 || Object.keys(tags).length > 0)
        throw new HttpError(400, 'name channels or people, and no tag');
      return drills.test([...new Set(ids.flatMap((name) => receiversOf(name, roster.settings)))], { actor, ms });
    }
    const tasks = select(roster, body);
    if (tasks.length > MOST_TASKS) throw new HttpError(400, `a drill takes at most ${plural(MOST_TASKS, 'task')}`);
    return drills.start(tasks, fault, parseDuration(by ?? '0s'), { actor, ms });
  };

  api.get<{ Querystring: PageQuery }>(
    '/v1/drills',
    { schema: { summary: 'List the latest drills', ...RECENT_QUERY } },
    ({ query }) => pageOfRecent(drills.all, query, drillView),
  );
  api.get<ById>('/v1/drills/:id', { schema: { summary: 'Give one drill' } }, ({ params }) =>
    drillView(find(params.id)),
  );
  const fields = { fault: { enum: [...FAULTS, 'channel'] }, for: ENDING.for, by: ENDING.for, ...SELECTION };
  const schema = { summary: 'Start a drill', ...actionSchema(fields, ['fault']) };
  api.post<{ Body: DrillBody }>('/v1/drills', { schema }, async (request) => {
    const drill = await begin(request.body, actorOf(request));
    await stored(journal);
    return drillView(drill);
  });
  api.post<ById & { Body: Body }>(
    '/v1/drills/:id/end',
    { schema: { summary: 'End a drill', ...actionSchema() } },
    async (request) => {
      const drill = find(request.params.id);
      drills.lift(drill, actorOf(request));
      await stored(journal);
      return drillView(drill);
    },
  );
}

function receiversOf(name: string, settings: Settings): string[] {
  const receivers = receiversNamed([name], settings);
  if (receivers.length > 0) return receivers;
  const known = Object.keys({ ...settings.channels, ...settings.people });
  if (known.includes(name)) throw new HttpError(409, `${name} has no address to send to; name a person who has one`);
  throw new HttpError(404, `no channel or person is named ${name}; there is ${listed(known, 'and') || 'none'}`);
}
