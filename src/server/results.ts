import type { FastifyInstance } from 'fastify';
import { MiB } from '../text/size.ts';
import { plural } from '../text/words.ts';
import { pageParameters, type PageQuery } from './paging.ts';
import { HttpError, stored, type Parts } from './parts.ts';

const LARGEST_REPLY = 4 * MiB;
const START_AGAIN = 'Ask with no cursor to go on from the oldest result that is kept';

/** A cursor is the time when the feed was turned on, and a position in it. */
export function resultRoutes(
  api: FastifyInstance,
  { store: { feed }, journal, results }: Pick<Parts, 'store' | 'journal' | 'results'>,
): void {
  const querystring = { type: 'object', properties: pageParameters('^(\\d{1,15}-\\d{1,15})?$') };
  const schema = { summary: 'Pull the results that follow a cursor', querystring };
  api.get<{ Querystring: PageQuery }>('/v1/results', { schema }, async ({ query }, reply) => {
    if (results.pullMs === undefined)
      throw new HttpError(
        404,
        'results are not kept for this route: add "results: { api: { pull: {} } }" to watchbill.yaml',
      );
    await stored(journal);
    const head = await feed.head();
    if (head.onSince === null) throw new HttpError(503, 'the revision that turns this route on is not stored yet');
    const [onSince = head.onSince, position] = query.cursor ? query.cursor.split('-').map(Number) : [];
    if (onSince !== head.onSince || (position ?? 0) > head.position)
      throw new HttpError(
        410,
        `the cursor is of another database, or from before a restore or before "results:" was last added. ${START_AGAIN}`,
      );

    const { from, runs } = await feed.read(position ?? 0, head.position, { runs: query.limit, bytes: LARGEST_REPLY });
    if (position !== undefined && from > position)
      throw new HttpError(
        410,
        `the cursor is older than what is kept, by ${plural(from - position, 'result')}. ${START_AGAIN}`,
      );
    const next = from + runs.length;
    reply.type('application/json');
    return `{"items":[${runs.join(',')}],"next":"${onSince}-${next}","behind":${head.position - next}}`;
  });
}
