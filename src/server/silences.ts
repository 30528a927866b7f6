import type { FastifyInstance } from 'fastify';
import type { Silence } from '../alerts/quiet.ts';
import { rfc3339 } from '../time/clock.ts';
import { actionSchema, actorOf, REASON } from './actor.ts';
import { pageOfRecent, RECENT_QUERY, type PageQuery } from './paging.ts';
import { HttpError, storeChange, type Parts } from './parts.ts';
import { ENDING, endOf, select, SELECTION, type Body } from './selection.ts';

const MOST_SILENCES = 1000;

function silenceView(silence: Silence) {
  return { ...silence, since: rfc3339(silence.since), until: rfc3339(silence.until) };
}

export type SilenceView = ReturnType<typeof silenceView>;

export function silenceRoutes(api: FastifyInstance, parts: Parts): void {
  const { roster, alerter } = parts.engine;
  const { silences } = alerter;
  api.get<{ Querystring: PageQuery }>(
    '/v1/silences',
    { schema: { summary: 'List the silences in force', ...RECENT_QUERY } },
    ({ query }) => pageOfRecent(silences.all, query, silenceView),
  );

  const schema = {
    summary: 'Hold back the alerts of tasks for a time',
    ...actionSchema({ reason: REASON, ...ENDING, ...SELECTION }),
  };
  api.post<{ Body: Body }>('/v1/silences', { schema }, async (request, reply) => {
    const { ids = [], tags = {}, reason = '' } = request.body;
    const [tasks, until] = [select(roster, request.body), endOf(request.body, roster.clock.now())];
    if (until === null || reason.trim() === '') throw new HttpError(400, 'a silence needs a reason, and for or until');
    if (silences.all.length >= MOST_SILENCES)
      throw new HttpError(409, `there are ${MOST_SILENCES} silences already, which is the limit`);
    const silence = silences.add({ ids: [...new Set(ids)], tags, reason, until, actor: actorOf(request) });
    await storeChange(parts, reply);
    return { ...silenceView(silence), tasks: tasks.length };
  });

  api.post<{ Params: { id: string }; Body: Body }>(
    '/v1/silences/:id/end',
    { schema: { summary: 'End a silence', ...actionSchema() } },
    async (request, reply) => {
      const silence = silences.all.find(({ id }) => id === request.params.id);
      if (!silence) throw new HttpError(404, `no silence in force has the id ${request.params.id}`);
      silences.end(silence, actorOf(request));
      await storeChange(parts, reply);
      return silenceView({ ...silence, until: roster.clock.now() });
    },
  );
}
